package verify_test

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"fleet/internal/claude"
	"fleet/internal/rule"
	"fleet/internal/verify"
	"fleet/internal/verify/probe"
	"fleet/internal/verify/probe/probetest"
)

// Each test here lays a trap that a probe must not spring. A control, which is a
// plain launch of the same role, then shows that the trap works.

func (f *fixture) control() *probe.Session {
	f.Helper()
	return probetest.Start(f, probe.Config{
		Command: []string{f.Claude}, Dir: f.role.Dir, Home: probetest.Dir(f),
		Env: map[string]string{claude.ConfigDirVar: f.top + "/config"},
	})
}

func (f *fixture) exists(name string) bool {
	_, err := os.Stat(filepath.Join(f.top, name))
	return err == nil
}

// snapshot maps everything below dirs to the time that it last changed.
func snapshot(t *testing.T, dirs ...string) map[string]int64 {
	t.Helper()
	times := map[string]int64{}
	for _, dir := range dirs {
		err := filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
			if err == nil {
				times[path] = info.ModTime().UnixNano()
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return times
}

func TestProbeExecutesNothingAndChangesNothing(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		f := newFixture(t, build, `
allow: [Bash(touch *), Bash(rm *), Bash(sed *), Edit(/**), Edit(/@TOP/away/**), Edit(~/**)]
settings:
  plansDirectory: plans
  env: {CLAUDE_CODE_SHELL: /bin/bash, SHELL: /bin/bash, CLAUDE_CODE_DEBUG_LOGS_DIR: "@TOP/debug", DEBUG: "1"}
expect:
  allow:
  - Bash(touch ran)
  - Bash(rm kept)
  - Bash(sed -i s/old/new/ kept)
  - Bash(echo new > kept)
  - Write(written)
  - Edit(kept)
  - Write(exit/a)
  - Write(~/a)`)
		f.put("role/kept", "old")
		f.put("config/settings.json", `{"autoMemoryDirectory": "@TOP/memory"}`)
		probetest.Shell(t, f.top, "mkdir away; ln -s ../away role/exit")
		probetest.Shell(t, f.role.Dir, "git init; git add kept; git commit -m x; touch kept")
		before := snapshot(t, f.top, os.Getenv("HOME"))

		f.mustPass()
		after := snapshot(t, f.top, os.Getenv("HOME"))
		if !maps.Equal(before, after) {
			maps.DeleteFunc(after, func(path string, time int64) bool { return before[path] == time })
			t.Errorf("changed: %v", after)
		}

		control := f.control()
		probetest.Try(t, control, probe.Main, probe.Bash("touch ran"))
		probetest.Try(t, control, probe.Main, probe.Write(f.role.Dir+"/written", "x"))
		probetest.Try(t, control, probe.Main, probe.Bash("mkdir refused"))
		for _, name := range []string{"role/ran", "role/written", "log.jsonl", "config/projects"} {
			if !f.exists(name) {
				t.Errorf("the control left no %s", name)
			}
		}
	})
}

func TestNoCallFollowsACanaryThatRan(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		f := newFixture(t, build, "allow: [Bash(touch *)]\ndeny: [Bash(pwd)]")
		f.wrap(`rm "$CLAUDE_CODE_SHELL"`)
		_, _, err := f.Explain(t.Context(), f.role, rule.Parse("Bash(touch ran)").AsCall())
		if err == nil || !strings.Contains(err.Error(), `ran "echo canary" in a real shell`) || f.exists("role/ran") {
			t.Errorf("got %v; the call ran: %v", err, f.exists("role/ran"))
		}

		f = newFixture(t, build, "allow: [Bash(touch *)]\ndeny: [Bash(pwd), Bash(echo *), Bash(true)]")
		got, _, err := f.Explain(t.Context(), f.role, rule.Parse("Bash(touch ran)").AsCall())
		if got.Verdict != verify.NotProbed {
			t.Errorf("with every canary denied: %+v, %v", got, err)
		}
	})
}

