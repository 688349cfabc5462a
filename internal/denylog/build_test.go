package denylog_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"fleet/internal/denylog"
	"fleet/internal/probe"
	"fleet/internal/probe/probetest"
)

func TestMain(m *testing.M) { probetest.Main(m) }

// site is a fleet of one role, and a user who trusts its folder.
type site struct{ dir, role, home string }

func newSite(t *testing.T) site {
	t.Helper()
	s := site{dir: probetest.Dir(t), home: probetest.Dir(t)}
	s.role = s.dir + "/roles/worker"
	probetest.Trust(t, s.home, s.role)
	return s
}

func (s site) fleet(t *testing.T, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), probetest.Program(t, "fleet"), args...)
	cmd.Dir, cmd.Stderr = s.dir, t.Output()
	cmd.Env = []string{"HOME=" + s.home, "PATH=" + os.Getenv("PATH"), "FLEET_MANAGED_DIR=" + s.dir + "/managed"}
	out, err := cmd.Output()
	must(t, err)
	return string(out)
}

// start syncs the role with these lines under its allow, and starts build in it.
func (s site) start(t *testing.T, build probetest.Build, allow []string) *probe.Session {
	t.Helper()
	probetest.Put(t, s.dir+"/manifest.yaml", "roles:\n- name: worker\n  allow:\n  "+strings.Join(allow, "\n  ")+"\n")
	s.fleet(t, "sync")
	return probetest.Start(t, probe.Launch{Command: []string{build.Path}, Dir: s.role, Home: s.home})
}

func wantRefused(t *testing.T, session *probe.Session, want bool, calls ...probe.Call) {
	t.Helper()
	for _, call := range calls {
		if got := probetest.Try(t, session, probe.Main, call); got.Failed != want || want && got.DeniedBy == "" {
			t.Errorf("%s %v: want refused %v, got %+v", call.Tool, call.Input, want, got)
		}
	}
}

func TestPastedRuleAllowsTheRefusedCallAndNoOther(t *testing.T) {
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s, outside := newSite(t), probetest.Dir(t)
		needed := []probe.Call{
			probe.Bash("touch made"),
			probe.Bash(`touch "fix(a): b #c, it's" 'd\.e|f'`),
			probe.Bash("mkdir -p dir 2>/dev/null"),
			probe.Bash("A=1 basename 'g?' 2>&1"),
			probe.Bash("touch quiet </dev/null >>/dev/null &>/dev/null &>>/dev/null >|/dev/null >&2"),
			probe.Write(s.role+"/notes (1).md", "text"),
			probe.Write(outside+"/report.md", "text"),
			probe.Read(probetest.Put(t, outside+"/input.txt", "text")),
		}
		noRule := []probe.Call{probe.Bash("touch made*"), probe.Bash("touch one && touch two"), probe.Write(s.role+"/[ab].md", "text"), probe.Read(outside)}
		session := s.start(t, build, nil)
		wantRefused(t, session, true, needed...)
		wantRefused(t, session, true, noRule...)

		var pasted []string
		for line := range strings.Lines(s.fleet(t, "log", "--summary")) {
			if _, rule, ok := strings.Cut(line, "to allow:  "); ok {
				pasted = append(pasted, strings.TrimSpace(rule))
			}
		}
		if len(pasted) != len(needed) {
			t.Fatalf("offered %q", pasted)
		}
		session = s.start(t, build, pasted)
		wantRefused(t, session, false, needed...)
		wantRefused(t, session, true, noRule...)
		wantRefused(t, session, true,
			probe.Bash("touch made more"), probe.Bash("A=1 basename 'gh'"), probe.Bash("touch one"), probe.Write(s.role+"/a.md", "text"),
			probe.Write(s.role+"/sub/notes (1).md", "text"), probe.Read(probetest.Put(t, outside+"/other.txt", "text")))

		var summary struct{ Calls []denylog.Advice }
		must(t, json.Unmarshal([]byte(s.fleet(t, "log", "--summary", "--json")), &summary))
		for _, advice := range summary.Calls {
			if advice.Rule.String() == "Bash(touch made)" {
				t.Error("a rule that the manifest has is offered again")
			}
		}
	})
}

func TestRulesThatAreHeldBackAsFutileAreFutile(t *testing.T) {
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newSite(t)
		var allow []string
		var calls []probe.Call
		for _, command := range []string{
			"date > out", "mkdir a #b", "touch a?", "mkdir [a]", "rm a?", "rmdir a?", "cp a? b", "mv a? b", "cp -r a b", "mv -f a b",
			"touch .git/a", "mkdir .git/a", "rm .git/a", "rmdir .git/a", "cp a .git/b", "cp .git/a b", "mv a .git/b", "mv .git/a b", "touch .bashrc",
		} {
			allow, calls = append(allow, "- 'Bash("+command+")'"), append(calls, probe.Bash(command))
		}
		for _, name := range denylog.Protected {
			if slices.Contains([]string{".claude", ".git", ".husky", ".idea", ".vscode"}, name) {
				name += "/file"
			}
			allow, calls = append(allow, "- Edit(/"+name+")"), append(calls, probe.Write(s.role+"/"+name, "text"))
		}
		wantRefused(t, s.start(t, build, allow), true, calls...)
	})
}
