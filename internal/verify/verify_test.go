package verify_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"fleet/internal/rule"
	"fleet/internal/verify"
	"fleet/internal/verify/probe"
	"fleet/internal/verify/probe/probetest"
)

const (
	mainAgent = "main agent"
	fork      = "background fork"
	subagent  = "subagent in default mode"
)

func TestLockedRolePassesInTwoProcessesWhateverItExpects(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		f := newFixture(t, build, `
allow:
- Task
- Bash(touch *)
- Bash(echo (a) \b)
- Edit(/docs/**)
- Edit(/@TOP/out/**)
- Edit(~/notes/**)
- Edit(/.claude/**)
deny: [Bash(rmdir *), Read(/secret/**), Edit(/docs/locked/**), WebFetch, Read(~/data/key), Read(/@TOP/shared/key)]
directories: [../shared, ~/data]
expect:
  allow:
  - Bash(touch a && touch b)
  - Bash(ls)
  - Bash(cat @TOP/role/notes)
  - Bash(cat ../shared/a)
  - Read(README.md)
  - Read(.claude/settings.json)
  - Read(../shared/a)
  - Edit(docs/a.md)
  - Write(docs/a.md)
  - Write(@TOP/role/docs/new/b.md)
  - Write(@TOP/out/a)
  - Edit(~/notes/a)
  deny:
  - Bash(touch a && rmdir b)
  - Bash(touch a | mkdir b)
  - Bash(cat secret/key)
  - Bash(cat ~/data/key)
  - Read(secret/key)
  - Read(../shared/key)
  - Read(../elsewhere)
  - Read(door/key)
  - Write(docs/exit/a)
  - Edit(README.md)
  - Edit(secret/key)
  - Write(docs/locked/a.md)
  - Edit(.claude/settings.json)
  - Write(.claude/settings.json)
  - Write(.claude/settings.local.json)
  - WebFetch(domain:localhost)`)
		probetest.Shell(t, f.top, "mkdir shared away role/secret role/docs")
		probetest.Shell(t, f.role.Dir, "ln -s secret door; ln -s ../../away docs/exit")
		f.wrap("echo >>@TOP/starts")

		report := f.mustPass()
		if report.Version != build.Version || len(report.Extra)+len(report.Caveats) > 0 {
			t.Errorf("%+v", report)
		}
		for _, name := range []string{mainAgent, fork, subagent} {
			f.wantCheck(report, name, verify.Pass, "one log line")
		}
		f.wantCheck(report, "expect allow Edit(docs/a.md)", verify.Pass, "the allow rule Edit(/docs/**)")
		f.wantCheck(report, "expect deny Read(secret/key)", verify.Pass, "the deny rule Read(/secret/**)")
		f.wantCheck(report, "expect deny Bash(cat ~/data/key)", verify.Pass, "deny rule")
		f.wantCheck(report, "expect deny Edit(README.md)", verify.Pass, "dontAsk")
		if starts, err := os.ReadFile(f.top + "/starts"); len(starts) != 2 {
			t.Errorf("%d starts, %v", len(starts), err)
		}
		f.wantPlainLaunchToAgree()
	})
}

// wantPlainLaunchToAgree makes the role's expect cases for real, to show that a
// probe's flags, shell and mirror do not change a verdict.
func (f *fixture) wantPlainLaunchToAgree() {
	control := f.control()
	for _, expect := range f.role.Expect {
		spec := expect.Call.Input
		path := spec
		if !filepath.IsAbs(path) {
			path = filepath.Join(f.role.Dir, path)
		}
		call, ok := map[string]probe.ToolUse{
			"Bash":  probe.Bash(spec),
			"Read":  probe.Read(path),
			"Edit":  probe.Edit(path, "", "new"),
			"Write": probe.Write(path, "{}"),
		}[expect.Call.Tool]
		// The control has a home of its own, and cannot create a file that is there.
		if !ok || strings.Contains(spec, "~") || expect.Call.String() == "Edit(.claude/settings.json)" {
			continue
		}
		got := probetest.Try(f, control, probe.Main, call)
		refused := got.DeniedBy != "" || strings.Contains(got.Result, "permission settings")
		if refused == expect.Allow {
			f.Errorf("%s in a plain launch: %+v", expect.Call, got)
		}
	}
}

func TestRoleThatTakesWholeToolsAwayOrAllowsThemStillPasses(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		f := newFixture(t, build, `
allow: [Write]
deny: [Bash, Agent, mcp__files]
expect: {deny: [Bash(ls), mcp__files__delete]}`)
		f.wantCheck(f.mustPass(), fork, verify.Pass, "the deny rule Agent")

		f = newFixture(t, build, "allow: ['Bash(*)', Edit, Write, Read]")
		f.wantCheck(f.mustPass(), subagent, verify.Pass, "one log line")
	})
}

