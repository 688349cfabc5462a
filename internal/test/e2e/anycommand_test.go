//go:build linux && sandbox

package e2e_test

import (
	"testing"

	"fleet/internal/verify/probe"
	"fleet/internal/verify/probe/probetest"
)

const anyConfinedCommand = `
allow: [Bash, Edit(/**)]
deny: [Bash(git push *), Read(./.env)]
confine: true
`

func TestVerifyProvesTheLockOfARoleThatRunsAnyConfinedCommand(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newConfinedSite(t, build, anyConfinedCommand+"accept: {agent-prompts: the site has such an agent}")
		s.fleet(0, "check", "--strict")
		s.wantText(s.fleet(0, "verify", "--json").stdout, "refused, with the role's message and one log line")

		// The command is allowed, and the call with which verify tries the lock is not.
		session := s.run()
		s.wantRuns(session, probe.Bash("for word in a b; do echo $word; done"))
		record := s.wantRefused(session, probe.Main, probe.Write(s.top+"/outside", ""))
		if record.Reason != "unlisted" {
			t.Errorf("a write outside the role is logged as %+v", record)
		}

		s.put("fleet/roles/docs/.claude/settings.local.json", `{"disableAllHooks": true}`)
		s.wantText(s.fleet(1, "verify").stdout, "main agent")
	})
}

func TestCheckIsRightAboutWhatConfinedCommandsReadAndWrite(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newConfinedSite(t, build, `
allow: [Bash, Edit(/**), Edit(~/drafts/**)]
directories: [~/open, ~/logs]
deny: [Edit(~/logs/**)]
confine: {read: [~/.cargo], hide: [~/.cargo/credentials, ~/.cargo/credentials.toml]}
accept: {agent-prompts: the site has such an agent}`)
		s.put("home/open/file", "")
		s.put("home/drafts/file", "")
		s.put("home/logs/file", "a line of the log\n")
		s.put("home/.cargo/config.toml", "a setting\n")
		s.put("home/.cargo/credentials.toml", "dummy\n")
		var report struct{ Findings []struct{ Message string } }
		s.decode(&report, "check")
		if len(report.Findings) != 2 {
			t.Fatalf("check finds %+v", report.Findings)
		}
		s.wantText(report.Findings[1].Message, "lets commands write all of", "open")
		s.wantText(report.Findings[0].Message, "Edit(~/drafts/**) lets commands write there too")
		s.fleet(0, "verify")

		s.put("fleet/roles/docs/try.sh", "cd "+s.home+"; touch open/new drafts/new logs/new; "+
			"cat logs/file .cargo/config.toml; grep -q dummy .cargo/credentials.toml || echo hidden")
		got := probetest.Try(t, s.run(), probe.Main, probe.Bash("sh try.sh"))
		s.wantText(got.Result, "a line of the log", "a setting", "hidden")
		if !s.exists(s.home+"/open/new") || s.exists(s.home+"/logs/new") {
			t.Errorf("only the directory with no deny should be writable: %s", got.Result)
		}
		// The newer build keeps a folder in the home hidden, whatever an Edit allow says.
		if opened := s.exists(s.home + "/drafts/new"); opened != (build.Version == probetest.Old) {
			t.Errorf("the Edit allow opened its folder to commands: %t", opened)
		}
	})
}
