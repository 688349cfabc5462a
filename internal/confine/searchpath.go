package confine

import (
	"maps"
	"os"
	"path/filepath"
	"slices"

	"fleet/internal/policy"
	"fleet/internal/system/realpath"
)

// maxLinks is how many symlinks Linux follows in one path.
const maxLinks = 40

// With returns the variables as a role's commands get them, which is with the role's settings.env on top.
func (env Environment) With(p policy.Policy) Environment {
	merged := Environment{}
	maps.Copy(merged, env)
	for _, setting := range p.Settings {
		if name, value, ok := setting.Variable(); ok {
			merged[name] = value
		}
	}
	return merged
}

// findProgram returns the path of a program in the first of the folders that has it, or "".
func findProgram(folders []string, name string) string {
	for _, folder := range folders {
		path := filepath.Join(folder, name)
		info, err := os.Stat(path)
		if err == nil && filepath.IsAbs(path) && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			return path
		}
	}
	return ""
}

// linkChain returns path, and then each path that a symlink leads on to. The last is the file itself.
func linkChain(path string) []string {
	chain := []string{path}
	for range maxLinks {
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(realpath.Of(filepath.Dir(path)), target)
		}
		path = target
		chain = append(chain, path)
	}
	return chain
}

// inRealFolder resolves the symlinks above a file, and leaves the file's own name.
func inRealFolder(path string) string {
	return filepath.Join(realpath.Of(filepath.Dir(path)), filepath.Base(path))
}

// showsProgram reports whether commands can follow a path all the way to its file.
func (f Filesystem) showsProgram(path string) bool {
	return !slices.ContainsFunc(linkChain(path), func(link string) bool {
		return !f.shows(link) || !f.shows(inRealFolder(link))
	})
}

// HiddenProgram is a program that is first on PATH, and that commands cannot start. They get a later program of that
// name, or none.
type HiddenProgram struct {
	Path string
	// Toolchain is the entry of confine.toolchains that covers the program, or "".
	Toolchain string
	// Listed means that the role has that entry already.
	Listed bool
}

// Message says what is hidden, and what comes of it.
func (h HiddenProgram) Message() string {
	return "the sandbox hides " + h.Path + ", so commands get another " + filepath.Base(h.Path) + " or none"
}

// Hint gives the way out.
func (h HiddenProgram) Hint() string {
	if h.Toolchain != "" && !h.Listed {
		return "add " + h.Toolchain + " to confine.toolchains"
	}
	if manager := managerOf(h.Path); manager != nil && h.Listed {
		return "install the version that " + manager.name + " selects here, or put its bin folder first on PATH"
	}
	return "put its installation's own bin folder first on PATH, or list what it needs under confine.read"
}

// hiddenPrograms returns the programs of toolchains, one for each at most, and those that the role's allows name,
// which the sandbox hides. A role that may run no command has none.
func hiddenPrograms(p policy.Policy, files Filesystem, searchPath string) []HiddenProgram {
	named, runsCommands := allowedPrograms(p)
	if !runsCommands {
		return nil
	}
	folders := filepath.SplitList(searchPath)
	isHidden := func(name string) bool {
		path := findProgram(folders, name)
		return path != "" && !files.showsProgram(path)
	}
	var hidden []HiddenProgram
	for _, name := range policy.Toolchains {
		chain := toolchains[name]
		all := slices.Concat(chain.programs, chain.helpers)
		needed := slices.Clone(chain.programs)
		for _, helper := range chain.helpers {
			if slices.Contains(named, helper) {
				needed = append(needed, helper)
			}
		}
		if i := slices.IndexFunc(needed, isHidden); i >= 0 {
			listed := slices.Contains(p.Confine.List(policy.ConfineToolchains), name)
			path := findProgram(folders, needed[i])
			hidden = append(hidden, HiddenProgram{Path: path, Toolchain: name, Listed: listed})
		}
		named = slices.DeleteFunc(named, func(program string) bool { return slices.Contains(all, program) })
	}
	for _, name := range named {
		if isHidden(name) {
			hidden = append(hidden, HiddenProgram{Path: findProgram(folders, name)})
		}
	}
	return hidden
}

// allowedPrograms returns the programs that the role's allows start by name, and whether it may run any command.
func allowedPrograms(p policy.Policy) (names []string, runsCommands bool) {
	for _, allow := range p.Allow {
		if allow.Tool() != "Bash" {
			continue
		}
		runsCommands = true
		words, _ := allow.Words()
		if len(words) > 0 && filepath.Base(words[0]) == words[0] && !slices.Contains(names, words[0]) {
			names = append(names, words[0])
		}
	}
	return names, runsCommands
}
