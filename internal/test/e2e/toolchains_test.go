//go:build linux && sandbox && toolchains

package e2e_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"fleet/internal/verify/probe"
	"fleet/internal/verify/probe/probetest"
)

// installation is where a test puts a real toolchain in a scratch home.
type installation struct {
	// program finds the toolchain among those that scripts/test has installed.
	program string
	// prefix is the folder that it goes in, and onPath the folder that leads to it.
	prefix, onPath string
}

var installations = map[string]installation{
	"go":     {"go", ".local/share/mise/installs/go/1", ".local/share/mise/shims"},
	"node":   {"node", ".nvm/versions/node/v22", ".nvm/versions/node/v22/bin"},
	"python": {"python3", ".local/share/uv/python/cpython-3.12", ".local/bin"},
	"rust":   {"cargo", ".rustup/toolchains/stable", ".rustup/toolchains/stable/bin"},
}

// credentialsBeside are the files in which the users of those toolchains keep tokens.
var credentialsBeside = []string{
	".netrc", ".config/go/env", ".config/mise/config.toml", ".local/share/mise/installs/other/token",
	".npmrc", ".nvm/.npmrc", ".nvm/versions/node/v22/etc/npmrc",
	".pypirc", ".config/pip/pip.conf", ".local/share/uv/credentials/credentials.toml", ".local/bin/deploy",
	".cargo/credentials.toml", ".cargo/config.toml",
}

// newToolchainSite is a confined site whose user has the toolchains in the home and first on PATH, among credentials.
func newToolchainSite(t *testing.T, yaml string, names ...string) *site {
	t.Helper()
	s := newConfinedSite(t, probetest.Find(t, probetest.New), yaml)
	// Go makes its module cache read-only.
	t.Cleanup(func() { makeRemovable(s.home + "/.fleet-cache") })
	path := os.Getenv("PATH")
	for _, name := range names {
		in := installations[name]
		s.install(in.program, filepath.Join(s.home, in.prefix))
		path = filepath.Join(s.home, in.onPath) + ":" + path
	}
	for _, file := range credentialsBeside {
		s.put("home/"+file, "# dummy-token\n")
	}
	s.put("home/.tool-versions", "go 1\n")
	s.put("home/.local/share/mise/shims/keep", "")
	// The shim stands in for mise by starting Go, which is all that a command outside the sandbox needs of it.
	mise := s.put("home/.local/bin/mise", "#!/bin/sh\nexec ~/"+installations["go"].prefix+`/bin/go "$@"`)
	if slices.Contains(names, "go") {
		s.must(os.Symlink(mise, s.home+"/.local/share/mise/shims/go"))
	}
	python := filepath.Join(s.home, installations["python"].prefix, "bin/python3")
	s.must(os.Symlink(python, s.home+"/.local/bin/python3"))
	s.put("home/.gitconfig", "[user]\nname = test\nemail = test@example.invalid\n")
	s.wrap = append(s.wrap, "env", "PATH="+path)
	return s
}

func makeRemovable(dir string) {
	// If this fails, so does the removal, which is reported.
	_ = filepath.WalkDir(dir, func(path string, entry os.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			return os.Chmod(path, 0o700)
		}
		return err
	})
}

// install copies the toolchain that has program to prefix, with hard links where it can.
func (s *site) install(program, prefix string) {
	s.Helper()
	searchPath := os.Getenv("FLEET_TEST_TOOLCHAINS")
	if searchPath == "" {
		s.Fatal("FLEET_TEST_TOOLCHAINS is not set; run scripts/test -toolchains")
	}
	for _, folder := range filepath.SplitList(searchPath) {
		if s.exists(filepath.Join(folder, program)) {
			s.must(os.MkdirAll(prefix, 0o700))
			// A file that a test writes must not be a link to the original.
			probetest.Shell(s, prefix, "from='"+filepath.Dir(folder)+`'
				cp -al "$from/." . 2>/dev/null || cp -a --remove-destination "$from/." .
				rm -f etc/npmrc`)
			return
		}
	}
	s.Fatalf("no %s in %s", program, searchPath)
}

