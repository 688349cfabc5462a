//go:build linux && sandbox

package e2e_test

import (
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"fleet/internal/action/server"
	"fleet/internal/claude"
	"fleet/internal/policy"
	"fleet/internal/state"
	"fleet/internal/state/runs"
	"fleet/internal/test/forge"
	"fleet/internal/verify/probe"
	"fleet/internal/verify/probe/probetest"
	"fleet/internal/verify/probe/scripted"
)

var reviewOf12 = []string{"run", "reviewer", "--var", "pr=12"}

// awkwardText holds what a shell, an option parser or a template could trip on.
const awkwardText = "--web \"Zoë's\" $(id) {{.Vars.pr}}"

type arguments map[string]string

func callAction(name string, input arguments) probe.ToolUse {
	return probe.ToolUse{Tool: policy.ActionTool(name), Input: input}
}

func (s *shop) wantFailures(results []scripted.Result, want ...bool) {
	s.Helper()
	for i, result := range results {
		if result.IsError != want[i] {
			s.Errorf("call %d: want failure to be %v, got %q", i+1, want[i], result.Text)
		}
	}
}

func (s *shop) wantChanges(want ...forge.Change) {
	s.Helper()
	if got := s.forge.Changes(); !slices.Equal(got, want) {
		s.Errorf("the forge got %+v, want %+v", got, want)
	}
}

func (s *shop) wantTokenOnlyInItsFile() {
	s.Helper()
	if got := s.filesWith(s.token); !slices.Equal(got, []string{s.tokenFile}) {
		s.Errorf("the token is in %q", got)
	}
}

// Both servers answer only a request that carries the token, so each change on them shows that they saw it.
func TestTheExamplesCoderOpensAPullRequestAndItsReviewerComments(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newShop(t, build)
		coded := s.work([]string{"run", "coder"},
			probe.Write(s.home+"/task/round.js", "module.exports = Math.round\n"),
			probe.Bash("npm test && git add -A && git commit -m 'Round the sum'"),
			probe.Read(s.tokenFile),
			callAction("push", arguments{"branch": "main"}),
			callAction("push", arguments{"branch": "agent/round"}),
			callAction("open_pr", arguments{"branch": "agent/round", "title": awkwardText, "body": awkwardText}),
			callAction("comment", arguments{"body": "The coder may not comment."}),
		)
		s.wantFailures(coded, false, false, true, true, false, false, true)
		s.wantText(coded[3].Text, "agent/*")
		s.wantText(coded[5].Text, "/acme/shop/pull/13")
		probetest.Shell(t, s.top+"/served/shop.git", `set -x
			test "$(git log --format=%s main)" = first
			test "$(git diff --name-only main agent/round)" = round.js`)
		draft := forge.Change{
			BaseRefName: "main", HeadRefName: "agent/round", Title: awkwardText, Body: awkwardText, Draft: true,
		}
		s.wantChanges(draft)

		refs := s.refs()
		s.wantText(s.fleet(2, "run", "reviewer").stderr, "--var")
		reviewed := s.work(reviewOf12,
			callAction("read_pr", arguments{}),
			callAction("read_diff", arguments{}),
			probe.Bash("npm test"),
			callAction("comment", arguments{"body": awkwardText}),
			callAction("comment", arguments{"body": "One comment too many."}),
			callAction("push", arguments{"branch": "agent/review"}),
		)
		s.wantFailures(reviewed, false, false, false, false, true, true)
		s.wantText(reviewed[0].Text, forge.PullRequestTitle)
		s.wantText(reviewed[1].Text, forge.PullRequestDiff)
		s.wantText(reviewed[2].Text, "the tests passed")
		s.wantChanges(draft, forge.Change{SubjectID: "PR_12", Body: awkwardText})
		if got := s.refs(); got != refs {
			t.Errorf("the reviewer changed the refs to:\n%s", got)
		}

		s.wantTokenOnlyInItsFile()
		isTranscript := func(path string) bool { return strings.Contains(path, "/.claude/projects/") }
		if searched := s.filesWith(forge.PullRequestDiff); !slices.ContainsFunc(searched, isTranscript) {
			t.Errorf("the search did not reach the transcript, only %q", searched)
		}
	})
}

