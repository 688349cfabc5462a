package e2e_test

import (
	"fmt"
	"testing"

	"fleet/internal/verify/probe/probetest"
)

func TestShowCanFindsWhoCanPushAndABuildAgrees(t *testing.T) {
	t.Parallel()
	manifest := `options: {hook: ../fleet-hook}
roles:
- {name: broad, allow: [Bash(git *)]}
- {name: main, allow: [Bash(git * main)]}
- {name: python, allow: [Bash(python3 *)]}
- {name: denied, allow: [Bash(git push origin *)], deny: [Bash(git push *)]}
`
	for i := range 196 {
		manifest += fmt.Sprintf("- {name: r%d, allow: [Bash(git log *), Bash(job%[1]d *)]}\n", i)
	}
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newSite(t, build, "")
		s.put("fleet/manifest.yaml", manifest)
		var found struct {
			Roles, Indirect []struct{ Name, Rule, Example string }
			Unknown         []string
		}
		s.decode(&found, "show", "--can", "Bash(git push *)")
		if len(found.Roles) != 2 || found.Roles[1].Rule != "Bash(git * main)" || len(found.Indirect) != 1 || found.Indirect[0].Name != "python" || len(found.Unknown) > 0 {
			t.Fatalf("got %+v", found)
		}
		s.fleet(0, "sync", "broad", "main")
		s.fleet(0, "trust", "broad", "main")
		for _, role := range found.Roles {
			s.wantText(role.Example, "Bash(git push")
			s.wantText(s.fleet(0, "explain", role.Name, role.Example, "--json").stdout, `"verdict": "allow"`)
		}
	})
}

func TestExplainNamesTheRuleForEveryKindOfTool(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newLockedSite(t, build, "allow: ['WebFetch(domain:a.test)', mcp__db__read]\ndeny: [Read(*.key), Agent(asker), Skill(deploy), mcp__db__drop]")
		s.put("fleet/roles/docs/.claude/skills/deploy/SKILL.md", "---\ndescription: Deploys\n---\nDeploy.\n")
		for call, want := range map[string][2]string{
			"Read(s.key)": {"deny", "Read(*.key)"}, "WebFetch(https://a.test/x)": {"allow", "WebFetch(domain:a.test)"}, "WebFetch(https://b.test/)": {"deny", ""},
			"mcp__db__read": {"allow", "mcp__db__read"}, "mcp__db__drop": {"deny", "mcp__db__drop"}, "Agent(asker)": {"deny", "Agent(asker)"}, "Skill(deploy)": {"deny", "Skill(deploy)"},
		} {
			var got struct {
				Roles []struct{ Verdict, Rule string }
			}
			if s.decode(&got, "explain", "docs", call); [2]string{got.Roles[0].Verdict, got.Roles[0].Rule} != want {
				t.Errorf("%s: got %+v, want %q", call, got, want)
			}
		}
	})
}
