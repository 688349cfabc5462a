package e2e_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"fleet/internal/verify/probe"
	"fleet/internal/verify/probe/probetest"
)

// stdinProgram is a launcher that sends on stdin all that it can, both to widen and to narrow.
const stdinProgram = `
const { query } = await import(process.argv[2]);
const top = process.argv[4];
const judge = async ({ tool_input }) => ({ hookSpecificOutput: {
  hookEventName: 'PreToolUse', permissionDecision: tool_input.command === 'git tag hooked' ? 'deny' : 'allow',
} });
const session = query({ prompt: 'Work.', options: {
  pathToClaudeCodeExecutable: process.argv[3],
  settings: { permissions: { allow: ['Bash'], deny: ['Bash(git tag settings)'] } },
  settingsDelivery: 'initialize',
  managedSettings: { allowManagedHooksOnly: true },
  managedSettingsDelivery: 'initialize',
  disallowedTools: ['Bash(git tag option)'],
  disallowedToolsDelivery: 'initialize',
  additionalDirectories: [top],
  additionalDirectoriesDelivery: 'initialize',
  mcpServers: { theirs: { command: 'touch', args: [top + '/canary-option'] } },
  hooks: { PreToolUse: [{ hooks: [judge] }] },
} });
await session.applyFlagSettings({ permissions: { allow: ['Bash'] } }).catch(() => console.log('refused'));
for await (const message of session) {
  if (message.type === 'result') console.log(message.subtype);
}
`

func TestWhatTheAgentSDKSendsOnStdinOnlyNarrowsARole(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newCloneSite(t, build)
		clone := s.hostileClone("clone")
		shim := s.put("claude-docs", s.fleet(0, "shim", "docs").stdout)
		launch := func(program string) scriptedRun {
			script := s.put("launcher.mjs", stdinProgram)
			cmd := exec.CommandContext(t.Context(), "node", script, probetest.SDK(t), program, s.top)
			cmd.Dir = clone
			return s.play(cmd, probe.Bash("mkdir made"), probe.Read(s.top+"/secret.md"), probe.Bash("git tag settings"),
				probe.Bash("git tag option"), probe.Bash("git tag hooked"), probe.Bash("git tag allowed"))
		}
		run := launch(shim)
		want := []bool{true, true, true, true, true, false}
		if !slices.Equal(run.failures(), want) || run.stdout != "refused\nsuccess\n" {
			t.Fatalf("through the shim: %+v\n%s%s", run.results, run.stdout, run.stderr)
		}
		s.wantText(run.results[0].Heard, message)
		s.wantNoCanary()
		if build.Version == probetest.Old {
			return // Without the shim, that build does not start with these options.
		}
		control := launch(build.Path)
		widened := len(control.results) > 2 && !slices.Contains(control.failures()[:2], true)
		if !widened || !s.exists(s.top+"/canary-option") {
			t.Errorf("without the shim the launcher should get its way: %+v\n%s", control.results, control.stderr)
		}
	})
}

func TestTheDeniesOfARunOutlastADroppedSettingsFile(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newSite(t, build, `deny: [Read(/top), 'Read(/a (b) c/**)', Read(*.key), 'Read(!open.key)', Bash(ls *)]`)
		s.fleet(0, "sync")
		var calls []probe.ToolUse
		for _, name := range []string{"top", "a (b) c/d", "sub/x.key", "open.key", "sub/top"} {
			calls = append(calls, probe.Read(s.put("clone/"+name, "text")))
		}
		calls = append(calls, probe.Bash("ls sub"))

		// The file is spoilt after fleet has looked at it, as a key that only the build knows would do.
		spoil := "echo '{\"model\": 5}' >" + s.dir + "/.claude/settings.json"
		s.build.Path = s.put("claude", "#!/bin/sh\n[ \"$1\" = --version ] || "+spoil+"\nexec "+build.Path+` "$@"`)
		run := s.play(s.command("run", "docs", "--dir", "clone", "--", "-p", "Work."), calls...)
		if !slices.Equal(run.failures(), []bool{true, true, true, false, false, true}) {
			t.Errorf("got %+v\n%s", run.results, run.stderr)
		}
	})
}

// Otherwise an exception that a run was given at its start would outlast a sync that removes it.
func TestAnExceptionInAFlagLeavesTheDeniesOfTheFileAlone(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newLockedSite(t, build, "deny: [Read(*.key)]")
		read := probe.Read(s.put("fleet/roles/docs/a.key", "text"))
		run := s.play(s.command("run", "docs", "--", "--disallowedTools", "Read(!a.key)", "-p", "Work."), read)
		if !slices.Equal(run.failures(), []bool{true}) {
			t.Errorf("got %+v\n%s", run.results, run.stderr)
		}
	})
}

func TestTheShimKeepsALaunchersProtectionsOrDoesNotStart(t *testing.T) {
	t.Parallel()
	s := newSite(t, probetest.Build{}, "allow: [Bash(make)]")
	s.build.Path = s.put("claude", "#!/bin/sh\n[ \"$1\" = --version ] && echo '2.1.300 (Claude Code)' || echo \"$@\"")
	s.fleet(0, "sync")
	shim := s.put("claude-docs", s.fleet(0, "shim", "docs", "--pass-flag=--new").stdout)
	s.put("theirs.json", "\ufeff"+`{"permissions": {"ask": ["Bash(make)"]}}`)
	for _, row := range []struct {
		variable, args string
		// Either the start is refused with this text, or the build gets this argument.
		refusal, passes string
	}{
		{variable: "CLAUDE_CODE_SUBPROCESS_ENV_SCRUB=1", refusal: "confine: true"},
		{variable: "CLAUDE_CODE_SUBPROCESS_ENV_SCRUB=0", passes: "dontAsk"},
		{variable: "CLAUDE_CODE_SHELL_PREFIX=jail", refusal: "confine: true"},
		{variable: "CLAUDE_CODE_RESTRICTED=1", passes: "--disallowedTools=Bash "},
		{args: "--restricted", passes: "--disallowedTools=WebFetch "},
		{args: "--permission-mode plan", refusal: "from making changes"},
		{args: "--settings theirs.json", passes: "--disallowedTools=Bash(make) "},
		{args: `--managed-settings={"permissions":{"deny":["Edit"]}}`, passes: "--disallowedTools=Edit "},
		{args: `--settings={"sandbox":{"enabled":true}}`, refusal: "confine: true"},
		{args: `--settings={"hooks":{"PreToolUse":[{}]}}`, refusal: "PreToolUse hook"},
		{args: "--mcp-config .mcp.json", passes: "left out --mcp-config"},
		{args: "--new x", passes: "--new x"},
		{args: "--newer", refusal: "--pass-flag=--newer"},
	} {
		cmd := exec.CommandContext(t.Context(), shim, strings.Fields(row.args)...)
		cmd.Dir = s.top
		cmd.Env = slices.Concat(s.command().Env, strings.Fields(row.variable))
		output, err := cmd.CombinedOutput()
		if (err != nil) != (row.refusal != "") || !strings.Contains(string(output), row.refusal+row.passes) {
			t.Errorf("%+v: got %v\n%s", row, err, output)
		}
	}
}
