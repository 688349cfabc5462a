package hookcmd_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"fleet/internal/hook"
	"fleet/internal/hook/hookcmd"
)

func script(t *testing.T, body string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "fleet-hook")
	if err := os.WriteFile(path, []byte(body), 0o755); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestABrokenProgramGetsTheFallbackAndFailsTheTry(t *testing.T) {
	for name, program := range map[string]string{
		"missing":                filepath.Join(t.TempDir(), "fleet-hook"),
		"empty":                  script(t, ""),
		"exits 2":                script(t, "#!/bin/sh\necho panic >&2; exit 2"),
		"killed after answering": script(t, "#!/bin/sh\necho '{}'; kill -9 $$"),
	} {
		for event, want := range map[hook.Event]string{
			hook.PermissionRequest: hook.Answer(hook.PermissionRequest, hookcmd.BrokenMessage),
			hook.Elicitation:       `{"hookSpecificOutput":{"hookEventName":"Elicitation","action":"decline"}}`,
			hook.PostToolBatch:     "",
		} {
			line := hookcmd.Hook{Program: program}.Line(event)
			out, err := exec.CommandContext(t.Context(), "sh", "-c", line).Output()
			if err != nil || string(out) != want+"\n" {
				t.Errorf("%s, %s: got %q, %v", name, event, out, err)
			}
		}
		if hookcmd.Try(t.Context(), program) == nil {
			t.Errorf("%s: passed the try", name)
		}
	}
}

func TestAProgramThatAllowsFailsTheTry(t *testing.T) {
	allowing := strings.Replace(hook.Answer(hook.PermissionRequest, "x"), "deny", "allow", 1)
	err := hookcmd.Try(t.Context(), script(t, "#!/bin/sh\necho '"+allowing+"'"))
	if err == nil || !strings.Contains(err.Error(), "did not answer with a denial") {
		t.Errorf("got %v", err)
	}
}

func TestAHandlerIsKnownByWhatItRuns(t *testing.T) {
	for command, want := range map[string]bool{
		"fleet-hook":                      true,
		`"$HOME/bin/fleet-hook" --role a`: true,
		"/opt/deny --role a":              true,
		hookcmd.Hook{Program: "/renamed"}.Line(hook.Elicitation): true,

		"echo fleet-hook":               false,
		"/bin/not-fleet-hook":           false,
		"/opt/fleet-hook/notify":        false,
		"notify # fleet-hook":           false,
		"fleet-hook; notify":            false,
		"a=$(other --event x); echo $a": false,
		"a=; b":                         false,
		"'unclosed":                     false,
		"":                              false,
	} {
		if _, got := hookcmd.Parse(command, "/opt/deny"); got != want {
			t.Errorf("%q: ours = %v, want %v", command, got, want)
		}
	}
}

func FuzzLine(f *testing.F) {
	f.Add("/it's a/hook", "say \"$(x)\" `y` ${CLAUDE_PROJECT_DIR}\n\\é*")
	f.Fuzz(func(t *testing.T, program, message string) {
		hookcmd.Parse(message, program)
		text := program + message
		isUTF8 := utf8.ValidString(program) && utf8.ValidString(message)
		if !isUTF8 || strings.ContainsRune(text, 0) || len(text) > 20_000 {
			return
		}
		h := hookcmd.Hook{Program: "/" + program, Log: "/log", Role: "a", Message: message}
		line := h.Line(hook.PermissionRequest)
		if got, ours := hookcmd.Parse(line, ""); !ours || got != h || strings.Contains(line, "${") {
			t.Errorf("%+v was read back as %+v, %v", line, got, ours)
		}
	})
}
