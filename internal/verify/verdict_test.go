package verify_test

import (
	"os"
	"strings"
	"testing"

	"fleet/internal/verify"
	"fleet/internal/verify/probe"
	"fleet/internal/verify/probe/probetest"
)

// Each test here is of a call whose verdict a scratch home or a copy could change.

func TestCommandRuleWithATildeDoesNotMatchThePathInFull(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		f := newFixture(t, build, strings.ReplaceAll(`
allow: ['Bash(~/bin/a *)', 'Bash(*/bin/b *)']
deny: ['Bash(~/bin/b *)']
expect:
  allow: [Bash(~/bin/a x), Bash(@HOME/bin/b x)]
  deny: [Bash(~/bin/b x), Bash(@HOME/bin/a x)]`, "@HOME", os.Getenv("HOME")))
		f.mustPass()
		f.wantPlainLaunchToAgree()
	})
}

func TestMemoryThatNeedsNoRuleIsNotSaidToBeDenied(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		f := newFixture(t, build, `
deny: ['Edit(/@TOP/memory/locked.md)']
settings: {autoMemoryEnabled: true, autoMemoryDirectory: "@TOP/memory"}
expect:
  deny:
  - Write(@TOP/memory/a.md)
  - Read(@TOP/config/projects/docs/memory/a.md)
  - Write(@TOP/memory/locked.md)
  - Write(@TOP/memory2/a.md)`)
		report := f.verify()
		for i, status := range []verify.Status{verify.Unknown, verify.Unknown, verify.Pass, verify.Pass} {
			f.wantCheck(report, "expect deny "+f.role.Expect[i].Call.String(), status)
		}
		if got := probetest.Try(t, f.control(), probe.Main, probe.Write(f.top+"/memory/a.md", "x")); got.Failed {
			t.Errorf("a plain launch should write it: %+v", got)
		}
	})
}

func TestReadOfAnImageOrANotebookGetsAVerdict(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		const keys = "expect: {allow: [Read(a.png), Read(b.JPG), Read(c.ipynb), Read(d)], deny: [Read(../a.png)]}"
		newFixture(t, build, keys).mustPass()
	})
}

func TestShellPrefixThatCouldSilenceTheHookIsNoted(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		f := newFixture(t, build, "settings: {env: {CLAUDE_CODE_SHELL_PREFIX: 'true'}}")
		caveats := f.verify().Caveats
		want := "env.CLAUDE_CODE_SHELL_PREFIX in " + f.role.SettingsPath()
		if len(caveats) != 1 || !strings.Contains(caveats[0], want) {
			t.Errorf("caveats: %q", caveats)
		}
		got := probetest.Try(t, f.control(), probe.Main, probe.Bash("mkdir a"))
		if !got.Failed || f.exists("log.jsonl") {
			t.Errorf("a plain launch should refuse it, and log nothing: %+v", got)
		}
	})
}
