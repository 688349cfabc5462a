package hook

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"fleet/internal/rule"
	"fleet/internal/system/realpath"
)

// On Linux, Claude Code does not report that its sandbox kept a command from a file or a socket. All that shows is
// the error that the program prints, so these records are inferred from that, and decide nothing.

// failureMarks holds a piece of each error that the sandbox can cause, besides "denied", which marks refusals too.
var failureMarks = []string{
	"ead-only file system", "esource busy", "o such file or directory", "peration not permitted", "EPERM",
}

// maxFailures is the most paths of one kind that are looked at for one command.
const maxFailures = 20

// sandboxNote is what the agent hears after such a failure. In a plain start it has been told nothing before.
const sandboxNote = "That error comes from the sandbox in which your commands run. " +
	"Do not work round it. If the task needs that access, say so in your answer."

// sandboxFailures returns a record for each thing that the role's sandbox kept the calls of a batch from.
func sandboxFailures(in *input) []Record {
	var records []Record
	for _, c := range in.Calls {
		isMarked := hasAny(c.Response, failureMarks) || strings.Contains(c.Response, "ermission denied")
		if !runsCommand(c.Tool) || !isMarked {
			continue
		}
		role := readRoleSettings()
		if !role.Sandbox.Enabled {
			return nil
		}
		add := func(tool, input string) {
			r := in.record(&c, Sandbox)
			r.Tool = tool
			r.Input = input
			records = append(records, r)
		}
		for _, path := range readOnlyPaths(c.Response, in.Cwd) {
			add(ReadOnlyTool, path)
		}
		for _, path := range pathsFailingWith("no such file or directory|permission denied", c.Response, in.Cwd) {
			if role.hides(path) {
				add(HiddenTool, path)
			}
		}
		if !role.Sandbox.Network.UnixSockets && failsOnUnixSocket(c.Response) {
			add(UnixSocketTool, c.subject())
		}
	}
	return records
}

func hasAny(text string, marks []string) bool {
	return slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(text, mark) })
}

// readOnlyPaths returns the paths that the output shows to be read-only. A read-only file in a writable folder is a
// mount point, so to remove or replace it gives another error, which no ordinary file gives outside the sandbox.
func readOnlyPaths(output, cwd string) []string {
	busy := pathsFailingWith("device or resource busy|resource busy or locked", output, cwd)
	busy = slices.DeleteFunc(busy, func(path string) bool {
		info, err := os.Lstat(path)
		// An empty file is one of the sandbox's placeholders.
		return err != nil || !info.Mode().IsRegular() || info.Size() == 0
	})
	return append(pathsFailingWith("read-only file system", output, cwd), busy...)
}

// pathsFailingWith returns the absolute paths of which the output reports one of the errors, which are a pattern.
func pathsFailingWith(errors, output, cwd string) []string {
	const quoted = `['‘"]([^'’"\n]+)['’"]`
	// The path comes before the error in C and Go, and after it in Python and Node.
	pathFirst := `(?:` + quoted + `|(\S+)): (?:` + errors + `)(?: \(os error \d+\))?$`
	errorFirst := `(?:\[Errno \d+\]|E[A-Z]+:) (?:` + errors + `)(?::|, \w+) ` + quoted
	pattern := regexp.MustCompile(`(?i)` + pathFirst + `|` + errorFirst)
	mentions := regexp.MustCompile(`(?i)` + errors)

	var paths []string
	for line := range strings.Lines(output) {
		if len(paths) == maxFailures || !mentions.MatchString(line) {
			continue
		}
		match := pattern.FindStringSubmatch(strings.TrimSpace(line))
		if match == nil {
			continue
		}
		if path := absolute(cmp.Or(match[1:]...), cwd); !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// absolute returns the clean form of a path that may start at the home or at dir.
func absolute(path, dir string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		return filepath.Join(os.Getenv("HOME"), path[1:])
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// failsOnUnixSocket reports whether the output shows EPERM from making a Unix socket.
func failsOnUnixSocket(output string) bool {
	return regexp.MustCompile(strings.Join([]string{
		`(?m:socket\.__init__\(.*\n(?:.*\^.*\n)?PermissionError: \[Errno 1\])`, // Python
		`\b(?:listen|connect) EPERM\b`,                                         // Node
		`(?i:(?:\bunix\b|\.sock\b|socket\(1,).*operation not permitted)`,       // Go, socat and most others
	}, "|")).MatchString(output)
}

// hides reports whether the path exists here, outside the sandbox, and the role's commands cannot read it.
func (s roleSettings) hides(path string) bool {
	if _, err := os.Lstat(path); err != nil {
		return false
	}
	launch := cmp.Or(os.Getenv(RunDirVar), os.Getenv(projectDirVar))
	place := rule.Place{Project: launch, Home: os.Getenv("HOME")}
	denies := rule.NewSet(nil, s.Permissions.Deny, nil, place)
	if answer, _ := denies.Matches(rule.Deny, rule.Call{Tool: "Read", Input: path}); answer == rule.Yes {
		return true
	}
	holdsPath := func(dir string) bool { return realpath.Within(absolute(dir, launch), path) }
	files := s.Sandbox.Filesystem
	isShown := holdsPath(launch) || slices.ContainsFunc(files.AllowRead, holdsPath)
	return !isShown && slices.ContainsFunc(files.DenyRead, holdsPath)
}

// contextFor returns what the agent hears of the failures. It is not told that a hidden path exists.
func contextFor(failures []Record, gitNotes []string) string {
	notes := gitNotes
	if slices.ContainsFunc(failures, func(r Record) bool { return r.Tool != HiddenTool }) {
		notes = slices.Concat([]string{sandboxNote}, gitNotes)
	}
	return strings.Join(notes, "\n")
}
