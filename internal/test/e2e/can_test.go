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
		direct := len(found.Roles) == 2 && found.Roles[1].Rule == "Bash(git * main)"
		indirect := len(found.Indirect) == 1 && found.Indirect[0].Name == "python"
		if !direct || !indirect || len(found.Unknown) > 0 {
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
		s := newLockedSite(t, build, `
allow: ['WebFetch(domain:a.test)', mcp__db__read]
deny: [Read(*.key), Agent(asker), Skill(deploy), mcp__db__drop]`)
		s.put("fleet/roles/docs/.claude/skills/deploy/SKILL.md", "---\ndescription: Deploys\n---\nDeploy.\n")
		type answer struct{ Verdict, Rule string }
		for call, want := range map[string]answer{
			"Read(s.key)":                {Verdict: "deny", Rule: "Read(*.key)"},
			"WebFetch(https://a.test/x)": {Verdict: "allow", Rule: "WebFetch(domain:a.test)"},
			"WebFetch(https://b.test/)":  {Verdict: "deny"},
			"mcp__db__read":              {Verdict: "allow", Rule: "mcp__db__read"},
			"mcp__db__drop":              {Verdict: "deny", Rule: "mcp__db__drop"},
			"Agent(asker)":               {Verdict: "deny", Rule: "Agent(asker)"},
			"Skill(deploy)":              {Verdict: "deny", Rule: "Skill(deploy)"},
		} {
			var got struct{ Roles []answer }
			s.decode(&got, "explain", "docs", call)
			if got.Roles[0] != want {
				t.Errorf("%s: got %+v, want %+v", call, got, want)
			}
		}
	})
}

func TestExplainAllowsOnlyTheActionsThatWereSynced(t *testing.T) {
	t.Parallel()
	const manifest = `options: {hook: ../fleet-hook}
roles: [{name: a, allow: [mcp__fleet]}]
actions:
  post: {command: ["true"]}
`
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newSite(t, build, "")
		s.put("fleet/manifest.yaml", manifest)
		s.fleet(0, "sync")
		s.fleet(0, "trust")
		s.put("fleet/manifest.yaml", manifest+`  merge: {command: ["true"]}`)
		for call, want := range map[string]string{"mcp__fleet__post": "allow", "mcp__fleet__merge": "deny"} {
			var got struct{ Roles []struct{ Verdict string } }
			s.decode(&got, "explain", "a", call)
			if got.Roles[0].Verdict != want {
				t.Errorf("%s: got %+v, want %s", call, got, want)
			}
		}
	})
}