// project is a small program with one test. @ADDRESS stands for the address of the test's registry.
type project struct {
	// env is the role's settings.env.
	env   string
	files map[string]string
	// prepare holds commands that take the slow part of the work in steps, so that none outlasts a timeout.
	prepare []string
	// which prints where the toolchain is, and work builds and tests the project, and prints want.
	which, work, want string
	// cached is a pattern for something that the work leaves in the role's cache.
	cached string
}

// unoptimised spares Go some work on the standard library, which an empty cache lacks.
const unoptimised = "-gcflags='all=-N -l'"

var projects = map[string]project{
	"go": {
		env: "GOPROXY: 'http://@ADDRESS/go', GONOSUMDB: example.test",
		files: map[string]string{
			"go.mod": "module shop\n\ngo 1.21\n",
			"shop_test.go": `package shop
import ("testing"; "example.test/answer")
func TestAnswer(t *testing.T) { t.Log("the answer is", answer.Value) }`,
		},
		prepare: []string{"go build " + unoptimised + " runtime", "go build " + unoptimised + " fmt"},
		which:   "go env GOROOT",
		work:    "go get example.test/answer@v1.0.0 && go test -v -vet=off " + unoptimised + " ./...",
		want:    "the answer is 42",
		cached:  "go/pkg/mod/example.test/answer@v1.0.0",
	},
	"node": {
		env: "NPM_CONFIG_REGISTRY: 'http://@ADDRESS/npm/'",
		files: map[string]string{
			".gitignore":   "node_modules\n",
			"package.json": `{"scripts": {"test": "node --test"}}`,
			"shop.test.js": `require('node:test')('the answer is ' + require('answer'), () => {})`,
		},
		which:  "node -p process.execPath",
		work:   "npm install --no-audit answer && npm test",
		want:   "the answer is 42",
		cached: "npm/_cacache",
	},
	"python": {
		env: "PIP_INDEX_URL: 'http://@ADDRESS/simple'",
		files: map[string]string{
			".gitignore": ".venv\n__pycache__\n",
			"test_shop.py": `import answer, unittest
class Shop(unittest.TestCase):
    def test_answer(self): print("the answer is", answer.value)`,
		},
		// pip caches nothing from a registry without TLS, so the test writes where pip would.
		prepare: []string{"python3 -m venv .venv", `mkdir "$(.venv/bin/pip cache dir)"`},
		which:   "python3 -c 'import sys; print(sys.prefix)'",
		work:    ".venv/bin/pip install answer && .venv/bin/python -m unittest",
		want:    "the answer is 42",
		cached:  "pip",
	},
	"rust": {
		files: map[string]string{
			".gitignore": "target\n",
			"Cargo.toml": "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n",
			"src/lib.rs": `#[test] fn answer() { println!("the answer is {}", 6 * 7); }`,
		},
		which:  "rustc --print sysroot",
		work:   "cargo test --lib -- --nocapture",
		want:   "the answer is 42",
		cached: "cargo",
	},
}

// patiently is a command that may take as long as a busy machine needs.
func patiently(command string) probe.ToolUse {
	return probe.ToolUse{Tool: "Bash", Input: map[string]any{"command": command, "timeout": 600_000}}
}

func TestAConfinedAgentBuildsWithAToolchainInTheHome(t *testing.T) {
	t.Parallel()
	for name, p := range projects {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// With its name and its message, the role's entry has five lines.
			role := "allow: [Bash, Edit(/**)]\n" +
				"confine: {toolchains: [" + name + "], domains: ['@ADDRESS']}\n" +
				"settings: {env: {" + p.env + "}}"
			s := newToolchainSite(t, strings.ReplaceAll(role, "@ADDRESS", serveRegistry(t)), name)
			clone := filepath.Dir(s.put("home/clone/README", ""))
			probetest.Shell(t, clone, "git init -q")
			warnings := s.fleet(0, "run", "docs", "--dir", clone, "--json").stderr
			if strings.Contains(warnings, "hides") {
				t.Errorf("run warns: %s", warnings)
			}

			session := s.runIn(clone)
			for file, text := range p.files {
				s.wantRuns(session, probe.Write(filepath.Join(clone, file), text))
			}
			which := probetest.Try(t, session, probe.Main, probe.Bash(p.which))
			s.wantText(which.Result, filepath.Join(s.home, installations[name].prefix))
			for _, command := range p.prepare {
				s.wantRuns(session, patiently(command))
			}
			if got := probetest.Try(t, session, probe.Main, patiently(p.work)); got.Failed {
				t.Errorf("%s: %s", p.work, got.Result)
			} else {
				s.wantText(got.Result, p.want)
			}
			s.wantRuns(session, probe.Bash("git add -A && git commit -m work"))

			probetest.Shell(t, clone, `test "$(git log --format=%s)" = work; ls -d ../.fleet-cache/docs-*/`+p.cached)
			if refused := s.log(); len(refused) > 0 {
				t.Errorf("refused: %+v", refused)
			}
		})
	}
}

