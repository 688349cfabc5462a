package confine

import (
	"cmp"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/gjson"

	"fleet/internal/system/realpath"
	"fleet/internal/system/safefile"
)

const (
	// maxVersionFile is far above the size of a file that selects versions.
	maxVersionFile = 1 << 20
	// maxExtends is the longest chain of Volta's "extends" that is followed, which also ends a loop.
	maxExtends = 8
)

// selection is the versions that one file or variable selects for a tool, with the first choice first.
type selection struct {
	tool     string
	versions []string
}

// versionFiles reads which versions are selected in a folder. It passes over whatever it cannot read.
type versionFiles struct {
	dir, home string
	env       Environment
}

// miseConfigs are the files that mise reads in each folder, with the first choice first.
var miseConfigs = []string{
	".mise.local.toml", "mise.local.toml", ".config/mise/config.local.toml", "mise.lock", ".mise.toml", "mise.toml",
	"mise/config.toml", ".mise/config.toml", ".config/mise.toml", ".config/mise/config.toml",
}

// singleToolFiles hold the version of one tool. mise and asdf read them only where a setting says so.
var singleToolFiles = []struct{ name, tool string }{
	{".nvmrc", "node"}, {".node-version", "node"}, {".python-version", "python"}, {".go-version", "go"},
}

// miseConfig is what fleet takes from one of mise's files.
type miseConfig struct {
	// Tools gives each tool a version, a table with a version, or a list of either.
	Tools    map[string]any `toml:"tools"`
	Settings struct {
		SingleToolFiles []string `toml:"idiomatic_version_file_enable_tools"`
	} `toml:"settings"`
}

func (f versionFiles) ofMise() []selection {
	configHome := cmp.Or(f.env["XDG_CONFIG_HOME"], filepath.Join(f.home, ".config"))
	global := cmp.Or(f.env["MISE_CONFIG_DIR"], filepath.Join(configHome, "mise"))
	globalFiles := slices.Concat(
		[]string{f.env["MISE_GLOBAL_CONFIG_FILE"]},
		lastFirst(matches(global, []string{"conf.d/*.toml", "config.toml", "config.local.toml"})),
		[]string{"/etc/mise/config.toml"},
	)
	withOwnFile := strings.Split(f.env["MISE_IDIOMATIC_VERSION_FILE_ENABLE_TOOLS"], ",")
	for _, dir := range f.folders() {
		for _, file := range f.miseFilesIn(dir) {
			withOwnFile = append(withOwnFile, readMiseConfig(file).Settings.SingleToolFiles...)
		}
	}
	var fromGlobal []selection
	for _, file := range globalFiles {
		config := readMiseConfig(file)
		withOwnFile = append(withOwnFile, config.Settings.SingleToolFiles...)
		fromGlobal = append(fromGlobal, config.selections()...)
	}

	selections := f.ofVariables("MISE_")
	for _, dir := range f.folders() {
		for _, file := range f.miseFilesIn(dir) {
			selections = append(selections, readMiseConfig(file).selections()...)
		}
		selections = append(selections, readToolVersions(dir)...)
		for _, selected := range readSingleToolFiles(dir) {
			if slices.Contains(withOwnFile, selected.tool) {
				selections = append(selections, selected)
			}
		}
	}
	return slices.Concat(selections, fromGlobal, readToolVersions(f.home))
}

// miseFilesIn returns the files that mise would read in a folder, with the first choice first.
func (f versionFiles) miseFilesIn(dir string) []string {
	var names []string
	for _, env := range lastFirst(strings.FieldsFunc(f.env["MISE_ENV"], func(r rune) bool { return r == ',' })) {
		for _, suffix := range []string{".local.toml", ".toml"} {
			names = append(names, ".mise."+env+suffix, "mise."+env+suffix)
		}
	}
	var files []string
	for _, name := range slices.Concat(names, miseConfigs) {
		files = append(files, filepath.Join(dir, name))
	}
	return append(files, lastFirst(matches(dir, []string{".config/mise/conf.d/*.toml"}))...)
}

func readMiseConfig(path string) miseConfig {
	var config miseConfig
	if toml.Unmarshal([]byte(readText(path)), &config) != nil {
		return miseConfig{}
	}
	return config
}

func (c miseConfig) selections() []selection {
	var selections []selection
	for _, tool := range slices.Sorted(maps.Keys(c.Tools)) {
		selections = append(selections, selection{tool: tool, versions: versionsIn(c.Tools[tool])})
	}
	return selections
}

