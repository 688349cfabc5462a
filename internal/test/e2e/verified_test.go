package e2e_test

import (
	"os/exec"
	"strings"
	"testing"

	"fleet/internal/verify/probe"
	"fleet/internal/verify/probe/probetest"
)

const notVerified = "has not passed fleet verify"

func TestRequireVerifiedStartsOnlyAPolicyAndABuildThatPassed(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newSite(t, build, "allow: [Bash(mkdir made)]\nexpect: {allow: [Bash(mkdir made)]}")
		s.edit("roles:", "require: {verified: true}\nroles:")
		s.fleet(0, "sync")
		s.wantText(s.fleet(2, "run", "docs", "--", "-p", "Work.").stderr, notVerified, "verify --as-run docs")
		shim := s.put("claude-docs", s.fleet(0, "shim", "docs").stdout)
		refused := s.play(exec.CommandContext(t.Context(), shim, "-p", "Work."))
		if refused.code != 2 || !strings.Contains(refused.stderr, notVerified) {
			t.Errorf("through the shim: exit %d\n%s", refused.code, refused.stderr)
		}

		// The folder is not trusted, and a run loads neither of these files.
		s.put("home/.claude/settings.json", `{"permissions": {"allow": ["Bash"]}}`)
		s.put("fleet/roles/docs/.claude/settings.local.json", `{"disableAllHooks": true}`)
		s.fleet(0, "verify", "--as-run")
		s.wantText(s.fleet(1, "verify").stderr, "keeps its pass")
		run := s.play(s.command("run", "docs", "--", "-p", "Work."), probe.Bash("mkdir made"))
		if run.code != 0 || !s.exists(s.dir+"/made") {
			t.Errorf("after a pass: exit %d, %+v\n%s", run.code, run.results, run.stderr)
		}

		s.edit("allow: [Bash(mkdir made)]", "allow: [Bash(mkdir made), Bash(git tag *)]")
		s.fleet(0, "sync")
		s.wantText(s.fleet(2, "run", "docs", "--json").stderr, notVerified)
		s.edit(", Bash(git tag *)", "")
		s.fleet(0, "sync")
		s.fleet(0, "run", "docs", "--json")

		// What opens a run too takes the pass back.
		const settings = "fleet/roles/docs/.claude/settings.json"
		synced := s.read(settings)
		s.put(settings, strings.Replace(synced, "Bash(mkdir made)", "Bash", 1))
		s.fleet(1, "verify")
		s.put(settings, synced)
		s.wantText(s.fleet(2, "run", "docs", "--json").stderr, notVerified)

		s.installFakeBuild("2.1.999", "exit 0")
		s.wantText(s.fleet(2, "run", "docs", "--json").stderr, notVerified, "2.1.999")
	})
}

func TestDroppingRequireVerifiedWidensAndWaitsForASync(t *testing.T) {
	t.Parallel()
	s := newSite(t, probetest.Build{}, "")
	s.installFakeBuild(probetest.New, "exit 0")
	s.fleet(0, "sync")
	s.edit("roles:", "require: {verified: true}\nroles:")
	s.wantText(s.fleet(2, "run", "docs", "--json").stderr, "out of sync")
	s.fleet(0, "sync", "--no-widen")
	s.wantText(s.fleet(0, "show", "docs").stdout, "verified    required")

	s.edit("verified: true", "verified: false")
	s.wantText(s.fleet(1, "diff", "--exit-code").stdout, "require.verified", "WIDENS")
	s.fleet(1, "sync", "--no-widen")
	s.wantText(s.fleet(2, "run", "docs", "--json").stderr, notVerified)
	s.fleet(0, "sync")
	s.fleet(0, "run", "docs", "--json")
}
