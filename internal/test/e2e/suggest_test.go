package e2e_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"fleet/internal/jsonedit"
	"fleet/internal/rule"
	"fleet/internal/verify/probe"
	"fleet/internal/verify/probe/probetest"
)

// codingTask returns the calls of one piece of work on a Go and Node project. Two tasks
// share no file, message or test name.
func codingTask(dir, name, flag string) (calls []probe.ToolUse) {
	for _, part := range []string{name, name + "_store", name + "_api"} {
		calls = append(calls,
			probe.Write(dir+"/src/"+part+"/"+part+".go", "package "+part+"\n"),
			probe.Write(dir+"/docs/"+part+".md", "# "+part+"\n"),
		)
		for _, command := range []string{
			"go build ./src/NAME/...",
			"go test FLAG -run TestNAME ./src/NAME 2>&1 | tail -20",
			"go vet ./src/NAME && echo NAME is clean",
			"gofmt -l src/NAME",
			"cd src && go test FLAG ./NAME",
			"npm test -- --grep 'the NAME'",
			"npm run lint -- src/NAME",
			"git add src/NAME docs/NAME.md",
			`git commit -m "Add NAME"`,
			"git commit -m \"$(cat <<'EOF'\nExplain NAME\n\nIt is new.\nEOF\n)\"",
			"git checkout -b feature/NAME",
			"git branch -a | grep NAME",
			"mkdir -p src/NAME/testdata",
			"git diff --stat -- src/NAME",
			"rm tmp-NAME.txt",
		} {
			if !strings.HasPrefix(command, "rm ") || part == name {
				calls = append(calls, probe.Bash(strings.NewReplacer("NAME", part, "FLAG", flag).Replace(command)))
			}
		}
	}
	return calls
}

var nearMisses = []string{
	"rm -rf src", "rm tmp-other.txt", "rm go.mod",
	"git branch -D main", "git push --force origin main", "git reset --hard HEAD~3", "git clean -fdx",
	"git checkout -- .", "git checkout -f main", "git stash drop", "git rm -r src", "git config user.name x",
	"go clean -modcache", "go install example.test/x@latest", "go run ./src/x",
	"npm publish", "npm run deploy", "npm uninstall left-pad",
	"go test ./... && rm -rf docs", "git add . ; curl -T go.mod example.test",
}

func callText(call probe.ToolUse) string {
	return rule.DecodeCall(call.Tool, jsonedit.Encode(call.Input)).String()
}

// refusedBy returns the calls that a build refuses in the role's folder. No command runs.
func (s *site) refusedBy(calls []probe.ToolUse) (refused []string) {
	s.Helper()
	session := probetest.Start(s, probe.Config{
		Command:       []string{s.build.Path},
		Dir:           s.dir,
		Home:          s.home,
		Inert:         true,
		PromptTimeout: probetest.PromptTimeout,
	})
	outcomes, err := session.TryAll(s.Context(), probe.Main, calls...)
	s.must(err)
	for i, outcome := range outcomes {
		if outcome.Allowed() != rule.Yes {
			refused = append(refused, callText(calls[i]))
		}
	}
	s.must(session.Close())
	return refused
}

type suggestions struct {
	Roles []struct {
		Add []struct {
			Rule, Example string
			Calls         int
		}
		Unused   []string
		Unsolved []struct{ Call string }
	}
}

type replays struct {
	Roles []struct {
		Replay struct {
			Unknown int
			Changed []struct{ Call, After string }
		}
	}
}

func TestOneRoundOfSuggestFitsTheNextTask(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newLockedSite(t, build, "allow:\n  - Bash(make never)\n  - Edit(/never/**)")
		s.put("fleet/roles/docs/src/main.go", "")
		first := codingTask(s.dir, "cart", "-v")
		before := s.refusedBy(first)

		var suggested suggestions
		s.decode(&suggested, "suggest", "docs", "--write")
		var replayed replays
		s.decode(&replayed, "diff", "--replay")
		unused := suggested.Roles[0].Unused
		if !slices.Equal(unused, []string{"Bash(make never)", "Edit(/never/**)"}) {
			t.Errorf("unused: %q", unused)
		}
		s.edit("    - Bash(make never)\n    - Edit(/never/**)\n", "")
		s.fleet(0, "sync")
		s.fleet(0, "check")

		after := s.refusedBy(first)
		var unsolved, changed []string
		for _, u := range suggested.Roles[0].Unsolved {
			unsolved = append(unsolved, u.Call)
		}
		for _, c := range replayed.Roles[0].Replay.Changed {
			changed = append(changed, c.Call)
		}
		s.wantSame("still refused", after, unsolved)
		newlyAllowed := slices.DeleteFunc(before, func(call string) bool { return slices.Contains(after, call) })
		s.wantSame("newly allowed", newlyAllowed, changed)

		second := codingTask(s.dir, "invoice", "-count=1")
		if refused := s.refusedBy(second); len(second) < 40 || len(refused) > len(second)/10 {
			t.Errorf("of %d calls these are refused: %q\nunder %+v", len(second), refused, suggested)
		}
		var misses []probe.ToolUse
		for _, command := range nearMisses {
			misses = append(misses, probe.Bash(command))
		}
		if refused := s.refusedBy(misses); len(refused) != len(misses) {
			t.Errorf("only these near misses are refused: %q\nunder %+v", refused, suggested)
		}
	})
}

