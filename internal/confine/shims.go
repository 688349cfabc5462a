package confine

import (
	"path/filepath"
	"slices"
	"strings"

	"fleet/internal/system/realpath"
)

// A shim of mise, asdf or Volta cannot run in the sandbox, since it reads configuration that can hold secrets. Nor can
// fleet ask such a manager outside the sandbox, since it may run what a checkout's files tell it to. So fleet reads
// which versions are selected, and puts their installations before the shims on PATH.

// versionManager is a program whose shims start whichever version of a tool is selected.
type versionManager struct {
	name string
	// installs has a folder for each tool, which has a folder for each version.
	installs string
	// selections returns what the manager would go by in a folder, with the first choice first.
	selections func(versionFiles) []selection
}

// managerOf returns the manager whose shim is at path, or nil.
func managerOf(path string) *versionManager {
	links := linkChain(path)
	root := filepath.Dir(realpath.Of(filepath.Dir(path)))
	leadsTo := func(name string) bool {
		return slices.ContainsFunc(links, func(link string) bool { return filepath.Base(link) == name })
	}
	switch {
	case leadsTo("volta-shim"):
		selections := func(files versionFiles) []selection { return files.ofVolta(root) }
		return &versionManager{name: "Volta", installs: filepath.Join(root, "tools/image"), selections: selections}
	case filepath.Base(filepath.Dir(path)) != "shims":
		return nil
	case leadsTo("mise"):
		return &versionManager{name: "mise", installs: filepath.Join(root, "installs"), selections: versionFiles.ofMise}
	case strings.Contains(readText(path), "\n# asdf-plugin: "):
		return &versionManager{name: "asdf", installs: filepath.Join(root, "installs"), selections: versionFiles.ofAsdf}
	}
	return nil
}

// bypassShims puts the selected installations of a toolchain on PATH, before the shims that stand for them.
func (in *installations) bypassShims(chain toolchain) {
	programs := slices.Concat(chain.programs, chain.helpers)
	trusted := in.trustedFolders()
	var bypassed []string
	for _, program := range programs {
		shim := findProgram(trusted, program)
		if shim == "" || slices.Contains(bypassed, filepath.Dir(shim)) {
			continue
		}
		manager := managerOf(shim)
		if manager == nil || in.isPlantable(manager.installs) {
			continue
		}
		bypassed = append(bypassed, filepath.Dir(shim))
		// A package manager that was selected by itself comes before the one that its language ships with.
		var packages, languages []string
		for _, version := range manager.selectedVersions(versionFiles{dir: in.dir, home: in.home, env: in.env}) {
			bin := binFolderOf(version, programs)
			switch {
			case bin == "" || in.isPlantable(bin):
			case findProgram([]string{bin}, "rustup") != "":
				// mise leaves Rust to rustup, and tells it the version through this variable.
				in.variables["RUSTUP_TOOLCHAIN"] = fullVersionOf(version)
				languages = append(languages, realpath.Of(bin))
			case len(matches(filepath.Dir(bin), chain.libraries)) > 0:
				languages = append(languages, realpath.Of(bin))
			default:
				in.show(matches(realpath.Of(version), packageParts)...)
				packages = append(packages, realpath.Of(bin))
			}
		}
		in.folders = slices.Insert(in.folders, in.positionOf(shim), slices.Concat(packages, languages)...)
	}
}

// selectedVersions returns the folders of the selected versions that are installed. A stranger may have written the
// selections, so they only choose among the folders that the manager has.
func (m versionManager) selectedVersions(files versionFiles) []string {
	var folders []string
	decided := map[string]bool{}
	for _, selected := range m.selections(files) {
		tool := folderOfTool(selected.tool)
		if decided[tool] {
			continue
		}
		decided[tool] = true
		for _, version := range selected.versions {
			if version == "system" {
				break
			}
			if folder := m.installed(tool, strings.TrimPrefix(version, "prefix:")); folder != "" {
				folders = append(folders, folder)
			}
		}
	}
	return folders
}

// installed returns the folder of a version, or "". mise keeps a link for each short form, such as 22 or latest.
func (m versionManager) installed(tool, version string) string {
	for _, folder := range matches(m.installs, []string{"*/*"}) {
		name := filepath.Base(folder)
		isVersion := name == version || "v"+name == version
		if isVersion && folderOfTool(filepath.Base(filepath.Dir(folder))) == tool {
			return folder
		}
	}
	return ""
}

// folderOfTool returns the name under which mise installs a tool, given any name that it or asdf has for it.
func folderOfTool(name string) string {
	switch name = strings.TrimPrefix(name, "core:"); name {
	case "nodejs":
		return "node"
	case "golang":
		return "go"
	}
	return strings.NewReplacer(":", "-", "/", "-", "@", "").Replace(name)
}

// fullVersionOf returns the version that the folder of a short form stands for.
func fullVersionOf(folder string) string {
	name := filepath.Base(folder)
	for _, link := range linkChain(folder) {
		if realpath.Same(filepath.Dir(link), filepath.Dir(folder)) {
			name = filepath.Base(link)
		}
	}
	return name
}

// binFolderOf returns the folder of an installed version that has one of the programs, or "".
func binFolderOf(version string, programs []string) string {
	folders := matches(version, binFolders)
	for _, program := range programs {
		if path := findProgram(folders, program); path != "" {
			return filepath.Dir(path)
		}
	}
	return ""
}
