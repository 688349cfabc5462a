package confine

import (
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

const (
	miseGlobal = ".config/mise/config.toml"
	asdfShim   = "#!/usr/bin/env bash\n# asdf-plugin: tool 1\nexec asdf exec tool \"$@\"\n"
	voltaUser  = "volta/tools/user/platform.json"
)

// nodesIn lists the files of Node 20.1.0 and 22.2.0 in a folder.
func nodesIn(folder string) string {
	const files = " @/bin/node* @/bin/npm @/lib/node_modules/npm/cli @/etc/npmrc "
	return strings.ReplaceAll(files, "@", folder+"/20.1.0") + strings.ReplaceAll(files, "@", folder+"/22.2.0")
}

// miseNode is a home in which mise's default is Node 22, and the texts select the version that is wanted.
func miseNode(want string, texts map[string]string) layout {
	if texts[miseGlobal] == "" {
		texts[miseGlobal] = "[tools]\nnode = '22'\n[env]\nTOKEN = 'dummy'\n"
	}
	l := layout{
		toolchain: "node", path: "mise/shims", texts: texts,
		files: "bin/mise* mise/shims/node>bin/mise mise/shims/npm>bin/mise" + nodesIn("mise/installs/node") +
			"mise/installs/node/20>mise/installs/node/20.1.0 mise/installs/node/22>mise/installs/node/22.2.0 " +
			"private/bin/node* private/include/node/node.h",
		hidden: miseGlobal + " bin/mise private/bin/node",
	}
	if want == "" {
		l.stillHidden = "mise/shims/node"
		return l
	}
	l.started = "mise/installs/node/" + want + "/bin/node mise/installs/node/" + want + "/bin/npm"
	l.hidden += " mise/installs/node/" + want + "/etc/npmrc"
	return l
}

func (l layout) with(name, value string) layout {
	l.env = Environment{name: value}
	return l
}

func asdfNode(want string, texts map[string]string) layout {
	texts["asdf/shims/node"] = asdfShim
	texts[".tool-versions"] = "nodejs 22.2.0\n"
	return layout{
		toolchain: "node", path: "asdf/shims", texts: texts, files: nodesIn("asdf/installs/nodejs"),
		started: "asdf/installs/nodejs/" + want + "/bin/node",
		hidden:  ".asdfrc asdf/installs/nodejs/" + want + "/etc/npmrc",
	}
}

// voltaNode is a home in which Volta's defaults are Node 22 with npm 11. Each wanted program starts at its images.
func voltaNode(want string, texts map[string]string) layout {
	texts[voltaUser] = `{"node": {"runtime": "22.2.0", "npm": "11.0.0"}, "pnpm": null, "yarn": "1.22.0"}`
	return layout{
		toolchain: "node", path: "volta/bin", texts: texts,
		files: "volta/bin/volta-shim* volta/bin/node>volta/bin/volta-shim volta/bin/npm>volta/bin/volta-shim" +
			nodesIn("volta/tools/image/node") + "volta/tools/image/npm/11.0.0/bin/npm " +
			"volta/tools/image/yarn/1.22.0/bin/yarn volta/tools/image/yarn/1.22.0/lib/cli.js",
		started: strings.ReplaceAll(" "+want+" yarn/1.22.0/bin/yarn", " ", " volta/tools/image/"),
		shown:   "volta/tools/image/yarn/1.22.0/lib/cli.js",
		hidden:  "volta/hooks.json volta/tools/image/node/22.2.0/etc/npmrc",
	}
}

var shimLayouts = map[string]layout{
	"mise's default":     miseNode("22.2.0", map[string]string{}),
	"a project's TOML":   miseNode("20.1.0", map[string]string{"clone/mise.toml": "\uFEFF[tools]\r\nnode = '20'\r\n"}),
	"a table of options": miseNode("20.1.0", map[string]string{"clone/mise.toml": "tools.node = [{version = '20'}]"}),
	"asdf's file in mise": miseNode("20.1.0", map[string]string{
		"clone/.tool-versions": "# Tools\r\n\r\nnodejs\t20.1.0 # old\r\n",
	}),
	"a local file over the shared one": miseNode("20.1.0", map[string]string{
		"clone/mise.toml": "tools.node = '22'", "clone/mise.local.toml": "tools.node = '20'",
	}),
	"mise's variable": miseNode("20.1.0", map[string]string{}).with("MISE_NODE_VERSION", "20"),
	"mise's environment": miseNode("20.1.0", map[string]string{
		"clone/mise.ci.toml": "tools.node = '20'",
	}).with("MISE_ENV", "ci"),
	"an .nvmrc that mise ignores": miseNode("22.2.0", map[string]string{"clone/.nvmrc": "v20\n"}),
	"an .nvmrc that mise reads": miseNode("20.1.0", map[string]string{
		"clone/.nvmrc": "v20\n",
		miseGlobal:     "tools.node = '22'\nsettings.idiomatic_version_file_enable_tools = ['node']",
	}),
	"a version that is not installed": miseNode("", map[string]string{"clone/.tool-versions": "node 18"}),
	"the system's version":            miseNode("", map[string]string{"clone/.tool-versions": "node system 20"}),
	"a checkout that names a path": miseNode("", map[string]string{
		"clone/mise.toml": "[tools]\nnode = ['../../../private', 'path:~/private']\n'../..' = 'private'",
	}),
	"a program in an archive's folder": {
		toolchain: "python", path: "mise/shims", texts: map[string]string{miseGlobal: "tools.uv = '1'\ntools.x = '1'"},
		files:   "bin/mise* mise/shims/uv>bin/mise mise/installs/uv/1/uv-linux/uv* mise/installs/x/1/bin/x*",
		started: "mise/installs/uv/1/uv-linux/uv",
		hidden:  "mise/installs/x/1/bin/x",
	},

	"asdf's default":    asdfNode("22.2.0", map[string]string{"clone/.nvmrc": "20.1.0"}),
	"asdf's second try": asdfNode("20.1.0", map[string]string{"clone/.tool-versions": "nodejs 18.0.0 20.1.0"}),
	"asdf's variable":   asdfNode("20.1.0", map[string]string{}).with("ASDF_NODEJS_VERSION", "20.1.0"),
	"an .nvmrc with asdf": asdfNode("20.1.0", map[string]string{
		"clone/.nvmrc": "20.1.0", ".asdfrc": "legacy_version_file = yes\n",
	}),
	"asdf's Go": {
		toolchain: "go", path: "asdf/shims",
		texts:   map[string]string{"asdf/shims/go": asdfShim, ".tool-versions": "golang 1"},
		files:   "asdf/installs/golang/1/go/bin/go* asdf/installs/golang/1/go/pkg/tool/compile",
		started: "asdf/installs/golang/1/go/bin/go",
		shown:   "asdf/installs/golang/1/go/pkg/tool/compile",
		hidden:  "asdf/installs/golang/1/packages/private",
	},
	"asdf's Rust": {
		toolchain: "rust", path: "asdf/shims",
		texts: map[string]string{"asdf/shims/cargo": asdfShim, ".tool-versions": "rust 1"},
		files: "asdf/installs/rust/1/bin/cargo* asdf/installs/rust/1/toolchains/1/bin/cargo* " +
			"asdf/installs/rust/1/toolchains/1/lib/rustlib/std",
		started: "asdf/installs/rust/1/toolchains/1/bin/cargo",
		hidden:  "asdf/installs/rust/1/credentials.toml",
	},

	"Volta's defaults": voltaNode("node/22.2.0/bin/node npm/11.0.0/bin/npm", map[string]string{}),
	"a pin that extends itself": voltaNode("node/20.1.0/bin/node node/20.1.0/bin/npm", map[string]string{
		"clone/package.json": `{"volta": {"extends": "base.json"}}`,
		"clone/base.json":    `{"volta": {"node": "20.1.0", "extends": "package.json"}}`,
	}),
}

func TestAShimLeadsToTheVersionThatItWouldStart(t *testing.T) {
	for name, l := range shimLayouts {
		t.Run(name, func(t *testing.T) { l.check(t, l.build(t)) })
	}
}

func TestRustupIsToldTheVersionThatMiseSelects(t *testing.T) {
	l := layout{
		toolchain: "rust", path: "mise/shims", texts: map[string]string{miseGlobal: "tools.rust = 'latest'"},
		files: "bin/mise* mise/shims/cargo>bin/mise .cargo/bin/rustup* .cargo/bin/cargo>.cargo/bin/rustup " +
			".rustup/toolchains/1.80.1/bin/cargo* " +
			"mise/installs/rust/1.80.1>.cargo/bin mise/installs/rust/latest>mise/installs/rust/1.80.1",
		started: ".cargo/bin/cargo",
		shown:   ".rustup/toolchains/1.80.1/bin/cargo",
	}
	if got := l.check(t, l.build(t)).Env["RUSTUP_TOOLCHAIN"]; got != "1.80.1" {
		t.Errorf("RUSTUP_TOOLCHAIN is %q", got)
	}
}

func TestAFIFOInTheCheckoutSelectsNoVersion(t *testing.T) {
	l := miseNode("22.2.0", map[string]string{"clone/mise.toml": "[broken"})
	home := l.build(t)
	if err := syscall.Mkfifo(filepath.Join(home, "clone/.tool-versions"), 0o600); err != nil {
		t.Fatal(err)
	}
	l.check(t, home)
}
