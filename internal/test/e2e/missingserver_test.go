package e2e_test

import (
	"testing"

	"fleet/internal/hook"
	"fleet/internal/verify/probe"
	"fleet/internal/verify/probe/probetest"
)

func TestTheLogBlamesADenyForAMissingMCPToolOnlyIfOneNamesIt(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newSite(t, build, "allow: [mcp__gone__read]\ndeny: [mcp__desk__other]")
		s.put("fleet/roles/docs/.mcp.json", `{"mcpServers": {"gone": {"command": "./gone"}}}`)
		s.fleet(0, "sync")
		s.fleet(0, "trust")
		session := s.start(s.mcpFlags()...)
		for tool, want := range map[string]hook.Reason{
			"mcp__gone__read":  hook.NoTool,
			"mcp__desk__other": hook.DenyRule,
		} {
			call := probe.ToolUse{Tool: tool, Input: struct{}{}}
			if line := s.wantRefused(session, probe.Main, call); line.Reason != want {
				t.Errorf("%s: logged %+v, want the reason %s", tool, line, want)
			}
		}
	})
}
