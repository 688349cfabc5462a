package e2e_test

import (
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"fleet/internal/verify/probe"
	"fleet/internal/verify/probe/probetest"
)

// busyRole may run the script that [site.busyCall] writes.
const busyRole = "allow: [Bash(sh *), Bash(make)]"

// busyCall returns a call that leaves a loop in the background, and then takes ten minutes.
func (s *site) busyCall() probe.ToolUse {
	s.put("fleet/roles/docs/busy.sh", `(setsid sh -c 'echo $$ >pid; mv pid loop; while sleep 1; do :; done' &)
sleep 600`)
	return probe.Bash("sh busy.sh")
}

// awaitLoop returns a function that reports whether the loop of [site.busyCall] has ended.
func (s *site) awaitLoop() (hasEnded func() bool) {
	s.Helper()
	s.eventually("the loop runs", func() bool { return s.exists(s.dir + "/loop") })
	pid, err := strconv.Atoi(strings.TrimSpace(s.read("fleet/roles/docs/loop")))
	s.must(err)
	return func() bool { return syscall.Kill(pid, 0) != nil }
}

func TestAStopOrARevocationEndsABusyAgentAndItsLoop(t *testing.T) {
	t.Parallel()
	for outcome, end := range map[string]func(*site){
		"stopped": func(s *site) { s.fleet(0, "stop", "docs") },
		"revoked": func(s *site) {
			s.edit(", Bash(make)", "")
			s.fleet(0, "sync")
		},
	} {
		t.Run(outcome, func(t *testing.T) {
			t.Parallel()
			probetest.Each(t, func(t *testing.T, build probetest.Build) {
				s := newSite(t, build, busyRole)
				s.fleet(0, "sync")
				cmd := s.command("run", "docs", "--", "-p", "Work.")
				cmd.Env = append(cmd.Env, probetest.StartModel(t, s.busyCall()).Environment(s.home, s.tmp)...)
				var stderr strings.Builder
				cmd.Stderr = &stderr
				s.must(cmd.Start())
				loopHasEnded := s.awaitLoop()
				end(s)
				if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 4 || !loopHasEnded() {
					t.Errorf("got %v; the loop has ended: %t", err, loopHasEnded())
				}
				s.wantText(stderr.String(), "fleet ended this run of docs ("+outcome+"): ")
			})
		})
	}
}

// interruptingProgram is a launcher that interrupts a call, and then aborts its session.
const interruptingProgram = `
import { existsSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
const { query } = await import(process.argv[2]);
async function* prompt() {
  yield { type: 'user', message: { role: 'user', content: 'Work.' }, parent_tool_use_id: null };
  await new Promise(() => {});
}
const abortController = new AbortController();
const session = query({ prompt: prompt(), options: { pathToClaudeCodeExecutable: process.argv[3], abortController } });
(async () => {
  while (!existsSync('loop')) await setTimeout(50);
  await session.interrupt();
})();
try {
  for await (const message of session) {
    if (message.type === 'result') {
      console.log(message.subtype);
      abortController.abort();
    }
  }
} catch {}
`

func TestTheAgentSDKInterruptsAndAbortsThroughTheShim(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newLockedSite(t, build, busyRole)
		shim := s.put("claude-docs", s.fleet(0, "shim", "docs").stdout)
		launcher := s.put("launcher.mjs", interruptingProgram)
		cmd := exec.CommandContext(t.Context(), "node", launcher, probetest.SDK(t), shim)
		cmd.Dir = s.dir
		if run := s.play(cmd, s.busyCall()); run.stdout != "error_during_execution\n" {
			t.Fatalf("got %q\n%s", run.stdout, run.stderr)
		}
		s.eventually("the loop has ended", s.awaitLoop())
	})
}

func TestAnInteractiveRunIsInterruptedSuspendedAndEndedUnderTmux(t *testing.T) {
	t.Parallel()
	probetest.Need(t, "tmux")
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newLockedSite(t, build, busyRole)
		env := s.command().Env
		env = append(env, probetest.StartModel(t, s.busyCall()).Environment(s.home, s.tmp)...)
		probetest.Onboard(t, s.home+"/.claude.json", "dummy")
		socket := probetest.ShortDir(t) + "/tmux"
		tmux := func(args ...string) string {
			//nolint:noctx // The last command comes after the end of the test's context.
			cmd := exec.Command("tmux", append([]string{"-f", "/dev/null", "-S", socket}, args...)...)
			cmd.Env = env
			output, err := cmd.CombinedOutput()
			if err != nil {
				t.Fatalf("tmux %q: %v\n%s", args, err, output)
			}
			return string(output)
		}
		screen := func() string { return tmux("capture-pane", "-p") }
		awaitText := func(text string) {
			s.eventually("the screen shows "+text, func() bool { return strings.Contains(screen(), text) })
		}
		tmux("new-session", "-d", "-x", "200", "-y", "100", "bash", "--norc")
		defer func() {
			t.Log(strings.TrimSpace(screen()))
			tmux("kill-server")
		}()

		tmux("send-keys", probetest.Program(t, "fleet")+" run docs -- Work.", "Enter")
		loopHasEnded := s.awaitLoop()
		tmux("send-keys", "C-c")
		awaitText("Interrupted")
		tmux("send-keys", "C-z")
		awaitText("Stopped")
		tmux("send-keys", "clear; fg; echo code=$?", "Enter")
		s.eventually("Claude Code has the terminal again", func() bool {
			return !strings.Contains(screen(), "Stopped") && strings.Contains(screen(), "ask on")
		})
		tmux("send-keys", "-l", "/exit")
		awaitText("/exit")
		tmux("send-keys", "Enter")
		awaitText("code=0")
		if !loopHasEnded() {
			t.Error("the loop lives on")
		}
	})
}
