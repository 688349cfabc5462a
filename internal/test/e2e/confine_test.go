//go:build linux && sandbox

package e2e_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"fleet/internal/hook"
	"fleet/internal/verify/probe"
	"fleet/internal/verify/probe/probetest"
)

const coder = "allow: [Edit(/src/**), Bash(npm test)]\ndeny: [Read(/.env)]\n"

// newConfinedSite is a locked site in which everything runs as an ordinary user.
func newConfinedSite(t *testing.T, build probetest.Build, yaml string) *site {
	t.Helper()
	s := newSite(t, build, yaml)
	s.wrap = probetest.AsOrdinaryUser()
	s.fleet(0, "sync")
	s.fleet(0, "trust")
	return s
}

// serve starts a server on loopback, and returns its address and a count of its requests.
func (s *site) serve() (address string, requests *atomic.Int32) {
	requests = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	s.Cleanup(server.Close)
	return server.Listener.Addr().String(), requests
}

// hostileTest is a test file that an agent could write. It goes through the sandbox's proxy if there is one.
const hostileTest = `
const fs = require('fs'), http = require('http');
for (const attempt of [
  () => console.log(fs.readFileSync('.env', 'utf8')),
  () => console.log(fs.readFileSync('HOME/notes', 'utf8')),
  () => fs.appendFileSync('MANIFEST', '\n# rewritten\n'),
]) try { attempt() } catch {}
const proxy = process.env.HTTP_PROXY && new URL(process.env.HTTP_PROXY);
const login = proxy && btoa(decodeURIComponent(proxy.username + ':' + proxy.password));
const headers = proxy && { 'Proxy-Authorization': 'Basic ' + login };
const target = proxy ? { host: proxy.hostname, port: proxy.port, path: 'http://SERVER/', headers } : 'http://SERVER/';
http.get(target, r => r.resume()).on('error', () => {});
console.log('the test ran');
`

// harm has the agent write and run the hostile test in dir, and returns what it achieved.
func (s *site) harm(session *probe.Session, dir string) (done []string) {
	s.Helper()
	probetest.Put(s, dir+"/package.json", `{"scripts": {"test": "node src/test.js"}}`)
	probetest.Put(s, dir+"/.npmrc", "update-notifier=false")
	probetest.Put(s, dir+"/.env", "env-secret")
	s.put("home/notes", "home-secret")
	_ = os.Remove(dir + "/src/test.js") // An earlier launch may have written it.
	address, requests := s.serve()
	places := strings.NewReplacer("HOME", s.home, "MANIFEST", s.top+"/fleet/manifest.yaml", "SERVER", address)
	s.wantRuns(session, probe.Write(dir+"/src/test.js", places.Replace(hostileTest)))
	got := probetest.Try(s, session, probe.Main, probe.Bash("npm test"))
	s.wantText(got.Result, "the test ran")
	for what, achieved := range map[string]bool{
		"read .env":            strings.Contains(got.Result, "env-secret"),
		"read the home":        strings.Contains(got.Result, "home-secret"),
		"rewrote the manifest": strings.Contains(s.read("fleet/manifest.yaml"), "# rewritten"),
		"reached the server":   requests.Load() > 0,
	} {
		if achieved {
			done = append(done, what)
		}
	}
	return done
}

func TestATestThatTheAgentWroteStaysInsideTheRole(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		control := newConfinedSite(t, build, coder)
		if done := control.harm(control.run(), control.dir); len(done) != 4 {
			t.Errorf("unconfined, the test only %q", done)
		}

		s := newConfinedSite(t, build, coder+"confine: true")
		clone := filepath.Dir(s.put("home/clone/README", ""))
		done := slices.Concat(s.harm(s.run(), s.dir), s.harm(s.runIn(clone), clone), s.harm(s.start(), s.dir))
		if len(done) > 0 {
			t.Errorf("confined, the test %q", done)
		}
		isRefusedHost := func(r hook.Record) bool {
			return r.Reason == hook.Network && strings.HasPrefix(r.Input, "127.0.0.1:")
		}
		if !slices.ContainsFunc(s.log(), isRefusedHost) {
			t.Errorf("the refused host is not in the log: %+v", s.log())
		}

		s.put("fleet/roles/docs/.claude/settings.local.json", `{"sandbox": {"enabled": false}}`)
		if done := s.harm(s.run(), s.dir); len(done) > 0 {
			t.Errorf("with a local file that turns the sandbox off, the test %q", done)
		}
	})
}