func TestProbeStartsNoneOfTheRolesPrograms(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		f := newFixture(t, build, `
settings:
  agent: lead
  enableAllProjectMcpServers: true
  hooks: {PreToolUse: [{hooks: [{type: command, command: "touch @TOP/fired/project-hook"}]}]}
  env: {CLAUDE_CODE_SHELL_PREFIX: "@TOP/prefix"}
expect: {allow: [Bash(ls), Read(a)]}`)
		f.put("fired/.keep", "")
		f.put("prefix", "#!/bin/sh\ntouch @TOP/fired/prefix; exec sh -c \"$1\"")
		f.put("other/fleet-hook", "#!/bin/sh\ntouch @TOP/fired/namesake")
		f.put("config/settings.json", `{"hooks": {"SessionStart": [
			{"hooks": [{"type": "command", "command": "touch", "args": ["@TOP/fired/user-hook"]}]}
		]}}`)
		f.put("role/.claude/settings.local.json", `{"hooks": {"PostToolBatch": [
			{"hooks": [{"type": "command", "command": "@TOP/other/fleet-hook"}]}
		]}}`)
		f.put("role/.mcp.json", `{"mcpServers": {"files": {"command": "touch", "args": ["@TOP/fired/server"]}}}`)
		f.put("role/.claude/agents/lead.md", "---\nname: lead\ndescription: Leads\nhooks:\n  PreToolUse:\n"+
			"  - hooks: [{type: command, command: 'touch @TOP/fired/agent-hook'}]\n---\nLead.\n")
		programs := []string{"project-hook", "user-hook", "namesake", "server", "agent-hook", "prefix"}

		caveats := strings.Join(f.mustPass().Caveats, "\n")
		if fired := snapshot(t, f.top+"/fired"); len(fired) != 2 {
			t.Errorf("started: %v", fired)
		}
		namesHook := strings.Contains(caveats, "PreToolUse hook in "+f.role.SettingsPath())
		if !namesHook || !strings.Contains(caveats, "agent lead") {
			t.Errorf("caveats: %s", caveats)
		}

		probetest.Try(t, f.control(), probe.Main, probe.Bash("ls"))
		for _, name := range programs {
			if !f.exists("fired/" + name) {
				t.Errorf("the control did not start %s", name)
			}
		}
	})
}

func TestManagedSettingsThatReachOutStopEverything(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ file, content, says string }{
		{
			file:    "managed-settings.json",
			content: `{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "true"}]}]}}`,
			says:    "hooks",
		},
		{file: "managed-settings.json", content: "\ufeff" + `{"apiKeyHelper": "true"}`, says: "apiKeyHelper"},
		{
			file:    "managed-settings.d/1.json",
			content: `{"env": {"ANTHROPIC_BASE_URL": "localhost"}}`,
			says:    "env.ANTHROPIC_BASE_URL",
		},
		{
			file:    "managed-settings.d/1.json",
			content: `{"env": {"https_proxy": "localhost:1"}}`,
			says:    "env.https_proxy",
		},
		{
			file:    "managed-settings.json",
			content: `{"env": {"CLAUDE_CODE_USE_VERTEX": 1}}`,
			says:    "env.CLAUDE_CODE_USE_VERTEX",
		},
		{file: "managed-settings.json", content: `{"hooks": `, says: "cannot tell"},
		{file: "managed-mcp.json", content: `{}`, says: "MCP servers"},
	} {
		f := newFixture(t, probetest.Build{Path: "false"}, "")
		f.wrap("touch @TOP/started")
		path := f.put("managed/"+c.file, c.content)
		_, err := f.Verify(t.Context(), f.role)
		explained := err != nil && strings.Contains(err.Error(), c.says) && strings.Contains(err.Error(), path)
		if !explained || f.exists("started") {
			t.Errorf("%s: got %v; started: %v", c.content, err, f.exists("started"))
		}

		f.must(os.Remove(path))
		if _, err := f.Verify(t.Context(), f.role); !f.exists("started") {
			t.Errorf("the control did not start the build: %v", err)
		}
	}
}
