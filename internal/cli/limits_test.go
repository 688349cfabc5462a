package cli_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"fleet/internal/fleet"
	"fleet/internal/jsonedit"
	"fleet/internal/verify/probe/probetest"
)

// capped runs a shell script in the fleet's folder, with a gigabyte of memory and ten seconds of
// processor time for each program. A busy machine slows it down, and does not fail it.
func (s *scratch) capped(script string) (output string, code int) {
	s.t.Helper()
	cmd := s.command()
	cmd.Env = append(cmd.Env, "PATH="+filepath.Dir(cmd.Path)+":/usr/bin:/bin")
	cmd.Path, cmd.Args = "/bin/sh", []string{"sh", "-c", "ulimit -d 1048576; ulimit -t 10; " + script}
	out, _ := cmd.CombinedOutput()
	return string(out), cmd.ProcessState.ExitCode()
}

func (s *scratch) putManifest(text string) {
	probetest.Put(s.t, filepath.Join(s.dir, "manifest.yaml"), text)
}

// repeated formats a line for each number below n.
func repeated(n int, format string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func aliasBomb() string {
	text := "x-0: &a0 {k: v}\n"
	for level := 1; level <= 5; level++ {
		text += fmt.Sprintf("x-%d: &a%[1]d {%s}\n", level, repeated(10, fmt.Sprintf("k%%d: *a%d, ", level-1)))
	}
	return text + "roles: [{name: a, settings: *a5}]\n"
}

func TestAManifestPastALimitIsRefusedQuickly(t *testing.T) {
	t.Parallel()
	skipIfShort(t)
	for name, c := range map[string]struct{ manifest, says string }{
		"a template that doubles": {`roles: [{name: a, message: "{{$x := .Name}}{{range 40}}{{$x = print $x $x}}{{end}}"}]`, "limit"},
		"a template that pads":    {`roles: [{name: a, message: '{{printf "%999999d%999999d" 1 2}}'}]`, "limit"},
		"aliases under settings":  {aliasBomb(), "limit"},
		"a million mistakes":      {"roles: [" + strings.Repeat("a,", 1<<20) + "]", "mistakes"},
		"deep nesting":            {"roles: " + strings.Repeat("[", 5000) + strings.Repeat("]", 5000), "deep"},
		"rules times roles":       {"defaults: {allow: [" + repeated(9000, "Bash(c%d),") + "]}\nroles: [" + repeated(9000, "{name: r%d},") + "]", "limit"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newScratch(t, 0)
			s.putManifest(c.manifest)
			if out, code := s.capped("fleet sync"); code != 2 || !strings.Contains(out, c.says) || !strings.Contains(out, "manifest.yaml") || strings.Contains(out, "goroutine") {
				t.Errorf("exit %d: %.1000s", code, out[max(0, len(out)-1000):])
			}
		})
	}
}

func TestLargeInputsWithinTheLimitsFitTheCap(t *testing.T) {
	t.Parallel()
	skipIfShort(t)
	lists := func(prefix string) string {
		return "roles: [{name: a, allow: [" + repeated(9999, "Bash("+prefix+"%d *),") + "], deny: [" + repeated(9999, "Read(/"+prefix+"%d/**),") + "]}]"
	}
	shared := "defaults: {allow: [" + repeated(500, "Edit(/a%d/**),") + "], deny: [" + repeated(500, "Read(/d%d/**),") + "]}\nroles: [" + repeated(200, "{name: r%d},") + "]"
	for name, c := range map[string]struct{ synced, next, command, says string }{
		"every rule replaced": {lists("old"), lists("new"), "diff", "1 to change (1 widens)"},
		"shared rules":        {shared, shared, "check", "200 roles checked"},
		"30,000 roles":        {"roles: []", "roles: [" + repeated(30_000, "{name: r%d},") + "]", "diff --base manifest.yaml", "30000 unchanged"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newScratch(t, 0)
			s.putManifest(c.synced)
			s.fleet(0, "sync")
			s.putManifest(c.next)
			if out, code := s.capped("fleet " + c.command); code != 0 || !strings.Contains(out, c.says) {
				t.Errorf("exit %d: %s", code, out[max(0, len(out)-1000):])
			}
		})
	}
}

func skipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("takes many seconds")
	}
}

func TestOddHostsAreSyncedAllTheSame(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		roles  int
		script string
	}{
		"few open files": {300, "ulimit -n 128; fleet sync"},
		// The reader is gone before fleet warns of the rule that it need not drop.
		"a closed pipe": {1, "echo '  except: [Read]' >>manifest.yaml; (sleep 0.2; fleet sync 2>&1) | true"},
		"a file just under the limit": {1, `mkdir -p roles/r000/.claude; { printf '{"a":"'; head -c 4194200 /dev/zero | tr '\0' x; echo '"}'; } >roles/r000/.claude/settings.json
			! fleet sync && fleet sync --force
			fleet rollback --force && grep -q xxxx roles/r000/.claude/settings.json && fleet sync --force`},
		"a FIFO for a manifest": {1, `fleet sync; mv manifest.yaml m; mkfifo manifest.yaml
			fleet diff 2>&1 | grep 'is a FIFO' && fleet rollback --force && rm manifest.yaml && mv m manifest.yaml && fleet sync`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newScratch(t, c.roles)
			if out, code := s.capped(c.script); code != 0 {
				t.Errorf("exit %d: %s", code, out)
			}
			s.fleet(0, "diff", "--exit-code")
		})
	}
}

func TestTheFirstSignalEndsACommandThatIsWaiting(t *testing.T) {
	t.Parallel()
	s := newScratch(t, 1)
	s.fleet(0, "sync")
	// The build never answers, so only the signal can end fleet.
	build := probetest.Put(t, s.dir+"/claude", "#!/bin/sh\ntouch '"+s.dir+"/started'; exec sleep 600\n")
	cmd := s.command("verify", "--claude", build, "--timeout", "1h")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	for _, err := os.Stat(s.dir + "/started"); err != nil; _, err = os.Stat(s.dir + "/started") {
		time.Sleep(10 * time.Millisecond)
	}
	if err := errors.Join(cmd.Process.Signal(syscall.SIGTERM), cmd.Wait()); cmd.ProcessState.ExitCode() != 2 {
		t.Errorf("ended with %v", err)
	}
}

func TestTheFirstGrantIsStillNamedAfterAHundredSyncs(t *testing.T) {
	t.Parallel()
	skipIfShort(t)
	s := newScratch(t, 1)
	probetest.Shell(t, s.dir, "git init -q; git add .; git commit -qm start; git rev-parse HEAD >commit")
	first := s.command("sync", "-m", "The first grant.")
	first.Env = append(first.Env, "SUDO_USER=ops")
	if out, err := first.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for i := range 100 {
		s.forbid(fmt.Sprintf("Bash(c%d)", i))
		s.fleet(0, "sync")
	}
	s.fleet(0, "rollback")
	var history fleet.RoleHistoryResult
	if err := json.Unmarshal([]byte(s.fleet(0, "history", "r000", "--json")), &history); err != nil || len(history.Entries) != 102 {
		t.Fatalf("%d entries, %v", len(history.Entries), err)
	}
	commit, _ := os.ReadFile(s.dir + "/commit")
	oldest := string(jsonedit.Encode(history.Entries[101]))
	for _, want := range []string{"Bash(first)", "The first grant.", string(commit[:40]), `"ops as `} {
		if !strings.Contains(oldest, want) {
			t.Errorf("no %s in %s", want, oldest)
		}
	}
}
