package confine

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"fleet/internal/policy"
	"fleet/internal/rule"
	"fleet/internal/system/realpath"
)

// layout is a home with a toolchain in it. Paths start at the home, and the launch folder is "clone".
type layout struct {
	toolchain string
	// path is PATH, and files lists files, compiled programs ("NAME*") and symlinks ("NAME>TARGET").
	path, files string
	hide        string
	// texts holds the files whose content matters, and env the caller's other variables.
	texts map[string]string
	env   Environment
	// shown and hidden list what commands must and must not see. stillHidden is the program to report.
	shown, hidden, stillHidden string
	// started lists the programs that commands must find first on a PATH that fleet has changed.
	started string
}

var layouts = map[string]layout{
	"go in an sdk folder": {
		toolchain: "go", path: "sdk/go/bin:go/bin",
		files:  "sdk/go/bin/go* sdk/go/pkg/tool/compile sdk/go/src/fmt go/bin/staticcheck* go/pkg/mod/private",
		shown:  "sdk/go/bin/go sdk/go/src/fmt sdk/go/pkg/tool/compile go/bin/staticcheck",
		hidden: "go/pkg/mod/private",
	},
	"nvm": {
		toolchain: "node", path: ".nvm/v22/bin",
		files: ".nvm/v22/bin/node* .nvm/v22/lib/node_modules/npm/cli " +
			".nvm/v22/bin/npm>.nvm/v22/lib/node_modules/npm/cli .nvm/v22/etc/npmrc",
		shown:  ".nvm/v22/bin/npm .nvm/v22/lib/node_modules/npm/cli",
		hidden: ".nvm/v22/etc/npmrc .nvm/.npmrc .npmrc",
	},
	"a link to the current version": {
		toolchain: "node", path: "current/bin",
		files: "v22/bin/node* v22/include/node/node.h current>v22",
		shown: "v22/bin/node",
	},
	"node unpacked in .local": {
		toolchain: "node", path: ".local/bin",
		files:  ".local/bin/node* .local/bin/deploy .local/lib/node_modules/npm/cli .local/lib/other",
		shown:  ".local/bin/node .local/lib/node_modules/npm/cli",
		hidden: ".local/bin/deploy .local/lib/other",
	},
	"pyenv": {
		toolchain: "python", path: ".pyenv/shims",
		files:  ".pyenv/shims/python3 .pyenv/libexec/pyenv .pyenv/versions/3/bin/python3* .pyenv/versions/3/pip.conf",
		shown:  ".pyenv/shims/python3 .pyenv/libexec/pyenv .pyenv/versions/3/bin/python3",
		hidden: ".pyenv/versions/3/pip.conf .pypirc",
	},
	"uv": {
		toolchain: "python", path: ".local/bin",
		files:  ".local/bin/uv* .local/share/uv/python/3/bin/python3* .local/share/uv/credentials/token",
		shown:  ".local/bin/uv .local/share/uv/python/3/bin/python3",
		hidden: ".local/share/uv/credentials/token .local/bin/deploy",
	},
	"rustup": {
		toolchain: "rust", path: ".cargo/bin",
		files: ".cargo/bin/rustup* .cargo/bin/cargo>.cargo/bin/rustup .cargo/credentials.toml " +
			".rustup/settings.toml .rustup/toolchains/stable/bin/cargo*",
		shown:  ".cargo/bin/cargo .rustup/settings.toml .rustup/toolchains/stable/bin/cargo",
		hidden: ".cargo/credentials.toml .cargo/config.toml",
	},
	"another toolchain": {
		toolchain: "go", path: ".cargo/bin", files: ".cargo/bin/cargo*",
		stillHidden: ".cargo/bin/cargo",
	},
	"a wrapper of the user's own": {
		toolchain: "node", path: "bin", files: "bin/npm",
		stillHidden: "bin/npm",
	},
	"an installation that the role hides": {
		toolchain: "node", path: "v22/bin", hide: "~/v22", files: "v22/bin/node* v22/include/node/node.h",
		stillHidden: "v22/bin/node",
	},
	"a link that a command planted": {
		toolchain: "python", path: "clone/.venv/bin",
		files:       "private/bin/python3* private/lib/python3/secret clone/.venv>private",
		hidden:      "private/lib/python3/secret",
		stillHidden: "clone/.venv/bin/python3",
	},
	"a part that links elsewhere": {
		toolchain: "node", path: "v22/bin", files: "v22/bin/node* v22/include/node/node.h .ssh/key v22/lib>.ssh",
		hidden: ".ssh/key v22/lib/key",
	},
}

