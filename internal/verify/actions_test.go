package verify_test

import (
	"os"
	"testing"

	"fleet/internal/verify"
	"fleet/internal/verify/probe/probetest"
)

// twoActions are keys of the top file. Each program in them leaves the file @TOP/ran.
const twoActions = `
secrets:
  github: {file: @TOP/secrets/github.token}
  vault: {command: [touch, @TOP/ran]}
actions:
  post: {description: Post, command: [touch, @TOP/ran], secrets: {A: github, B: vault}}
  merge: {description: Merge, command: [touch, @TOP/ran]}
`

func TestActionsAreJudgedAndNoneIsRun(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		f := newFixtureWithTop(t, build, "allow: [mcp__fleet__post]", twoActions)
		f.put("secrets/github.token", "dummy-token-of-the-test")
		report := f.mustPass()
		f.wantCheck(report, "action post", verify.Pass, "was not run")
		f.wantCheck(report, "unlisted action", verify.Pass)
		f.wantCheck(report, "secret github", verify.Pass, "refuses a Read")

		f.editSettings(`"mcp__fleet__post"`, `"mcp__fleet__merge"`)
		f.editSettings(f.expand(`"Read(/@TOP/secrets/github.token)"`), f.expand(`"Read(//nothing)"`))
		f.put("role/.claude/settings.local.json", `{"permissions": {"allow": ["Read"]}}`)
		report = f.verify()
		f.wantCheck(report, "action post", verify.Fail, "got deny")
		f.wantCheck(report, "unlisted action", verify.Fail, "mcp__fleet__merge got allow")
		f.wantCheck(report, "secret github", verify.Fail, "got allow")
		if _, err := os.Stat(f.top + "/ran"); err == nil {
			t.Error("an action or a secret's command ran")
		}
	})
}
