package confine

import (
	"cmp"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"fleet/internal/system/realpath"
)

// installations opens, in a sandbox, the installations that a PATH leads to. It opens only what it recognises, only in
// the home, and nothing that is hidden for another reason.
type installations struct {
	files *Filesystem
	env   Environment
	// dir and home are the real paths of the launch folder and of the user's home.
	dir, home string
	// closed holds the real paths of what is hidden for a reason other than being in the home.
	closed []string
	// writable holds the real paths of what commands can change.
	writable []string
	// folders is PATH as commands are to get it.
	folders []string
	// variables tell version managers where their installations are.
	variables map[string]string
}

func newInstallations(files *Filesystem, launch Workspace, env Environment) *installations {
	in := &installations{
		files:     files,
		env:       env,
		dir:       realpath.Of(launch.Dir),
		home:      realpath.Of(launch.Home),
		folders:   filepath.SplitList(env["PATH"]),
		variables: map[string]string{},
	}
	for _, path := range files.DenyRead {
		// What holds the home is hidden along with it, and closes nothing in it.
		if path = realpath.Of(path); !realpath.Within(path, in.home) {
			in.closed = append(in.closed, path)
		}
	}
	for _, path := range append([]string{launch.Dir}, files.AllowWrite...) {
		in.writable = append(in.writable, realpath.Of(path))
	}
	return in
}

// open opens one of [policy.Toolchains].
func (in *installations) open(name string) {
	chain := toolchains[name]
	in.bypassShims(chain)
	trusted := in.trustedFolders()
	for _, program := range slices.Concat(chain.programs, chain.helpers) {
		path := findProgram(trusted, program)
		if path == "" {
			continue
		}
		links := linkChain(path)
		if slices.ContainsFunc(links, in.isPlantable) || managerOf(path) != nil {
			continue
		}
		in.openProgram(chain, links)
		in.bypassHiddenLinks(links)
	}
	switch name {
	case "python":
		in.openPyenv(trusted)
		in.openUV()
	case "rust":
		in.openRustup(trusted)
	}
}

// trustedFolders returns the folders on PATH that no command could have filled.
func (in *installations) trustedFolders() []string {
	return slices.DeleteFunc(slices.Clone(in.folders), in.isPlantable)
}

// positionOf returns where the folder of a program that was found on PATH stands there.
func (in *installations) positionOf(program string) int {
	folder := filepath.Dir(program)
	return slices.IndexFunc(in.folders, func(entry string) bool { return filepath.Clean(entry) == folder })
}

// isPlantable reports whether a command could have decided where a path leads.
func (in *installations) isPlantable(path string) bool {
	return slices.ContainsFunc(selfAndParents(path), func(step string) bool {
		return anyHolds(in.writable, realpath.Of(step))
	})
}

// openProgram opens each installation that a program's chain of links passes through.
func (in *installations) openProgram(chain toolchain, links []string) {
	for _, link := range links {
		link = inRealFolder(link)
		prefix := filepath.Dir(filepath.Dir(link))
		if filepath.Base(filepath.Dir(link)) != "bin" || len(matches(prefix, chain.libraries)) == 0 {
			continue
		}
		if prefix == in.home || prefix == filepath.Join(in.home, ".local") {
			// Such a folder holds all manner of things besides the toolchain.
			in.show(matches(prefix, chain.libraries)...)
			in.show(link)
			continue
		}
		in.show(matches(prefix, installationParts)...)
		if len(matches(prefix, []string{"pkg/tool"})) > 0 {
			in.show(matches(prefix, goRootParts)...)
		}
	}
	// A program such as uv is one file. A script or a link to another program needs more, and nothing says what.
	file := inRealFolder(links[len(links)-1])
	if filepath.Base(file) == filepath.Base(links[0]) && isCompiled(file) {
		in.show(file)
	}
}