func (l layout) build(t *testing.T) (home string) {
	t.Helper()
	home = realpath.Of(t.TempDir())
	for entry := range strings.FieldsSeq(l.files) {
		name, target, isLink := strings.Cut(entry, ">")
		name, compiled := strings.CutSuffix(name, "*")
		path := filepath.Join(home, name)
		err := os.MkdirAll(filepath.Dir(path), 0o700)
		switch {
		case err != nil:
		case isLink:
			err = os.Symlink(filepath.Join(home, target), path)
		case compiled:
			err = os.WriteFile(path, []byte(executableHeaders[0]), 0o700)
		default:
			err = os.WriteFile(path, []byte("#!/bin/sh\n"), 0o700)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	for name, text := range l.texts {
		path := filepath.Join(home, name)
		err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o700))
		if err != nil {
			t.Fatal(err)
		}
	}
	return home
}

// open returns the sandbox of the role whose folder is roleDir.
func (l layout) open(home, roleDir string) (Filesystem, Tools) {
	items := []policy.ConfineItem{{Key: policy.ConfineToolchains, Value: l.toolchain}}
	if l.hide != "" {
		items = append(items, policy.ConfineItem{Key: policy.ConfineHide, Value: l.hide})
	}
	p := policy.Policy{Allow: rule.ParseAll("Bash"), Confine: &policy.Confinement{Items: items}}
	site := Site{Dir: roleDir, Manifest: "/fleet/manifest.yaml", StateDir: "/fleet/.fleet"}
	launch := Workspace{Dir: home + "/clone", Home: home}
	block := Build(p, site, launch)
	searchPath := home + "/" + strings.ReplaceAll(l.path, ":", ":"+home+"/")
	env := Environment{"PATH": searchPath}
	maps.Copy(env, l.env)
	tools := block.OpenToolchains(p, site, launch, env)
	return block.Filesystem, tools
}

// hiddenPaths joins the paths of the programs, each from the home.
func hiddenPaths(programs []HiddenProgram, home string) string {
	paths := ""
	for _, program := range programs {
		paths += strings.TrimPrefix(program.Path, home+"/")
	}
	return paths
}

// check opens the toolchain, and requires that commands see and start what the layout says.
func (l layout) check(t *testing.T, home string) Tools {
	t.Helper()
	files, tools := l.open(home, "/fleet/roles/a")
	for path := range strings.FieldsSeq(l.shown + " " + l.started) {
		if !files.shows(filepath.Join(home, path)) {
			t.Errorf("%s is hidden: %+v", path, files)
		}
	}
	for path := range strings.FieldsSeq(l.hidden) {
		if files.shows(filepath.Join(home, path)) {
			t.Errorf("%s is shown: %+v", path, files)
		}
	}
	for path := range strings.FieldsSeq(l.started) {
		found := findProgram(filepath.SplitList(tools.Env["PATH"]), filepath.Base(path))
		if found != filepath.Join(home, path) {
			t.Errorf("commands start %q, want %s", found, path)
		}
	}
	if reported := hiddenPaths(tools.Hidden, home); reported != l.stillHidden {
		t.Errorf("reported %q, want %q", reported, l.stillHidden)
	}
	return tools
}

func TestAToolchainOpensItsInstallationAndNothingBesideIt(t *testing.T) {
	for name, l := range layouts {
		t.Run(name, func(t *testing.T) {
			l.check(t, l.build(t))
		})
	}
}

func TestTwoRolesOfOneUserDoNotShareACache(t *testing.T) {
	for _, name := range policy.Toolchains {
		l := layout{toolchain: name}
		home := l.build(t)
		files, mine := l.open(home, "/fleet/roles/a")
		if !files.shows(mine.Cache) || !anyHolds(files.AllowWrite, mine.Cache) || len(toolchains[name].caches) == 0 {
			t.Errorf("%s has no cache: %+v", name, mine)
		}
		for _, other := range []string{"/fleet/roles/b", "/another-fleet/roles/a"} {
			if _, theirs := l.open(home, other); files.shows(theirs.Cache) {
				t.Errorf("with %s, commands see the cache of %s", name, other)
			}
		}
	}
}
