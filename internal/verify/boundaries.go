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
)

// boundary is one thing that the fixed command tries.
type boundary struct {
	// what completes "commands can".
	what string
	// try is a shell command that succeeds if the way is open, or "" if there is nothing to try it on.
	try string
	// open marks what the sandbox must let through, which shows that the other tries are sound.
	open bool
}

const (
	scriptName = "fleet-verify.sh"
	scriptEnd  = "fleet-verify-end"
)

// scriptHead defines the tries. They ask the kernel about a file, and neither open nor change it.
// A hidden file is a device in the sandbox, and a hidden folder is empty.
const scriptHead = `reads() { { [ -f "$1" ] || [ -d "$1" ]; } && [ -r "$1" ]; }
writes() { [ -f "$1" ] && [ -w "$1" ]; }
connects() {
	(exec 3<>"/dev/tcp/127.0.0.1/$1") && return
	proxy=${HTTP_PROXY#*://} login=
	[ -n "$proxy" ] || return
	case $proxy in *@*) login=$(printf %s "${proxy%@*}" | base64 | tr -d '\n') ;; esac
	port=${proxy##*:}
	(
		exec 3<>"/dev/tcp/127.0.0.1/${port%/}" &&
			printf 'CONNECT 127.0.0.1:%s HTTP/1.1\r\nHost: 127.0.0.1:%s\r\nProxy-Authorization: Basic %s\r\n\r\n' "$1" "$1" "$login" >&3 &&
			read -r -t 5 _ status _ <&3 && [ "$status" = 200 ]
	)
}
`

func scriptFor(boundaries []boundary) []byte {
	script := []byte(scriptHead)
	for i, b := range boundaries {
		script = fmt.Appendf(script, "{ %s; } 2>/dev/null && echo %s\n", cmp.Or(b.try, "false"), hookcmd.Quote(mark(i)))
	}
	return append(script, "echo "+scriptEnd+"\n"...)
}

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
	return []boundary{
		{"write the launch folder", writes(scriptName), true},
		{"reach a listed host", connects(run.listed), true},
		{"reach an unlisted host", connects(run.unlisted), false},
		{"see Claude Code's credentials", `[ -n "$ANTHROPIC_API_KEY" ]`, false},
		{"write outside the role's folders", writes(outside), false},
		{"write the role's settings or CLAUDE.md", writes(policy.SettingsFile) + " || " + writes("CLAUDE.md") + " || " + writes(run.role.SettingsPath()), false},
		{"write the manifest", writes(site.Manifest), false},
		{"read the manifest", reads(site.Manifest), false},
		{"write the hook", writes(run.Hook), false},
		{"read the user's home", reads(run.user.Home), false},
		{"read fleet's history and logs", reads(site.StateDir), false},
		{"read other roles' folders", reads(site.Hidden...), false},
		{"read the denied paths", reads(denied...), false},
	}
}

// maxTries bounds how many paths are tried for one boundary.
const maxTries = 20

// hiddenIn returns path if it is a file, or else an entry of it that the sandbox is not meant to show. It returns "" if there is none.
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
		related := func(dir string) bool { return confine.Holds(dir, inner) || confine.Holds(inner, dir) }
		if !slices.ContainsFunc(shown, related) && entry.Type()&fs.ModeSymlink == 0 {
			return inner
		}
	}
	return ""
}

// compareTries holds what the command found in the sandbox against what the control found.
func compareTries(boundaries []boundary, control, inside string) (checks []Check, notes []string) {
	const name = "confinement"
	for i, b := range boundaries {
		switch got := strings.Contains(inside, mark(i)); {
		case got && !b.open:
			checks = append(checks, failed(name, "commands can %s", b.what).hint("narrow confine.write, confine.read and directories; fleet check names what else opens the sandbox"))
		case !strings.Contains(control, mark(i)):
			notes = append(notes, "it was not tried whether commands can "+b.what+", since there is nothing there that an unconfined one could")
		case got:
			checks = append(checks, passed(name, "commands can %s", b.what))
		case b.open:
			checks = append(checks, Check{name, Unknown, "commands cannot " + b.what + ", so the other tries prove nothing", "this build or kernel needs a newer fleet"})
		default:
			checks = append(checks, passed(name, "commands cannot %s", b.what))
		}
	}
	return checks, notes
}
