package e2e_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"fleet/internal/verify/probe"
	"fleet/internal/verify/probe/probetest"
)

// promptProgram is a launcher that takes its prompt, and its option systemPrompt as JSON, from its arguments.
const promptProgram = `
const { query } = await import(process.argv[2]);
const options = {
  pathToClaudeCodeExecutable: process.argv[3],
  systemPrompt: JSON.parse(process.argv[5]),
  stderr: text => console.error(text),
};
for await (const message of query({ prompt: process.argv[4], options })) {
  if (message.type === 'result') console.log(message.subtype);
}
`

// The two forms of the option systemPrompt.
const (
	appendedPrompt = `{"type": "preset", "preset": "claude_code", "append": "text-of-launcher"}`
	wholePrompt    = `"text-of-launcher"`
)

// throughShim returns the command by which the Agent SDK starts a role in dir.
func (s *site) throughShim(role, dir, prompt, systemPrompt string) *exec.Cmd {
	s.Helper()
	shim := s.put("claude-"+role, s.fleet(0, "shim", role).stdout)
	launcher := []string{"node", s.put("launcher.mjs", promptProgram), probetest.SDK(s), shim, prompt, systemPrompt}
	command := slices.Concat(s.wrap, launcher)
	cmd := exec.CommandContext(s.Context(), command[0], command[1:]...)
	cmd.Dir = dir
	return cmd
}

// wantHeard requires that the model's last request holds each of the texts so many times.
func (s *site) wantHeard(run scriptedRun, times int, texts ...string) {
	s.Helper()
	if run.last == nil {
		s.Fatalf("the model was never asked: exit %d\n%s%s", run.code, run.stdout, run.stderr)
	}
	for _, text := range texts {
		if got := run.last.Count(text); got != times {
			s.Errorf("the model heard %s %d times, not %d\n%s", text, got, times, run.stderr)
		}
	}
}

func TestARolesOwnInstructionsAreHeardOnceInAnotherFolder(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newLockedSite(t, build, "")
		s.put("fleet/roles/docs/CLAUDE.md", "\ufefftext-of-top\r\nSee @more.md and @../outside.md now.\r\n")
		s.put("fleet/roles/docs/more.md", "text-of-import @CLAUDE.md @.claude/rules/deep/a.md")
		s.put("fleet/roles/docs/.claude/rules/deep/a.md", "text-of-rule")
		s.put("fleet/roles/outside.md", "text-of-outside")
		s.put("clone/CLAUDE.md", "text-of-checkout")
		s.put("clone/.claude/commands/triage.md", "text-of-command")
		own := []string{"text-of-top", "text-of-import", "text-of-rule"}

		control := s.play(s.plain(s.dir))
		s.wantHeard(control, 1, own...)
		s.wantHeard(control, 0, "text-of-outside")

		run := s.play(s.throughShim("docs", s.top+"/clone", "/triage 12", wholePrompt))
		s.wantText(run.stderr, "does not define /triage", "outside.md")

		run = s.play(s.throughShim("docs", s.top+"/clone", "Work.", wholePrompt))
		s.wantHeard(run, 1, append(own, "text-of-launcher")...)
		s.wantHeard(run, 0, "text-of-outside", "text-of-checkout")
	})
}

func TestASubagentHearsTheRolesInstructionsInAnotherFolder(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newLockedSite(t, build, "")
		s.put("fleet/roles/docs/CLAUDE.md", "text-of-top")
		s.put("fleet/roles/docs/.claude/agents/tester.md", testerAgent)
		s.put("clone/file", "")
		cmd := s.command("run", "docs", "--dir", "clone", "--", "-p", "Work.")
		s.wantTesterHeard(s.play(cmd, startTester), "text-of-top")
	})
}

const testerAgent = "---\nname: tester\ndescription: Tests\n---\ntext-of-agent\n"

var startTester = probe.ToolUse{Tool: "Agent", Input: map[string]any{
	"subagent_type": "tester", "description": "Test", "prompt": probetest.SubagentPrompt, "run_in_background": false,
}}

// wantTesterHeard requires that the subagent tester ran, and that it heard text once.
func (s *site) wantTesterHeard(run scriptedRun, text string) {
	s.Helper()
	if len(run.subagents) == 0 {
		s.Fatalf("no subagent ran: %+v\n%s", run.results, run.stderr)
	}
	s.wantHeard(scriptedRun{last: run.subagents[0]}, 1, "text-of-agent", text)
}

func TestRunWarnsOfACommandThatTheRoleDoesNotDefine(t *testing.T) {
	t.Parallel()
	s := newSite(t, probetest.Build{}, "settings: {enabledPlugins: {on@shop: true, off@shop: false}}")
	s.installFakeBuild("2.1.300", "")
	s.fleet(0, "sync")
	s.put("fleet/roles/docs/.claude/commands/own.md", "Work.")
	s.put("fleet/roles/docs/.claude/skills/notes/SKILL.md", "Work.")
	s.put("clone/.claude/commands/triage.md", "Work.")
	s.put("home/.claude/commands/personal.md", "Work.")
	for prompt, wantWarning := range map[string]bool{
		"/triage": true, "/triage 12": true, "/personal": true, "/off:triage": true,
		"/own 12": false, "/notes": false, "/on:triage": false, "/init": false, "/etc/hosts is odd": false,
	} {
		stderr := s.fleet(0, "run", "docs", "--dir", "clone", "--", "-p", prompt).stderr
		if strings.Contains(stderr, "does not define") != wantWarning {
			t.Errorf("%s: want a warning: %v, got:\n%s", prompt, wantWarning, stderr)
		}
	}
}
