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

// capped runs a shell script in the fleet's folder, with a gigabyte of memory and half a minute of
// processor time for each program. A busy machine slows it down, and does not fail it.
func (s *scratch) capped(script string) (output string, code int) {
	s.t.Helper()
	cmd := s.command()
	cmd.Env = append(cmd.Env, "PATH="+filepath.Dir(cmd.Path)+":/usr/bin:/bin")
	cmd.Path = "/bin/sh"
	cmd.Args = []string{"sh", "-c", "ulimit -d 1048576; ulimit -t 30; " + script}
	out, _ := cmd.CombinedOutput()
	return string(out), cmd.ProcessState.ExitCode()
}

// lastPart returns the end of a long output, for a failure's message.
func lastPart(output string) string {
	return output[max(0, len(output)-1000):]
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
	tests := []struct{ name, manifest, want string }{
		{
			name:     "a template that doubles",
			manifest: `roles: [{name: a, message: "{{$x := .Name}}{{range 40}}{{$x = print $x $x}}{{end}}"}]`,
			want:     "limit",
		},
		{
			name:     "a template that pads",
			manifest: `roles: [{name: a, message: '{{printf "%999999d%999999d" 1 2}}'}]`,
			want:     "limit",
		},
		{name: "aliases under settings", manifest: aliasBomb(), want: "limit"},
		{name: "a million mistakes", manifest: "roles: [" + strings.Repeat("a,", 1<<20) + "]", want: "mistakes"},
		{
			name:     "deep nesting",
			manifest: "roles: " + strings.Repeat("[", 5000) + strings.Repeat("]", 5000),
			want:     "deep",
		},
		{
			name:     "rules times roles",
			manifest: "defaults: {allow: [" + repeated(9000, "Bash(c%d),") + "]}\n" + plainRoles(9000),
			want:     "limit",
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			s := newScratch(t, 0)
			s.putManifest(test.manifest)
			out, code := s.capped("fleet sync")
			explained := strings.Contains(out, test.want) && strings.Contains(out, "manifest.yaml")
			if code != 2 || !explained || strings.Contains(out, "goroutine") {
				t.Errorf("exit %d: %s", code, lastPart(out))
			}
		})
	}
}

// plainRoles returns a manifest of n roles that have only a name.
func plainRoles(n int) string {
	return "roles: [" + repeated(n, "{name: r%d},") + "]"
}

func TestLargeInputsWithinTheLimitsFitTheCap(t *testing.T) {
	t.Parallel()
	skipIfShort(t)
	longLists := func(prefix string) string {
		allow := repeated(9999, "Bash("+prefix+"%d *),")
		deny := repeated(9999, "Read(/"+prefix+"%d/**),")
		return fmt.Sprintf("roles: [{name: a, allow: [%s], deny: [%s]}]", allow, deny)
	}
	shared := fmt.Sprintf("defaults: {allow: [%s], deny: [%s]}\n%s",
		repeated(500, "Edit(/a%d/**),"), repeated(500, "Read(/d%d/**),"), plainRoles(200))
	tests := []struct{ name, synced, next, command, want string }{
		{
			name:    "every rule replaced",
			synced:  longLists("old"),
			next:    longLists("new"),
			command: "diff",
			want:    "1 to change (1 widens)",
		},
		{name: "shared rules", synced: shared, next: shared, command: "check", want: "200 roles checked"},
		{
			name:    "30,000 roles",
			synced:  "roles: []",
			next:    plainRoles(30_000),
			command: "diff --base manifest.yaml",
			want:    "30000 unchanged",
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			s := newScratch(t, 0)
			s.putManifest(test.synced)
			s.fleet(0, "sync")
			s.putManifest(test.next)
			if out, code := s.capped("fleet " + test.command); code != 0 || !strings.Contains(out, test.want) {
				t.Errorf("exit %d: %s", code, lastPart(out))
			}
		})
	}
}

func TestOddHostsAreSyncedAllTheSame(t *testing.T) {
	t.Parallel()
	tests := []struct {
		name   string
		roles  int
		script string
	}{
		{name: "few open files", roles: 300, script: "ulimit -n 128; fleet sync"},
		{
			// The reader is gone before fleet warns of the rule that it need not drop.
			name:   "a closed pipe",
			roles:  1,
			script: "echo '  except: [Read]' >>manifest.yaml; (sleep 0.2; fleet sync 2>&1) | true",
		},
		{
			name:  "a file just under the limit",
			roles: 1,
			script: `file=roles/r000/.claude/settings.json
				mkdir -p roles/r000/.claude
				{ printf '{"a":"'; head -c 4194200 /dev/zero | tr '\0' x; echo '"}'; } >$file
				! fleet sync && fleet sync --force &&
					fleet rollback --force && grep -q xxxx $file && fleet sync --force`,
		},
		{
			name:  "a FIFO for a manifest",
			roles: 1,
			script: `fleet sync && mv manifest.yaml saved && mkfifo manifest.yaml &&
				fleet diff 2>&1 | grep 'is a FIFO' && fleet rollback --force &&
				rm manifest.yaml && mv saved manifest.yaml && fleet sync`,
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			s := newScratch(t, test.roles)
			if out, code := s.capped(test.script); code != 0 {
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
	err := json.Unmarshal([]byte(s.fleet(0, "history", "r000", "--json")), &history)
	if err != nil || len(history.Entries) != 102 {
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
