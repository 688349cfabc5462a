package e2e_test

import (
	"os"
	"strings"
	"testing"

	"fleet/internal/hook"
	"fleet/internal/hook/hookcmd"
	"fleet/internal/verify/probe"
	"fleet/internal/verify/probe/probetest"
)

const dontAskAlone = `{"permissions": {"defaultMode": "dontAsk", "allow": ["mcp__desk__ask"]}}`

func TestBackgroundForkWaitsInDontAskUntilTheRoleIsSynced(t *testing.T) {
	t.Parallel()
	s := newSite(t, probetest.Find(t, probetest.Old), "")
	s.put("fleet/roles/docs/.claude/settings.json", dontAskAlone)
	s.fleet(0, "trust")
	if got := probetest.Try(t, s.start(), probe.Fork, probe.Bash("ls /etc")); !got.Waited {
		t.Fatalf("with no hook: %+v", got)
	}

	s.fleet(0, "sync")
	line := s.wantRefused(s.start(), probe.Fork, probe.Bash("ls /etc"))
	if line.Event != hook.PermissionRequest || line.Role != "docs" || line.Input != "ls /etc" || len(s.log()) != 1 {
		t.Errorf("the log holds %+v", s.log())
	}
}

func TestSyncedRoleRefusesEveryAgentAndRunsWhatItAllows(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newLockedSite(t, build, "allow: [Bash(touch *)]")
		session := s.start()

		events := map[probe.Agent]hook.Event{probe.Main: hook.PostToolBatch, asker: hook.PermissionRequest}
		for agent, event := range events {
			line := s.wantRefused(session, agent, probe.Bash("ls /etc"))
			if line.Event != event || line.Reason != hook.Unlisted {
				t.Errorf("%q: logged %+v", agent, line)
			}
		}
		s.wantRefused(session, probe.Fork, probe.Bash("ls /etc"))

		got := probetest.Try(t, session, probe.Main, probe.Bash("touch ran"))
		if !s.exists(s.dir+"/ran") || strings.Contains(got.Heard, message) || len(s.log()) != 3 {
			t.Errorf("an allowed command: %+v, and the log holds %+v", got, s.log())
		}
	})
}

func TestEveryWordingOfARefusalIsLogged(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newLockedSite(t, build, `
allow: [Bash(touch *)]
deny: [Bash(rmdir *), Read(/secret/**), Edit(/fixed/**), 'WebFetch(domain:localhost)', Agent(Explore), Skill(deploy)]`)
		s.put("fleet/roles/docs/.claude/skills/deploy/SKILL.md", "---\ndescription: Deploy\n---\nDeploy.\n")
		probetest.Shell(t, s.dir, "mkdir secret fixed; echo old | tee secret/a fixed/a a ../a")
		probetest.Shell(t, s.dir, "ln -s secret/a to-secret; ln -s fixed/a to-fixed")
		fetch := func(url string) probe.ToolUse {
			return probe.ToolUse{Tool: "WebFetch", Input: map[string]string{"url": url, "prompt": "Read it."}}
		}
		session := s.start(s.mcpFlags()...)

		for reason, calls := range map[hook.Reason][]probe.ToolUse{
			hook.DenyRule: {
				probe.Bash("rmdir a"),
				probe.Bash("touch b && rmdir a"),
				probe.Bash("echo $(rmdir a)"),
				probe.Bash("touch b\nrmdir a"),
				probe.Bash("cat secret/a"),
				probe.Bash("echo new > fixed/a"),
				probe.Read(s.dir + "/secret/a"),
				probe.Read(s.dir + "/to-secret"),
				probe.Edit(s.dir+"/fixed/a", "old", "new"),
				probe.Edit(s.dir+"/secret/a", "old", "new"),
				probe.Edit(s.dir+"/to-fixed", "old", "new"),
				probe.Write(s.dir+"/fixed/b", "new"),
				probe.Write(s.dir+"/secret/b", "new"),
				fetch("http://localhost:1/"),
				probe.Agent("Explore").Spawn("Look."),
				{Tool: "Skill", Input: map[string]string{"skill": "deploy"}},
			},
			hook.Unlisted: {
				probe.Bash("touch b | mkdir c"),
				probe.Read(s.dir + "/../a"),
				probe.Edit(s.dir+"/a", "old", "new"),
				probe.Write(s.dir+"/b", "new"),
				fetch("http://127.0.0.1:1/"),
				{Tool: "mcp__desk__other", Input: struct{}{}},
			},
		} {
			for _, call := range calls {
				if line := s.wantRefused(session, probe.Main, call); line.Reason != reason || line.Tool != call.Tool {
					t.Errorf("%v: logged %+v", call, line)
				}
			}
		}
	})
}

func TestElicitationWaitsUntilTheRoleIsSynced(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newSite(t, build, "allow: [mcp__desk__ask]")
		s.put("fleet/roles/docs/.claude/settings.json", dontAskAlone)
		s.fleet(0, "trust")
		ask := probe.ToolUse{Tool: "mcp__desk__ask", Input: struct{}{}}
		if got := probetest.Try(t, s.start(s.mcpFlags()...), probe.Main, ask); !got.Waited {
			t.Fatalf("with no hook: %+v", got)
		}

		s.fleet(0, "sync")
		got := probetest.Try(t, s.start(s.mcpFlags()...), probe.Main, ask)
		log := s.log()
		if got.Waited || got.Result != "action: decline" || len(log) != 1 || log[0].Input != "Which branch?" {
			t.Errorf("got %+v, and the log holds %+v", got, log)
		}
	})
}

func TestCallIsDeniedWhenTheHookIsDeletedOrEmpty(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newLockedSite(t, build, "")
		session := s.start()
		wantFallback := func(state string) {
			got := probetest.Try(t, session, asker, probe.Bash("mkdir made"))
			if got.Waited || got.Result != hookcmd.BrokenMessage || s.exists(s.dir+"/made") {
				t.Errorf("with the hook %s: %+v", state, got)
			}
		}
		s.must(os.Remove(s.top + "/fleet-hook"))
		wantFallback("deleted")
		s.must(os.Chmod(s.put("fleet-hook", ""), 0o700))
		wantFallback("empty")
	})
}