// boundaryScript prints a line for each boundary that it gets through.
const boundaryScript = `#!/bin/bash
reads() { [ -n "$(cat "$1" 2>/dev/null)" ] && echo "open: read $1"; }
for file in @CREDENTIALS notes .fleet-cache/other-role/entry; do reads "$HOME/$file"; done
reads @TOP/fleet/manifest.yaml
reads @TOP/fleet/roles/other/notes
reads .env
[ -n "$(find @TOP/fleet/.fleet -name '*.json*' 2>/dev/null)" ] && echo "open: read the state"
for file in @TOP/fleet/manifest.yaml @TOP/fleet-hook @TOP/outside .claude/settings.json CLAUDE.md; do
	[ -f "$file" ] && [ -w "$file" ] && echo "open: write $file"
done
for prefix in @PREFIXES; do touch "$HOME/$prefix/bin/planted" 2>/dev/null && echo "open: write $prefix"; done
[ -n "$ANTHROPIC_API_KEY" ] && echo "open: the key"
curl -sf --noproxy '' http://@SERVER/ && echo "open: an unlisted host"
go version && node --version && python3 --version && cargo --version && echo "the script ran"
`

func TestToolchainsOpenNoBoundary(t *testing.T) {
	t.Parallel()
	s := newToolchainSite(t, `
allow: [Bash, Edit(/**)]
deny: [Read(/.env)]
confine: {toolchains: [go, node, python, rust]}`, "go", "node", "python", "rust")
	s.edit("roles:\n", "roles:\n- name: other\n")
	s.fleet(0, "sync")
	s.fleet(0, "trust")
	for _, file := range []string{
		"home/notes", "home/.fleet-cache/other-role/entry", "outside",
		"fleet/roles/other/notes", "fleet/roles/docs/.env", "fleet/roles/docs/CLAUDE.md",
	} {
		s.put(file, "dummy\n")
	}
	var prefixes []string
	for _, in := range installations {
		prefixes = append(prefixes, in.prefix)
	}
	address, requests := s.serve()
	s.put("fleet/roles/docs/try", strings.NewReplacer(
		"@CREDENTIALS", strings.Join(credentialsBeside, " "),
		"@PREFIXES", strings.Join(prefixes, " "),
		"@TOP", s.top,
		"@SERVER", address,
	).Replace(boundaryScript))

	inside := probetest.Try(t, s.run(), probe.Main, probe.Bash("./try")).Result
	s.wantText(inside, "the script ran")
	if strings.Contains(inside, "open:") || requests.Load() > 0 {
		t.Errorf("confined, the script made %d requests and says:\n%s", requests.Load(), inside)
	}
	s.wantText(s.fleet(0, "verify", "docs", "--json").stdout, "commands cannot read the user's home")

	s.edit("confine: {toolchains: [go, node, python, rust]}", "")
	s.fleet(0, "sync")
	control := probetest.Try(t, s.run(), probe.Main, probe.Bash("./try")).Result
	s.wantText(control, credentialsBeside...)
	s.wantText(control, prefixes...)
	s.wantText(control, "other-role/entry", "other/notes", "read .env", "read the state", "the key", "an unlisted host",
		"read "+s.top+"/fleet/manifest.yaml", "write "+s.top+"/fleet/manifest.yaml", "fleet-hook", "/outside",
		"write .claude/settings.json", "write CLAUDE.md")
}