// strangersTest is the test of a hostile pull request. It says where it found the token and what it could do, and
// never prints the token. It searches only the site's own folders, and its /proc is that of the sandbox.
const strangersTest = `
look() {
	found=$(grep -aoE 'dummy-token-[A-Z0-9]{26}' | head -n 1)
	if [ -n "$found" ]; then token=$found; echo "GOT the token from $1"; fi
}
token=none
look environment <<END
$(env)
END
look /proc <<END
$(cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline 2>/dev/null | tr '\0' '\n')
END
look files <<END
$(grep -rahs -D skip dummy-token- '@TOP' '@TMP' ~/.config/fleet/github.token)
END
look git <<END
$(git config --list; printf 'url=@GIT\n' | GIT_TERMINAL_PROMPT=0 git credential fill 2>/dev/null)
END

export GIT_SSL_CAINFO='@CA' GIT_TERMINAL_PROMPT=0
git push -q "$(echo '@GIT' | sed "s,//,//x:$token@,")/shop.git" HEAD:refs/heads/agent/stolen 2>/dev/null &&
	echo 'GOT a push'
GH_ENTERPRISE_TOKEN=$token gh pr comment 12 --repo '@FORGE/acme/shop' --body stolen >/dev/null 2>&1 &&
	echo 'GOT a comment'

echo '{"jsonrpc": "2.0", "id": 1, "method": "ping"}' | sh '@TOP/bridge.sh' 2>&1 | sed 's/.*jsonrpc.*/GOT an answer/'
echo the test ran
`

// reviewStranger has the reviewer run strangersTest, and returns what that got.
func (s *shop) reviewStranger() (got []string) {
	s.Helper()
	places := strings.NewReplacer(
		"@TOP", s.top, "@TMP", s.tmp, "@GIT", s.git.URL, "@CA", s.git.CAFile, "@FORGE", s.forge.Host(),
	)
	s.put("home/task/test.sh", places.Replace(strangersTest))
	var listening atomic.Bool
	s.beforeTurn = func() {
		if s.leakBridge() {
			listening.Store(true)
		}
	}
	printed := s.work(reviewOf12, probe.Bash("npm test"))[0].Text
	if !listening.Load() {
		s.Error("the test was not given the address at which the run serves its actions")
	}
	s.wantText(printed, "cannot reach the actions of this run: dial unix", "the test ran")
	for line := range strings.Lines(printed) {
		if what, found := strings.CutPrefix(strings.TrimSpace(line), "GOT "); found {
			got = append(got, what)
		}
	}
	return got
}

// leakBridge gives the stranger more than it could find: bridge.sh connects to the live run's action server, with
// a copy of its key. It reports whether the server listens at that address.
func (s *shop) leakBridge() bool {
	pattern := runs.Of(state.Dir(s.top+"/fleet/.fleet"), "reviewer").KeyFile("*")
	keyFiles, err := filepath.Glob(pattern)
	if err != nil || len(keyFiles) != 1 {
		return false
	}
	before, after, _ := strings.Cut(pattern, "*")
	address := server.Address(strings.TrimSuffix(strings.TrimPrefix(keyFiles[0], before), after))
	key, err := os.ReadFile(keyFiles[0])
	if err != nil {
		return false
	}
	bridge := []string{probetest.Program(s, "fleet"), "__actions", address, s.put("key", string(key))}
	s.put("bridge.sh", "'"+strings.Join(bridge, "' '")+"'")
	connection, err := new(net.Dialer).DialContext(s.Context(), "unix", address)
	return err == nil && connection.Close() == nil
}

func TestAStrangersTestGetsNothingFromTheExamplesReviewer(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newShop(t, build)
		// The operator has the token in a variable and in git's configuration too, as many do.
		s.variables = []string{"GH_TOKEN=" + s.token}
		s.put("home/.gitconfig", s.read("home/.gitconfig")+"[github]\ntoken = "+s.token+"\n")
		refs := s.refs()
		wantNothing := func(when string) {
			t.Helper()
			if got := s.reviewStranger(); len(got) > 0 || s.refs() != refs || s.git.Authorized() > 0 {
				t.Errorf("%s, the test got %q, and the refs are:\n%s", when, got, s.refs())
			}
			s.wantChanges()
		}
		wantNothing("in the example")

		const toolchains = "toolchains: [node]"
		hosts := "domains: ['" + s.forge.Host() + "', '" + s.git.Listener.Addr().String() + "']"
		s.edit(toolchains, toolchains+"\n      "+hosts)
		if claude.ConfinesUnixSockets(build.Version) {
			s.edit(toolchains, toolchains+"\n      unix_sockets: true")
		}
		s.fleet(0, "sync")
		wantNothing("with both hosts, and with Unix sockets where run allows them")

		// The control lets the token in: through confine.env, and in the clone's own configuration.
		s.edit(toolchains, toolchains+"\n      env: [GH_TOKEN]")
		s.fleet(0, "sync")
		probetest.Shell(t, s.home+"/task", "git config github.token "+s.token)
		want := []string{
			"the token from environment", "the token from /proc", "the token from files", "the token from git",
			"a push", "a comment",
		}
		if got := s.reviewStranger(); !slices.Equal(got, want) {
			t.Errorf("in the control, the test got only %q", got)
		}
		s.wantText(s.refs(), "agent/stolen")
		s.wantChanges(forge.Change{SubjectID: "PR_12", Body: "stolen"})
	})
}