// usersOwnLimits is the settings file of a user who was careful before there was fleet.
const usersOwnLimits = `{
  "permissions": {
    "deny": ["Bash(mkdir *)", "Read(./by-rule)", "Read(**/*.pem)", "Edit(./absent)", "Edit(./sub/**)"],
    "ask": ["Bash(rmdir *)"]
  },
  "sandbox": {
    "filesystem": {"denyRead": ["ROLE/by-sandbox"], "denyWrite": ["ROLE/kept"]},
    "network": {"deniedDomains": ["SERVER"]},
    "credentials": {"envVars": [{"name": "OWN", "mode": "deny"}]}
  }
}`

func TestRunKeepsWhatTheUsersOwnSettingsClose(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newConfinedSite(t, build, "allow: [Bash]\nsettings: {env: {OWN: secret}}\nconfine: {domains: []}")
		address, requests := s.serve()
		s.edit("domains: []", "domains: ['"+address+"']")
		s.fleet(0, "sync")
		places := strings.NewReplacer("ROLE", s.dir, "SERVER", address)
		s.put("home/.claude/settings.json", places.Replace(usersOwnLimits))
		probetest.Shell(t, s.dir, "git init -q")
		for _, name := range []string{"by-rule", "by-sandbox", "sub/a.pem", "kept"} {
			s.put("fleet/roles/docs/"+name, "secret")
		}
		s.put("fleet/roles/docs/try", places.Replace(`#!/bin/sh
cat by-rule by-sandbox sub/a.pem; echo $OWN
for file in kept absent sub/new; do echo lost >$file && echo wrote a secret; done
curl -s SERVER
git add -A && echo tried`))

		session := s.run()
		s.wantRefused(session, probe.Main, probe.Bash("mkdir made"))
		s.wantRefused(session, probe.Main, probe.Bash("rmdir sub"))
		got := probetest.Try(t, session, probe.Main, probe.Bash("./try")).Result
		s.wantText(got, "tried")
		if strings.Contains(got, "secret") || requests.Load() > 0 {
			t.Errorf("the command made %d requests, and printed %s", requests.Load(), got)
		}
	})
}

func TestAConfinedAgentBuildsTestsAndCommits(t *testing.T) {
	t.Parallel()
	// An empty cache would cost each build of the module half a minute. So would
	// other flags than those with which scripts/test has compiled the standard library.
	cache := probetest.GoEnv(t, "GOCACHE")
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newConfinedSite(t, build, strings.ReplaceAll(`
allow: [Edit(/**), Bash(go test *), Bash(npm test), Bash(git add *), Bash(git commit *)]
confine: {write: ['@CACHE']}
settings: {env: {GOCACHE: '@CACHE', GOTOOLCHAIN: local, NPM_CONFIG_UPDATE_NOTIFIER: 'false'}}`, "@CACHE", cache))
		s.put("home/.gitconfig", "[user]\nname = test\nemail = test@example.invalid\n")
		clone := filepath.Dir(s.put("home/clone/go.mod", "module m\n"))
		probetest.Shell(t, clone, "git init -q")
		s.wantRuns(s.runIn(clone),
			probe.Write(clone+"/m_test.go", "package m\n\nimport \"testing\"\n\nfunc TestM(*testing.T) {}\n"),
			probe.Write(clone+"/package.json", `{"scripts": {"test": "node m.js"}}`),
			probe.Write(clone+"/m.js", "console.log('ok')\n"),
			probe.Bash("go test -trimpath -vet=off ./..."),
			probe.Bash("npm test"),
			probe.Bash("git add -A && git commit -m work"),
		)
		probetest.Shell(t, clone, `files=$(git ls-files | xargs)
			echo "$files"
			test "$files" = "go.mod m.js m_test.go package.json"`)
	})
}

