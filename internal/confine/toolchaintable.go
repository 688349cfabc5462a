package confine

// toolchain says how the installations of one language are laid out. Each list of paths holds patterns for
// [fs.Glob].
type toolchain struct {
	// programs are those that a role cannot do without, and helpers are others that are looked for on PATH.
	programs, helpers []string
	// libraries are the folders beside a bin folder that show it to be part of an installation.
	libraries []string
	// caches gives, for each variable, the folder in the role's cache that it names.
	caches map[string]string
	// quiet holds the variables that stop a tool from asking a host for its own updates.
	quiet map[string]string
}

// toolchains has an entry for each of [policy.Toolchains].
var toolchains = map[string]toolchain{
	"go": {
		programs:  []string{"go"},
		helpers:   []string{"gofmt", "goimports", "golangci-lint", "staticcheck"},
		libraries: []string{"pkg/tool", "go/pkg/tool"},
		caches: map[string]string{
			"GOCACHE": "go-build", "GOPATH": "go", "GOMODCACHE": "go/pkg/mod", "GOBIN": "go/bin",
		},
	},
	"node": {
		programs:  []string{"node", "npm"},
		helpers:   []string{"npx", "corepack", "pnpm", "yarn"},
		libraries: []string{"lib/node_modules", "include/node"},
		caches: map[string]string{
			"npm_config_cache": "npm", "COREPACK_HOME": "corepack", "PNPM_HOME": "pnpm",
			"YARN_CACHE_FOLDER": "yarn", "YARN_GLOBAL_FOLDER": "yarn-global",
		},
		quiet: map[string]string{"npm_config_update_notifier": "false"},
	},
	"python": {
		programs:  []string{"python3", "python", "uv"},
		helpers:   []string{"pip3", "pip", "uvx", "pytest", "poetry", "ruff"},
		libraries: []string{"lib/python3*", "lib/pypy3*"},
		caches:    map[string]string{"PIP_CACHE_DIR": "pip", "UV_CACHE_DIR": "uv", "UV_TOOL_DIR": "uv-tools"},
		quiet:     map[string]string{"PIP_DISABLE_PIP_VERSION_CHECK": "1"},
	},
	"rust": {
		programs:  []string{"cargo", "rustc"},
		helpers:   []string{"rustup", "rustdoc", "rustfmt", "cargo-clippy", "cargo-fmt"},
		libraries: []string{"lib/rustlib"},
		caches:    map[string]string{"CARGO_HOME": "cargo"},
	},
}

var (
	// installationParts are what is opened of an installation. They leave out etc and pip.conf, which can hold a
	// registry's token. A conda environment has its compiler under *-conda-*.
	installationParts = []string{"bin", "lib", "lib64", "libexec", "include", "pyvenv.cfg", "ssl/*.pem", "*-conda-*"}
	// goRootParts are what a Go installation has besides.
	goRootParts = []string{"pkg", "src", "go.env", "VERSION"}
	// binFolders are where a version manager's installation may have its programs. The first is for asdf's Rust,
	// whose own bin holds rustup's proxies. An archive such as uv's is unpacked to a folder of any name.
	binFolders = []string{"toolchains/*/bin", "go/bin", "bin", ".", "*/bin", "*"}
	// packageParts are what is opened of a package manager or a linter that a version manager installed by itself.
	packageParts = []string{"bin", "lib", "dist", "node_modules", "package.json", "*/bin", "*/lib", "*/package.json"}
	// pyenvParts are what pyenv's shims need to choose a version and to start it.
	pyenvParts = []string{"shims", "bin", "libexec", "plugins", "pyenv.d", "version", "versions"}
	// pyenvCredentials are the files among those that can hold a token.
	pyenvCredentials = []string{"versions/*/pip.conf", "versions/*/envs/*/pip.conf"}
	rustupParts      = []string{"toolchains", "settings.toml"}
	cargoCredentials = []string{"credentials", "credentials.toml"}
)