// versionsIn returns the versions in one value of [miseConfig.Tools].
func versionsIn(value any) []string {
	var versions []string
	switch value := value.(type) {
	case string:
		versions = strings.Fields(value)
	case map[string]any:
		versions = versionsIn(value["version"])
	case []any:
		for _, item := range value {
			versions = append(versions, versionsIn(item)...)
		}
	}
	return versions
}

func (f versionFiles) ofAsdf() []selection {
	settings := readText(cmp.Or(f.env["ASDF_CONFIG_FILE"], filepath.Join(f.home, ".asdfrc")))
	readsSingleToolFiles := regexp.MustCompile(`(?m)^\s*legacy_version_file\s*=\s*yes\b`).MatchString(settings)
	selections := f.ofVariables("ASDF_")
	for _, dir := range append(f.folders(), f.home) {
		selections = append(selections, readToolVersions(dir)...)
		if readsSingleToolFiles {
			selections = append(selections, readSingleToolFiles(dir)...)
		}
	}
	return selections
}

// ofVariables returns what variables such as ASDF_NODEJS_VERSION select.
func (f versionFiles) ofVariables(prefix string) []selection {
	var selections []selection
	for _, name := range slices.Sorted(maps.Keys(f.env)) {
		tool, hasPrefix := strings.CutPrefix(name, prefix)
		tool, hasSuffix := strings.CutSuffix(tool, "_VERSION")
		if hasPrefix && hasSuffix && f.env[name] != "" {
			tool = strings.ReplaceAll(strings.ToLower(tool), "_", "-")
			selections = append(selections, selection{tool: tool, versions: strings.Fields(f.env[name])})
		}
	}
	return selections
}

func readToolVersions(dir string) []selection {
	var selections []selection
	for line := range strings.Lines(readText(filepath.Join(dir, ".tool-versions"))) {
		line, _, _ = strings.Cut(line, "#")
		if words := strings.Fields(line); len(words) > 1 {
			selections = append(selections, selection{tool: words[0], versions: words[1:]})
		}
	}
	return selections
}

func readSingleToolFiles(dir string) []selection {
	var selections []selection
	for _, file := range singleToolFiles {
		if versions := strings.Fields(readText(filepath.Join(dir, file.name))); len(versions) > 0 {
			selections = append(selections, selection{tool: file.tool, versions: versions})
		}
	}
	return selections
}

// ofVolta returns what the nearest package.json pins, and then the defaults in Volta's folder.
func (f versionFiles) ofVolta(root string) []selection {
	var selections []selection
	add := func(tool string, version gjson.Result) {
		if version.Type == gjson.String {
			selections = append(selections, selection{tool: tool, versions: []string{version.Str}})
		}
	}
	project := ""
	for _, dir := range f.folders() {
		if path := filepath.Join(dir, "package.json"); project == "" && readText(path) != "" {
			project = path
		}
	}
	for range maxExtends {
		pins := gjson.Get(readText(project), "volta")
		for _, tool := range []string{"node", "npm", "pnpm", "yarn"} {
			add(tool, pins.Get(tool))
		}
		if !pins.Get("extends").Exists() {
			break
		}
		project = filepath.Join(filepath.Dir(project), pins.Get("extends").Str)
	}
	defaults := gjson.Parse(readText(filepath.Join(root, "tools/user/platform.json")))
	// A project that pins Node alone gets the npm which that Node ships with.
	if !slices.ContainsFunc(selections, func(pin selection) bool { return pin.tool == "node" }) {
		add("node", defaults.Get("node.runtime"))
		add("npm", defaults.Get("node.npm"))
	}
	add("pnpm", defaults.Get("pnpm"))
	add("yarn", defaults.Get("yarn"))
	return selections
}

// folders returns the launch folder and each one above it, with the nearest first.
func (f versionFiles) folders() []string {
	folders := []string{f.dir}
	for dir := f.dir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		folders = append(folders, filepath.Dir(dir))
	}
	return folders
}

func lastFirst(names []string) []string {
	slices.Reverse(names)
	return names
}

// readText returns the text of a small regular file without its byte order mark, or "".
func readText(path string) string {
	if !filepath.IsAbs(path) {
		return ""
	}
	path = realpath.Of(path)
	found, err := safefile.Place{Dir: filepath.Dir(path), Name: filepath.Base(path)}.Read(maxVersionFile)
	if err != nil {
		return ""
	}
	return strings.TrimPrefix(string(found.Data), "\uFEFF")
}
