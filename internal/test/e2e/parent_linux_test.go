package e2e_test

import (
	"bufio"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"fleet/internal/state"
	"fleet/internal/verify/probe/probetest"
)

// parentRun is a fleet run that leads a process group, with a script in place of Claude Code.
type parentRun struct {
	*site
	cmd    *exec.Cmd
	lines  *bufio.Reader
	stderr strings.Builder
}

// startScript returns once the script has printed "ready".
func startScript(t *testing.T, script string, flags ...string) *parentRun {
	t.Helper()
	s := newSite(t, probetest.Build{}, "allow: [Bash(make)]")
	s.installFakeBuild("2.1.300", script)
	s.fleet(0, "sync")
	output, outputEnd, err := os.Pipe()
	s.must(err)
	defer outputEnd.Close()
	t.Cleanup(func() { output.Close() })
	run := &parentRun{site: s, lines: bufio.NewReader(output)}
	run.cmd = s.command(append([]string{"run", "docs"}, flags...)...)
	run.cmd.Stdout = outputEnd
	run.cmd.Stderr = &run.stderr
	run.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	s.must(errors.Join(run.cmd.Start(), output.SetReadDeadline(time.Now().Add(patience))))
	run.wantLine("ready")
	return run
}

func (r *parentRun) wantLine(want string) {
	r.Helper()
	if got, err := r.lines.ReadString('\n'); got != want+"\n" {
		r.Fatalf("got %q and %v, want %q", got, err, want)
	}
}

// wantEnd requires the state in which run ends, and that no process is left that holds its output.
func (r *parentRun) wantEnd(want string) {
	r.Helper()
	if _, err := io.Copy(io.Discard, r.lines); err != nil {
		r.Fatalf("a process lives on: %v", err)
	}
	_ = r.cmd.Wait() // The state says how it ended.
	if got := r.cmd.ProcessState.String(); got != want {
		r.Errorf("got %s, want %s\n%s", got, want, &r.stderr)
	}
}

// leaveOrphan starts a process that has neither the agent's session nor a living parent.
const leaveOrphan = `(setsid sh -c 'sleep 600 & echo ready; wait' &); `

func TestEachSignalReachesClaudeCodeOnce(t *testing.T) {
	t.Parallel()
	const script = `for n in HUP INT QUIT TERM USR1 USR2 TSTP WINCH; do trap "echo $n" $n; done
setsid sh -c 'echo ready; exec sleep 600' &
while :; do wait; done`
	run := startScript(t, script, "--fail-on-refusal")
	pid := run.cmd.Process.Pid
	for name, number := range map[string]syscall.Signal{
		"INT": syscall.SIGINT, "QUIT": syscall.SIGQUIT, "TERM": syscall.SIGTERM,
		"USR1": syscall.SIGUSR1, "TSTP": syscall.SIGTSTP, "WINCH": syscall.SIGWINCH,
	} {
		for _, target := range []int{pid, -pid} {
			run.must(syscall.Kill(target, number))
			run.wantLine(name)
			// Signals are passed on in order, so a second copy would come before this one.
			run.must(syscall.Kill(pid, syscall.SIGUSR2))
			run.wantLine("USR2")
		}
	}
	run.must(run.cmd.Process.Kill())
	run.wantEnd("signal: killed")
}

func TestARunEndsAsClaudeCodeDidAndLeavesNothing(t *testing.T) {
	t.Parallel()
	for last, want := range map[string]string{
		"exit 0":        "exit status 0",
		"exit 37":       "exit status 37",
		"kill -TERM $$": "signal: terminated",
		"kill -USR1 $$": "signal: user defined signal 1",
		"kill -KILL $$": "signal: killed",
		// This kills the whole process group, as early as a program can.
		"kill -KILL 0": "signal: killed",
		// This kills the process between run and Claude Code.
		"kill -KILL $PPID; sleep 600": "signal: killed",
	} {
		t.Run(last, func(t *testing.T) {
			t.Parallel()
			startScript(t, "(setsid sleep 600 &); echo ready; "+last).wantEnd(want)
		})
	}
}

func TestNothingOutlivesARunThatIsKilled(t *testing.T) {
	t.Parallel()
	for name, sign := range map[string]int{"alone": 1, "with its group": -1} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run := startScript(t, leaveOrphan+"sleep 600")
			run.must(syscall.Kill(sign*run.cmd.Process.Pid, syscall.SIGKILL))
			run.wantEnd("signal: killed")
		})
	}
}

func TestAStopAsksFirstAndThenKills(t *testing.T) {
	t.Parallel()
	run := startScript(t, "trap 'echo asked' TERM; sleep 600 & "+leaveOrphan+"while :; do wait; done")
	run.fleet(0, "stop", "docs", "-m", "It loops")
	run.wantLine("asked")
	run.wantEnd("exit status 4")
	if said := run.stderr.String(); strings.Count(said, "fleet ended this run of docs") != 1 {
		t.Errorf("got %q", said)
	}
	run.wantText(run.onlyRun().Reason, "stopped the role: It loops")
}

func TestARefusalCountsThoughTheClockSteppedBack(t *testing.T) {
	t.Parallel()
	const script = `line='{"time":"2001-01-01T00:00:00Z","role":"docs","run":"%s","tool":"Bash"}\n'
printf "$line" "$FLEET_RUN" >> "$log"
touch -t 200101010000 "$log"`
	s := newSite(t, probetest.Build{}, "")
	s.installFakeBuild("2.1.300", "log="+state.Dir(s.top+"/fleet/.fleet").LogFile("docs")+"\n"+script)
	s.fleet(0, "sync")
	s.wantText(s.fleet(3, "run", "docs", "--fail-on-refusal").stderr, "refused 1 call")
}
