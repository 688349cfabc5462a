//go:build linux && sandbox

package e2e_test

import (
	"bytes"
	"crypto/rand"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"fleet/internal/test/forge"
	"fleet/internal/test/gitserver"
	"fleet/internal/verify/probe"
	"fleet/internal/verify/probe/probetest"
	"fleet/internal/verify/probe/scripted"
)

// shop is a site with the example fleet, whose manifest has only its addresses replaced, and with the servers at
// those addresses.
type shop struct {
	*site
	token, tokenFile string
	git              *gitserver.Server
	forge            *forge.Server
	// variables are added to the environment of each run.
	variables []string
	// beforeTurn is called for each request to the model, while the run waits for the answer.
	beforeTurn func()
}

const makeShop = `git init -q -b main seed && cd seed
echo '{"scripts": {"test": "sh test.sh"}}' >package.json
echo 'echo the tests passed' >test.sh
git add -A && git commit -qm first
git clone -q --bare . ../served/shop.git`

func newShop(t *testing.T, build probetest.Build) *shop {
	t.Helper()
	s := &shop{site: newSite(t, build, ""), token: "dummy-token-" + rand.Text(), beforeTurn: func() {}}
	s.wrap = probetest.AsOrdinaryUser()
	s.tokenFile = s.put("home/.config/fleet/github.token", s.token+"\n")
	s.put("home/.gitconfig", "[user]\nname = test\nemail = test@example.invalid\n")
	probetest.Shell(t, s.top, makeShop)
	probetest.Shell(t, s.home, "git clone -q --no-local ../served/shop.git task")

	var err error
	s.git, err = gitserver.Start(s.top+"/served", s.token)
	s.must(err)
	t.Cleanup(s.git.Close)
	s.forge = forge.Start(t, s.token, s.top+"/bin")

	s.must(os.RemoveAll(s.top + "/fleet/roles"))
	const pack = "tar cf - manifest.yaml roles/*/CLAUDE.md roles/shared"
	probetest.Shell(t, "../../..", pack+" | tar xf - --no-same-owner -C '"+s.top+"/fleet'")
	addresses := strings.NewReplacer(
		"https://git.example.com/acme", s.git.URL,
		"git.example.com", s.forge.Host(),
	)
	s.put("fleet/manifest.yaml", addresses.Replace(s.read("fleet/manifest.yaml")))
	s.fleet(0, "sync")
	return s
}

// work runs a role in the clone, with a model that makes the calls, and returns their results. It fails the test
// if the token is in a request to the model or in what the run prints.
func (s *shop) work(args []string, calls ...probe.ToolUse) []scripted.Result {
	s.Helper()
	model := probetest.StartModel(s, calls...)
	cmd := s.command(append(args, "--dir", s.home+"/task", "--", "-p", "Work.")...)
	for _, variable := range model.Environment(s.home, s.tmp) {
		if address, found := strings.CutPrefix(variable, "ANTHROPIC_BASE_URL="); found {
			variable = "ANTHROPIC_BASE_URL=" + s.watchRequests(address)
		}
		cmd.Env = append(cmd.Env, variable)
	}
	cmd.Env = append(cmd.Env, "PATH="+s.top+"/bin:"+os.Getenv("PATH"), "GIT_SSL_CAINFO="+s.git.CAFile)
	cmd.Env = append(cmd.Env, s.variables...)
	printed, err := cmd.CombinedOutput()
	results, _ := model.Conversation()
	if err != nil || len(results) != len(calls) {
		s.Fatalf("the run gave %v and the results %+v\n%s", err, results, printed)
	}
	s.wantNoText(string(printed), s.token)
	return results
}

// watchRequests returns the address of a relay to the model, which searches each whole request for the token.
func (s *shop) watchRequests(address string) string {
	s.Helper()
	target, err := url.Parse(address)
	s.must(err)
	model := httputil.NewSingleHostReverseProxy(target)
	relay := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request, err := httputil.DumpRequest(r, true)
		if err == nil && bytes.Contains(request, []byte(s.token)) {
			s.Error("a request to the model holds the token")
		}
		s.beforeTurn()
		model.ServeHTTP(w, r)
	}))
	s.Cleanup(relay.Close)
	return relay.URL
}

// filesWith returns the site's files that hold a text: in the home, the state, the clone and the temporary folder.
func (s *shop) filesWith(text string) (paths []string) {
	s.Helper()
	for _, root := range []string{s.top, s.tmp} {
		s.must(filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() {
				return err
			}
			data, err := os.ReadFile(path)
			if bytes.Contains(data, []byte(text)) {
				paths = append(paths, path)
			}
			return err
		}))
	}
	return paths
}

func (s *shop) refs() string {
	s.Helper()
	refs, err := s.git.Refs(s.Context(), "shop.git")
	s.must(err)
	return refs
}
