package hook_test

import (
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"fleet/internal/hook"
)

// loggedAfter runs the hook on a command's output in a role with those settings, and returns the tool and the
// input of what it logs.
func loggedAfter(t *testing.T, settings, output string) string {
	t.Helper()
	return runAfter(t, settings, output, io.Discard)
}

// runAfter is loggedAfter, and also writes the hook's answer.
func runAfter(t *testing.T, settings, output string, answer io.Writer) string {
	t.Helper()
	dir := t.TempDir()
	t.Setenv("CLAUDE_PROJECT_DIR", dir)
	quoted, err := json.Marshal(output)
	err = errors.Join(err, os.Mkdir(dir+"/.claude", 0o700))
	if err := errors.Join(err, os.WriteFile(dir+"/.claude/settings.json", []byte(settings), 0o600)); err != nil {
		t.Fatal(err)
	}
	batch := `{"cwd": "/work", "tool_calls": [{"tool_name": "Bash", "tool_input": {"command": "make"},
		"tool_response": ` + string(quoted) + `}]}`
	log := filepath.Join(dir, "log.jsonl")
	hook.Run([]string{"--event", "PostToolBatch", "--log", log}, strings.NewReader(batch), answer)

	data, err := os.ReadFile(log)
	if errors.Is(err, fs.ErrNotExist) {
		return ""
	}
	var record hook.Record
	if err := errors.Join(err, json.Unmarshal(data, &record)); err != nil {
		t.Fatal(err)
	}
	return record.Tool + " " + record.Input
}

func TestAnErrorIsBlamedOnTheSandboxOnlyInAConfinedRole(t *testing.T) {
	for output, want := range map[string]string{
		"touch: cannot touch '/srv/a b': Read-only file system":           "SandboxReadOnlyPath /srv/a b",
		"mkdir: cannot create directory ‘/srv/a’: Read-only file system":  "SandboxReadOnlyPath /srv/a",
		"bash: line 1: CLAUDE.md: Read-only file system\ndone":            "SandboxReadOnlyPath /work/CLAUDE.md",
		"open /srv/a: read-only file system":                              "SandboxReadOnlyPath /srv/a",
		"OSError: [Errno 30] Read-only file system: '/srv/a'":             "SandboxReadOnlyPath /srv/a",
		"Error: EROFS: read-only file system, open '/srv/a'":              "SandboxReadOnlyPath /srv/a",
		"Error: listen EPERM: operation not permitted /tmp/a":             "SandboxUnixSocket make",
		"dial unix /tmp/a: socket: operation not permitted":               "SandboxUnixSocket make",
		`a.go:3: return errors.New("open: read-only file system") // Why`: "",
		"chown: changing ownership of 'a': Operation not permitted":       "",
		"cat: /never/there: No such file or directory":                    "",
	} {
		const confined = `{"sandbox": {"enabled": true, "filesystem": {"denyRead": ["/never"]}}}`
		if got := loggedAfter(t, confined, output); got != want {
			t.Errorf("%s: logged %q, want %q", output, got, want)
		}
		if got := loggedAfter(t, `{}`, output); got != "" {
			t.Errorf("%s: logged %q for a role with no sandbox", output, got)
		}
	}
}

func TestOnlyAnOrdinaryFileThatIsBusyIsBlamedOnTheSandbox(t *testing.T) {
	dir := t.TempDir()
	err := errors.Join(os.WriteFile(dir+"/real", []byte("text"), 0o600), os.WriteFile(dir+"/empty", nil, 0o600))
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"real": "SandboxReadOnlyPath " + dir + "/real", "empty": "", ".": ""} {
		output := "rm: cannot remove '" + dir + "/" + name + "': Device or resource busy"
		if got := loggedAfter(t, `{"sandbox": {"enabled": true}}`, output); got != want {
			t.Errorf("%s: logged %q, want %q", output, got, want)
		}
	}
}

func TestOnlyAConfinedAgentIsToldHowToGoOnAfterGitFails(t *testing.T) {
	for output, want := range map[string]string{
		"error: could not lock config file .git/config: File exists":                 "You need no upstream",
		"error: could not write config file .git/config: Device or resource busy":    "You need no upstream",
		"error: Entry '.env' not uptodate. Cannot merge.":                            "your sandbox hides that file",
		"error: .env: can only add regular files, symbolic links or git-directories": "commit without -a",
		"fatal: cannot create directory at '.github': Device or resource busy":       "Git stopped halfway",
		"error: unable to unlink old 'CLAUDE.md': Device or resource busy":           "stage your own files by name",
		"error: unable to unlink old '.vscode/tasks.json': Read-only file system\n":  "stage your own files by name",
	} {
		var confined, unconfined strings.Builder
		runAfter(t, `{"sandbox": {"enabled": true}}`, output, &confined)
		runAfter(t, `{}`, output, &unconfined)
		if !strings.Contains(confined.String(), want) || unconfined.Len() > 0 {
			t.Errorf("%s: a confined agent hears %q, and another %q", output, &confined, &unconfined)
		}
	}
}