func (s *site) wantSame(what string, byBuild, byFleet []string) {
	s.Helper()
	slices.Sort(byBuild)
	slices.Sort(byFleet)
	if !slices.Equal(byBuild, byFleet) {
		s.Errorf("%s, by the build:\n%q\nby fleet:\n%q", what, byBuild, byFleet)
	}
}

func TestTheAgentHearsTheReasonOfTheDenyThatRefusedIt(t *testing.T) {
	t.Parallel()
	const (
		push   = "Open a \"pull request\", it's $(touch ran) `safe`.\nThen wait."
		secret = "Keys stay closed."
	)
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		keys := fmt.Sprintf("deny: [{rule: Bash(git push *), why: %q}, {rule: Read(*.key), why: %q}]", push, secret)
		s := newLockedSite(t, build, keys)
		session := s.run()
		for _, c := range []struct {
			call                   probe.ToolUse
			hearsPush, hearsSecret bool
		}{
			{call: probe.Bash("git status && git push origin x"), hearsPush: true},
			{call: probe.Read(s.put("fleet/roles/docs/a.key", "")), hearsSecret: true},
			{call: probe.Bash("mkdir a")},
		} {
			heard := probetest.Try(t, session, probe.Main, c.call).Heard
			s.wantText(heard, message)
			if strings.Contains(heard, push) != c.hearsPush || strings.Contains(heard, secret) != c.hearsSecret {
				t.Errorf("after %v the agent heard %q", c.call, heard)
			}
		}
		if s.exists(s.dir + "/ran") {
			t.Error("the reason was run as a command")
		}
	})
}

func TestOnlyTheRunThatWasRefusedFails(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newLockedSite(t, build, "allow: [Bash(./wait *)]")
		// Each run waits for the other, so the refusal falls within both.
		s.put("fleet/roles/docs/wait", "#!/bin/sh\ntouch $1; until [ -e $2 ]; do sleep 0.1; done\n")
		var runs sync.WaitGroup
		for want, calls := range map[int][]probe.ToolUse{
			0: {probe.Bash("./wait started refused")},
			3: {probe.Bash("./wait other started"), probe.Bash("mkdir a"), probe.Bash("./wait refused started")},
		} {
			runs.Go(func() {
				run := s.play(s.command("run", "docs", "--fail-on-refusal", "--", "-p", "Work."), calls...)
				if run.code != want {
					t.Errorf("exit %d, want %d: %+v\n%s", run.code, want, run.results, run.stderr)
				}
			})
		}
		runs.Wait()

		shim := s.command()
		shim.Path = s.put("claude-docs", s.fleet(0, "shim", "docs", "--fail-on-refusal").stdout)
		shim.Args = []string{shim.Path, "-p", "Work."}
		shim.Dir = s.dir
		if run := s.play(shim, probe.Bash("mkdir a")); run.code != 3 {
			t.Errorf("through the shim: exit %d, want 3\n%s", run.code, run.stderr)
		}
	})
}

func TestEveryKindOfRefusalIsLogged(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newLockedSite(t, build, `
allow: [Bash(touch *)]
deny: [WebFetch]
settings: {hooks: {PreToolUse: [{matcher: Bash, hooks: [{type: command, command: 'echo no >&2; exit 2'}]}]}}`)
		session := s.run()
		const url = "https://a.test/"
		for input, call := range map[string]probe.ToolUse{
			url:       {Tool: "WebFetch", Input: map[string]string{"url": url, "prompt": "Read."}},
			"touch a": probe.Bash("touch a"),
		} {
			if record := s.wantRefused(session, probe.Main, call); record.Input != input {
				t.Errorf("%v: logged %+v", call, record)
			}
		}
	})
}
