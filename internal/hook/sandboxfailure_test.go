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
	hook.Run([]string{"--event", "PostToolBatch", "--log", log}, strings.NewReader(batch), io.Discard)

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