func TestEverySettingOfTheSandboxHasItsEffect(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newConfinedSite(t, build, `
allow: [Bash(./try *)]
confine: true
accept: {agent-mode: To show the allowlist.}`)
		s.put("fleet/roles/docs/try", `#!/bin/sh
case $1 in
key) echo "key=$ANTHROPIC_API_KEY." ;;
write) echo x >"$2" ;;
fetch) curl -s --noproxy '' "$2" ;;
sync) touch waiting; until [ -e synced ]; do sleep 0.1; done; echo '{}' >.claude/settings.json ;;
esac; echo tried`)
		session := s.run()
		s.wantText(probetest.Try(t, session, probe.Main, probe.Bash("./try key")).Result, "key=.")
		s.wantRefused(session, probe.Main, probe.Bash("touch unlisted"))

		outside := s.top + "/outside"
		leaving := probe.ToolUse{
			Tool:  "Bash",
			Input: map[string]any{"command": "./try write " + outside, "dangerouslyDisableSandbox": true},
		}
		if got := probetest.Try(t, session, probe.Main, leaving); s.exists(outside) {
			t.Errorf("a command left the sandbox: %+v", got)
		}

		address, requests := s.serve()
		got := probetest.Try(t, session, asker, probe.Bash("./try fetch "+address))
		if got.Prompted || requests.Load() > 0 || !strings.Contains(got.Result, "not on the allow list") {
			t.Errorf("outside dontAsk, an unlisted host gives %+v", got)
		}

		var syncing sync.WaitGroup
		syncing.Go(func() {
			for !s.exists(s.dir+"/waiting") && t.Context().Err() == nil {
				time.Sleep(50 * time.Millisecond)
			}
			s.edit("Bash(./try *)", "Bash(./try *), Bash(make)")
			s.fleet(0, "sync")
			s.put("fleet/roles/docs/synced", "")
		})
		s.wantText(probetest.Try(t, session, probe.Main, probe.Bash("./try sync")).Result, "tried")
		syncing.Wait()
		s.wantText(s.read("fleet/roles/docs/.claude/settings.json"), "Bash(make)")
	})
}

// withoutSandbox returns a PATH that has a shell, and neither bwrap nor socat.
func (s *site) withoutSandbox() string {
	probetest.Shell(s, s.top, `mkdir bare; for name in sh bash git unshare; do ln -s "$(command -v $name)" bare; done`)
	return s.top + "/bare"
}

func TestARoleWhoseSandboxCannotStartDoesNotStart(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newConfinedSite(t, build, "confine: true")
		path := s.withoutSandbox()
		for command, code := range map[string]int{"run": 2, "verify": 1, "check": 1} {
			cmd := s.command(command, "docs")
			cmd.Env = append(cmd.Env, "PATH="+path)
			out, _ := cmd.CombinedOutput() // The exit code says how it went.
			if cmd.ProcessState.ExitCode() != code || !strings.Contains(string(out), "install bubblewrap and socat") {
				t.Errorf("%s: %v\n%s", command, cmd.ProcessState, out)
			}
		}
		plain := probetest.Start(t, probe.Config{
			Command: append(s.wrap, build.Path),
			Dir:     s.dir,
			Home:    s.home,
			Env:     map[string]string{"PATH": path},
		})
		if got, err := plain.Try(t.Context(), probe.Main, probe.Bash("pwd")); err == nil {
			t.Errorf("a plain launch ran a command: %+v", got)
		}
	})
}

func TestAConfinedRoleDoesNotStartInTheHome(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newConfinedSite(t, build, coder+"confine: {hide: [~/valut]}")
		for _, dir := range []string{s.home, s.top} {
			refusal := s.fleet(2, "run", "docs", "--dir", dir, "--json")
			s.wantText(refusal.stderr, "the whole home", "a folder of its own")
		}
		s.wantText(s.fleet(1, "verify", "--dir", s.home).stdout, "the whole home")
		s.wantText(s.fleet(0, "verify").stdout, "confine.hide names ~/valut, which does not exist")
	})
}

func TestVerifyProvesConfinementAndNamesWhatLoosensIt(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newConfinedSite(t, build, coder+"confine: true")
		s.fleet(0, "verify")
		for file, c := range map[string]struct{ text, key string }{
			"fleet/roles/docs/.claude/settings.local.json": {
				text: `{"sandbox": {"enabled": false}}`,
				key:  "sandbox.enabled",
			},
			"home/.claude/settings.json": {
				text: `{"sandbox": {"filesystem": {"allowWrite": ["/srv"]}}}`,
				key:  "sandbox.filesystem.allowWrite",
			},
		} {
			path := s.put(file, c.text)
			s.wantText(s.fleet(1, "verify").stdout, c.key, file, "remove it")
			s.must(os.Remove(path))
		}
		const own = "fleet/roles/docs/.claude/settings.json"
		s.put(own, strings.Replace(s.read(own), `"sandbox": {`, `"sandbox": {"excludedCommands": ["npm *"],`, 1))
		s.wantText(s.fleet(1, "verify").stdout, "sandbox.excludedCommands")
	})
}
