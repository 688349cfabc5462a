package verify_test

import (
	"os"
	"testing"

	"fleet/internal/policy"
	"fleet/internal/verify"
	"fleet/internal/verify/probe/probetest"
)

// give adds a file to the role, as the manifest and a sync would.
func (f *fixture) give(kind policy.FileKind, name, path, content string) {
	file := policy.File{Kind: kind, Name: name, Path: ".claude/" + path, Data: []byte(f.expand(content))}
	f.role.Files = append(f.role.Files, policy.Entry[policy.File]{Value: file, Origin: &policy.Origin{}})
	f.put("role/"+file.Path, content)
}

func TestEachFileAndServerIsShownToLoadAndNothingIsStarted(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		f := newFixture(t, build, `settings:
  claudeMdExcludes: ["@TOP/role/.claude/rules/excluded.md"]
  skillOverrides: {hidden: "off"}
  disabledMcpjsonServers: [disabled]
  deniedMcpServers: [{serverName: denied}]`)
		const touch = `{"command": "touch", "args": ["@TOP/started"]}`
		f.give(policy.Instructions, "style", "rules/style.md", "Be brief.\n")
		f.give(policy.Instructions, "excluded", "rules/excluded.md", "Be long.\n")
		f.give(policy.Instructions, "scoped", "rules/scoped.md", "---\npaths: [src/*]\n---\nBe exact.\n")
		f.give(policy.Skill, "notes", "skills/notes/SKILL.md", "---\nname: other\ndescription: d\n---\nWork.\n")
		f.give(policy.Skill, "hidden", "skills/hidden/SKILL.md", "---\ndescription: d\n---\nWork.\n")
		f.give(policy.Skill, "edited", "skills/edited/SKILL.md", "---\ndescription: d\n---\nWork.\n")
		f.give(policy.Skill, "edited", "skills/edited/form.md", "A form.\n")
		f.put("role/.claude/skills/edited/form.md", "Another form.\n")
		f.give(policy.Command, "triage", "commands/triage.md",
			"---\ndisable-model-invocation: true\n---\n!`touch @TOP/started`\n")
		f.give(policy.Agent, "tester", "agents/tester.md",
			"---\nname: tester\ndescription: d\nmcpServers: [{own: "+touch+"}]\n---\nWork.\n")
		f.give(policy.Agent, "vague", "agents/vague.md", "---\nname: vague\n---\nWork.\n")
		for _, name := range []string{"tracker", "denied", "disabled", "unsynced"} {
			server := policy.Server{Name: name, Command: []string{"touch", f.top + "/started"}}
			entry := policy.Entry[policy.Server]{Value: server, Origin: &policy.Origin{}}
			f.role.Servers = append(f.role.Servers, entry)
		}
		f.put("role/.mcp.json", `{"mcpServers": {"tracker": `+touch+`, "denied": `+touch+`, "disabled": `+touch+
			`, "gone": {"command": "./gone"}}}`)

		report := f.verify()
		loaded := []string{"instructions style", "skill notes", "command triage", "agent tester", "server tracker"}
		for _, name := range loaded {
			f.wantCheck(report, name, verify.Pass)
		}
		f.wantCheck(report, "instructions scoped", verify.Pass, "not tried")
		for name, text := range map[string]string{
			"instructions excluded": "claudeMdExcludes",
			"skill hidden":          "skillOverrides",
			"skill edited":          "form.md",
			"agent vague":           "description",
			"server denied":         "deniedMcpServers",
			"server disabled":       "turned off",
			"server unsynced":       "fleet sync",
			"server gone":           "./gone is missing",
		} {
			f.wantCheck(report, name, verify.Fail, text)
		}
		if _, err := os.Stat(f.top + "/started"); err == nil {
			t.Error("verify started a program of the role")
		}
	})
}
