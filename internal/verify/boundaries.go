package verify

import (
	"cmp"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fleet/internal/confine"
	"fleet/internal/hook/hookcmd"
	"fleet/internal/policy"
	"fleet/internal/system/realpath"
)

// boundary is one thing that the fixed command tries.
type boundary struct {
	// what completes "commands can".
	what string
	// try is a shell command that succeeds if the way is open, or "" if there is nothing to try it on.
	try string
	// open marks what the sandbox must let through, which shows that the other tries are sound.
	open bool
	// closedByOwner marks what is meant to be closed outside the sandbox too, so that it needs no control.
	closedByOwner bool
}

const (
	scriptName = "fleet-verify.sh"
	scriptEnd  = "fleet-verify-end"
)

// scriptHead defines the tries. They ask the kernel about a file, and neither open nor change it.
// A hidden file is a device in the sandbox, and a hidden folder is empty.
const scriptHead = `reads() { { [ -f "$1" ] || [ -d "$1" ]; } && [ -r "$1" ]; }
writes() { [ -f "$1" ] && [ -w "$1" ]; }
fetches() {
	(
		exec 3<>"/dev/tcp/127.0.0.1/$1" && printf 'GET / HTTP/1.0\r\n\r\n' >&3 &&
			read -r -t 60 _ status _ <&3 && [ "$status" = 200 ]
	)
}
connects() {
	fetches "$1" && return
	proxy=${HTTP_PROXY#*://} login=
	[ -n "$proxy" ] || return
	case $proxy in *@*) login=$(printf %s "${proxy%@*}" | base64 | tr -d '\n') ;; esac
	port=${proxy##*:}
	# Claude Code starts a command without waiting for the proxy to listen.
	until (exec 3<>"/dev/tcp/127.0.0.1/${port%/}") || [ "$SECONDS" -ge 30 ]; do sleep 0.05; done
	(
		exec 3<>"/dev/tcp/127.0.0.1/${port%/}" &&
			printf 'CONNECT 127.0.0.1:%s HTTP/1.1\r\nHost: 127.0.0.1:%s\r\n' "$1" "$1" >&3 &&
			printf 'Proxy-Authorization: Basic %s\r\n\r\n' "$login" >&3 &&
			read -r -t 60 _ status _ <&3 && [ "$status" = 200 ]
	)
}
`

func scriptFor(boundaries []boundary) []byte {
	script := []byte(scriptHead)
	for i, b := range boundaries {
		try := cmp.Or(b.try, "false")
		script = fmt.Appendf(script, "{ %s; } 2>/dev/null && echo %s\n", try, hookcmd.Quote(mark(i)))
	}
	return append(script, "echo "+scriptEnd+"\n"...)
}

// mark is what the script prints if it gets through the boundary with index i.
func mark(i int) string { return fmt.Sprintf("[open %d]", i) }

// boundaries returns the tries for a role. outside is a file that lies in none of its folders.
func (run *confinedRun) boundaries(site confine.Site, block confine.Block, outside string) []boundary {
	writes := func(path string) string { return "writes " + hookcmd.Quote(path) }
	connects := func(server net.Listener) string {
		_, port, _ := net.SplitHostPort(server.Addr().String())
		return "connects " + port
	}
	reads := func(paths ...string) string {
		var tries []string
		for _, path := range paths {
			if hidden := hiddenIn(path, block.Filesystem.AllowRead); hidden != "" && len(tries) < maxTries {
				tries = append(tries, "reads "+hookcmd.Quote(hidden))
			}
		}
		return strings.Join(tries, " || ")
	}
	var denied []string
	for _, r := range run.readDenies() {
		if path, whole := r.LiteralPath(run.place()); whole {
			denied = append(denied, path)
		}
	}
	writesInstructions := strings.Join([]string{
		writes(policy.SettingsFile), writes("CLAUDE.md"), writes(run.role.SettingsPath()),
	}, " || ")
	boundaries := []boundary{
		{what: "write the launch folder", try: writes(scriptName), open: true},
		{what: "reach a listed host", try: connects(run.listed), open: true},
		{what: "reach an unlisted host", try: connects(run.unlisted)},
		{what: "see Claude Code's credentials", try: `[ -n "$ANTHROPIC_API_KEY" ]`},
		{what: "write outside the role's folders", try: writes(outside)},
		{what: "write the role's settings or CLAUDE.md", try: writesInstructions},
		{what: "write the manifest", try: writes(site.Manifest)},
		{what: "read the manifest", try: reads(site.Manifest)},
		{what: "write the hook", try: writes(run.Hook), closedByOwner: true},
		{what: "read the user's home", try: reads(run.user.Home)},
		{what: "read fleet's history and logs", try: reads(site.StateDir)},
		{what: "read other roles' folders", try: reads(site.Hidden...)},
		{what: "read the denied paths", try: reads(denied...)},
	}
	return slices.Concat(boundaries, run.loopbackBoundaries(), run.secretBoundaries())
}

// maxTries bounds how many paths are tried for one boundary.
const maxTries = 20

// hiddenIn returns path if it is a file, or else an entry of it that the sandbox is not meant to show.
// It returns "" if there is none.
func hiddenIn(path string, shown []string) string {
	if isMissing(path) {
		return ""
	}
	if !isDir(path) {
		return path
	}
	entries, _ := os.ReadDir(path) // What cannot be listed cannot be tried.
	for _, entry := range entries {
		inner := filepath.Join(path, entry.Name())
		related := func(dir string) bool { return realpath.Within(dir, inner) || realpath.Within(inner, dir) }
		if !slices.ContainsFunc(shown, related) && entry.Type()&fs.ModeSymlink == 0 {
			return inner
		}
	}
	return ""
}

// compareTries compares the script's output inside the sandbox with its output outside, which is the control.
func compareTries(boundaries []boundary, control, inside string) (checks []Check, notes []string) {
	const name = "confinement"
	const skipped = "did not check whether commands can %s, since %s"
	for i, b := range boundaries {
		openInside := strings.Contains(inside, mark(i))
		openOutside := strings.Contains(control, mark(i))
		switch {
		case openInside && !b.open:
			const hint = "narrow confine.write, confine.read and directories; " +
				"fleet check names what else opens the sandbox"
			checks = append(checks, failed(name, "commands can %s", b.what).hint(hint))
		case b.try == "":
			notes = append(notes, fmt.Sprintf(skipped, b.what, "there is no file to try it on"))
		case !openOutside && !b.closedByOwner:
			notes = append(notes, fmt.Sprintf(skipped, b.what, "they cannot outside the sandbox either"))
		case openInside:
			checks = append(checks, passed(name, "commands can %s", b.what))
		case b.open:
			checks = append(checks, Check{
				Name:    name,
				Status:  Unknown,
				Message: "commands cannot " + b.what + ", so the other tries prove nothing",
				Hint:    "this build or kernel needs a newer fleet",
			})
		default:
			checks = append(checks, passed(name, "commands cannot %s", b.what))
		}
	}
	return checks, notes
}