// bypassHiddenLinks puts the folder that a hidden link leads to on PATH, before the link's own. The link's folder
// stays hidden, since one such as ~/.local/bin holds the user's own scripts.
func (in *installations) bypassHiddenLinks(links []string) {
	if in.files.showsProgram(links[0]) {
		return
	}
	for _, link := range links {
		link = inRealFolder(link)
		folder := filepath.Dir(link)
		if !in.files.showsProgram(filepath.Join(folder, filepath.Base(links[0]))) {
			continue
		}
		i := in.positionOf(links[0])
		hasProgram := findProgram([]string{folder}, filepath.Base(links[0])) != ""
		if hasProgram && !slices.Contains(in.folders[:i], folder) {
			in.folders = slices.Insert(in.folders, i, folder)
			return
		}
	}
}

func (in *installations) openPyenv(trusted []string) {
	for _, folder := range trusted {
		root := realpath.Of(filepath.Dir(filepath.Clean(folder)))
		hasShims := filepath.Base(folder) == "shims" && len(matches(root, []string{"versions"})) > 0
		if hasShims && findProgram([]string{folder}, "python3") != "" {
			in.show(matches(root, pyenvParts)...)
			in.hide(matches(root, pyenvCredentials))
		}
	}
}

// openUV opens the interpreters that uv has installed, to which a project's virtual environment links.
func (in *installations) openUV() {
	const variable = "UV_PYTHON_INSTALL_DIR"
	data := cmp.Or(in.env["XDG_DATA_HOME"], filepath.Join(in.home, ".local/share"))
	folder := cmp.Or(in.env[variable], filepath.Join(data, "uv/python"))
	if len(matches(folder, []string{"*/bin/python3"})) > 0 && !in.isPlantable(folder) {
		in.variables[variable] = realpath.Of(folder)
		in.show(in.variables[variable])
	}
}

// openRustup opens the proxies that stand beside rustup, and the toolchains that they start.
func (in *installations) openRustup(trusted []string) {
	cargoHome := realpath.Of(cmp.Or(in.env["CARGO_HOME"], filepath.Join(in.home, ".cargo")))
	in.hide(matches(cargoHome, cargoCredentials))
	rustup := findProgram(trusted, "rustup")
	rustupHome := cmp.Or(in.env["RUSTUP_HOME"], filepath.Join(in.home, ".rustup"))
	if rustup == "" || in.isPlantable(rustupHome) {
		return
	}
	if folder := realpath.Of(filepath.Dir(rustup)); folder == filepath.Join(cargoHome, "bin") {
		in.show(folder)
	}
	in.variables["RUSTUP_HOME"] = realpath.Of(rustupHome)
	in.show(matches(realpath.Of(rustupHome), rustupParts)...)
}

// show opens paths for reading. It leaves out a symlink, which could lead anywhere.
func (in *installations) show(paths ...string) {
	for _, path := range paths {
		isPlain := realpath.Of(path) == path && !HasWildcard(path)
		isOnlyInHome := realpath.Within(in.home, path) && !anyHolds(in.closed, path)
		if !isPlain || !isOnlyInHome || in.files.shows(path) {
			continue
		}
		// A folder stands in for the files in it that were opened one by one.
		in.files.AllowRead = slices.DeleteFunc(in.files.AllowRead, func(shown string) bool {
			return filepath.Dir(shown) == path && isCompiled(shown)
		})
		in.files.AllowRead = append(in.files.AllowRead, path)
	}
}

// hide closes those of the paths that commands could see.
func (in *installations) hide(paths []string) {
	for _, path := range paths {
		if path = realpath.Of(path); in.files.shows(path) {
			in.files.DenyRead = append(in.files.DenyRead, path)
		}
	}
}

// matches returns the paths in a folder that the patterns match.
func matches(folder string, patterns []string) []string {
	var paths []string
	for _, pattern := range patterns {
		names, _ := fs.Glob(os.DirFS(folder), pattern) // The patterns are constants, and well formed.
		for _, name := range names {
			paths = append(paths, filepath.Join(folder, name))
		}
	}
	return paths
}

// executableHeaders are how an ELF file, a Mach-O file and a universal Mach-O file start.
var executableHeaders = []string{"\x7fELF", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe"}

func isCompiled(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	header := make([]byte, len(executableHeaders[0]))
	_, err = io.ReadFull(file, header)
	return err == nil && slices.Contains(executableHeaders, string(header))
}