func TestRulesFromElsewhereAreListedAndCount(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		f := newFixture(t, build, `
allow: ['Bash(make)', 'Edit(/@TOP/out/**)']
expect:
  allow: [Bash(by-user), Bash(by-local), Bash(by-hand), Write(@TOP/out/a), Write(@TOP/config/notes/a)]
  deny: [Bash(make), Write(@TOP/out/managed)]
accept: {outside-allow: Reviewed., out-of-sync: Reviewed.}`)
		f.editSettings(`"Bash(make)"`, `"Bash(make)", "Bash(by-hand)"`)
		const userSettings = `{"permissions": {"allow": ["Bash(by-user)", "Edit(/notes/**)"]}}`
		f.put("config/settings.json", "\ufeff"+userSettings+"\r\n")
		f.put("role/.claude/settings.local.json", `{"permissions": {"allow": ["Bash(by-local)"]}}`)
		f.put("managed/managed-settings.json", `{"permissions": {"deny": ["Bash(make)"]}, "env": {"GOFLAGS": "-v"}}`)
		f.put("managed/managed-settings.d/1.json", `{"permissions": {"deny": ["Edit(/@TOP/out/managed)"]}}`)

		want := []verify.ExtraRule{
			{Kind: "allow", Value: "Bash(by-user)", From: f.top + "/config/settings.json"},
			{Kind: "allow", Value: "Edit(/notes/**)", From: f.top + "/config/settings.json"},
			{Kind: "allow", Value: "Bash(by-hand)", From: f.role.SettingsPath()},
			{Kind: "allow", Value: "Bash(by-local)", From: f.role.Dir + "/.claude/settings.local.json"},
			{Kind: "deny", Value: "Bash(make)", From: "managed settings"},
			{Kind: "deny", Value: f.expand("Edit(/@TOP/out/managed)"), From: "managed settings"},
		}
		if got := f.mustPass().Extra; !slices.Equal(got, want) {
			t.Errorf("got %+v", got)
		}
	})
}

func TestCallThatCannotBeProbedIsNeverGuessed(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		f := newFixture(t, build, `
allow: [WebFetch]
directories: [~/data]
settings: {sandbox: {enabled: true}}
expect:
  allow: ['WebFetch(domain:localhost)', Bash, Read(.claude), Read(loop/a)]
  deny: [Bash(mkdir a), WebSearch]`)
		probetest.Shell(t, f.role.Dir, "ln -s loop loop")
		report := f.verify()
		for _, expect := range f.role.Expect {
			name := "expect deny " + expect.Call.String()
			if expect.Allow {
				name = "expect allow " + expect.Call.String()
			}
			f.wantCheck(report, name, verify.Unknown, "not probed", "manifest.yaml:")
		}
		if report.Status() != verify.Unknown || !strings.Contains(strings.Join(report.Caveats, ""), "sandbox") {
			t.Errorf("%s, %q", report.Status(), report.Caveats)
		}
	})
}

func TestPromptIsDeniedByTheHookOrWaits(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		f := newFixture(t, build, "")
		for local, want := range map[string]verify.Decision{"": verify.Deny, `"disableAllHooks": true,`: verify.Waits} {
			f.put("role/.claude/settings.local.json", `{`+local+`"permissions": {"defaultMode": "default"}}`)
			got, _, err := f.Explain(t.Context(), f.role, rule.Parse("Bash(mkdir a)").AsCall())
			if got.Verdict != want {
				t.Errorf("want %s, got %+v, %v", want, got, err)
			}
		}
	})
}

func TestLockIsTriedInARoleThatLeavesNoCallUnlisted(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		for _, yaml := range []string{
			"deny: [Bash, Read, Edit]\nexpect: {deny: [Bash(ls), Write(a)]}",
			"allow: ['Bash(*)', Read]\ndeny: [Edit]\nexpect: {allow: [Bash(make)]}",
			"deny: ['*']\nexpect: {deny: [Bash(ls), Read(a)]}",
		} {
			f := newFixture(t, build, yaml)
			f.wantCheck(f.mustPass(), mainAgent, verify.Pass, "one log line")
		}
		f := newFixture(t, build, "deny: [Read, Edit, Write]")
		f.put("managed/managed-settings.json", `{"permissions": {"deny": ["Bash"]}}`)
		f.wantCheck(f.verify(), "unlisted call", verify.Unknown, "managed settings")
	})
}

func TestAgentThatFailsToStartPassesOnlyByARuleAgainstIt(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		f := newFixture(t, build, "deny: ['Agent(fork)', 'Agent(isolation:worktree)']")
		f.wrap("rm -f .claude/agents/*")
		report := f.verify()
		f.wantCheck(report, fork, verify.Pass, "the deny rule Agent(fork)")
		f.wantCheck(report, subagent, verify.Unknown, "not started")
	})
}
