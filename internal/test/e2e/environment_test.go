//go:build linux && sandbox

package e2e_test

import (
	"crypto/rand"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"fleet/internal/verify/probe"
	"fleet/internal/verify/probe/probetest"
)

// startWith starts the role in dir with more variables, through fleet run or else as a plain start.
func (s *site) startWith(throughFleet bool, dir string, variables map[string]string) *probe.Session {
	s.Helper()
	env := s.env()
	maps.Copy(env, variables)
	command := []string{s.build.Path}
	if throughFleet {
		command = []string{probetest.Program(s, "fleet"), "run", "docs", "--dir", dir, "--"}
	}
	return probetest.Start(s, probe.Config{
		Command:       slices.Concat(s.wrap, command),
		Dir:           dir,
		Home:          s.home,
		Env:           env,
		PromptTimeout: probetest.PromptTimeout,
	})
}

// scriptOutput has the agent run a script, and returns what it printed.
func (s *site) scriptOutput(session *probe.Session, script string) string {
	s.Helper()
	path := s.put("script.sh", script)
	return probetest.Try(s, session, probe.Main, probe.Bash("sh "+path)).Result
}

func (s *site) wantNoText(got string, parts ...string) {
	s.Helper()
	for _, part := range parts {
		if strings.Contains(got, part) {
			s.Errorf("%q is in:\n%s", part, got)
		}
	}
}

func TestConfinedCommandsGetOnlyTheVariablesThatTheRoleNames(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newConfinedSite(t, build, "allow: [Bash]\nsettings: {env: {OWN: set}}\n"+
			"confine: {env: ['SHOP_*', NPM_TOKEN, 'ANTHROPIC_API_*'], hide_env: [SHOP_ADMIN]}")
		s.put("home/.bashrc", "export FROM_PROFILE=leaked\n")
		caller := map[string]string{
			"GH_TOKEN": "leaked", "DATABASE_URL": "leaked", "AZURE_PASSWORD": "leaked", "SHOP_ADMIN": "leaked",
			"SHOP_URL": "kept", "NPM_TOKEN": "kept", "OWN": "overridden", "LANG": "C.UTF-8",
		}
		kept := []string{"SHOP_URL=kept", "NPM_TOKEN=kept", "OWN=set", "LANG=C.UTF-8"}
		plain := s.scriptOutput(s.startWith(false, s.dir, caller), "env | grep -v FROM_PROFILE")
		s.wantText(plain, kept...)
		s.wantNoText(plain, "leaked", "ANTHROPIC_API_KEY")

		for range 50 {
			caller["V"+rand.Text()] = "leaked"
		}
		caller["odd.name"] = "leaked"
		caller["GOPROXY"] = "https://me:leaked@proxy.test"
		caller["GOOGLE_APPLICATION_CREDENTIALS"] = s.put("keys/google.json", "leaked")
		caller["DEPLOY_KEY_FILE"] = s.put("keys/deploy", "leaked")
		caller["DOCKER_CONFIG"] = filepath.Dir(s.put("keys/docker/config.json", "leaked"))
		s.put("keys/public", "readable")
		got := s.scriptOutput(s.startWith(true, s.dir, caller), `env; tr '\0' '\n' </proc/$PPID/environ | grep leaked
			go version; node -p '"node " + 6 * 7'; git --version; cd `+s.top+`/keys; cat * docker/*; true`)
		s.wantText(got, kept...)
		s.wantText(got, "go version go", "node 42", "git version", "readable")
		s.wantNoText(got, "leaked", "ANTHROPIC_API_KEY")
	})
}

const gitConfigWithTokens = `[user]
	name = Zoë "Z" Tester
	email = test@example.invalid
[github]
	token = leaked
[http "https://git.test/"]
	extraHeader = Authorization: Basic leaked
[url "https://me:leaked@git.test/"]
	insteadOf = https://git.test/
`

const commitScript = `mkdir -p docs skel app/.vscode
for file in .envrc docs/CLAUDE.md skel/.bashrc app/.vscode/launch.json; do echo new >$file; done
git add -A && git commit -qm work && git log --format='by %an <%ae>' && echo files: $(git ls-files) end
git config --list; cat ~/.gitconfig "$GIT_CONFIG_GLOBAL"; env`

func TestAConfinedCommitFollowsTheUsersGitConfigurationWithoutItsTokens(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newConfinedSite(t, build, "allow: [Bash]\nconfine: true")
		s.put("home/.gitconfig", gitConfigWithTokens)
		s.put("home/.config/git/ignore", ".envrc")
		const author = "by Zoë Z Tester <test@example.invalid>"

		clone := filepath.Dir(s.put("home/clone/AGENTS.md", "Not yet committed."))
		probetest.Shell(t, clone, "git init -q")
		got := s.scriptOutput(s.startWith(true, clone, map[string]string{
			"GIT_CONFIG_COUNT":               "2",
			"GIT_CONFIG_KEY_0":               "http.extraHeader",
			"GIT_CONFIG_VALUE_0":             "Authorization: Bearer leaked",
			"GIT_CONFIG_KEY_1":               "launcher.setting",
			"GIT_CONFIG_VALUE_1":             "kept",
			"GOOGLE_APPLICATION_CREDENTIALS": s.put("home/clone/key.json", "leaked"),
		}), commitScript)
		s.wantText(got, author, "launcher.setting=kept",
			"files: AGENTS.md app/.vscode/launch.json docs/CLAUDE.md skel/.bashrc end")
		s.wantNoText(got, "leaked")

		probetest.Shell(t, s.dir, "git init -q")
		s.fleet(0, "sync")
		got = s.scriptOutput(s.startWith(false, s.dir, nil), commitScript)
		s.wantText(got, author, "files: app/.vscode/launch.json docs/CLAUDE.md skel/.bashrc end")
		s.wantNoText(got, "leaked")
	})
}
