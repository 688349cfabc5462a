package confine

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"fleet/internal/policy"
	"fleet/internal/system/realpath"
)

// cachesFolder holds the cache of each role of a user. It is not under ~/.cache, which a role is often given to
// write, and could then poison the other roles' caches or swap them for symlinks.
const cachesFolder = "~/.fleet-cache"

// Tools is what confine.toolchains gives one launch, besides the paths that it opens.
type Tools struct {
	// Cache is the role's own writable folder, which has to be made before the launch. It is "" with no toolchain.
	Cache string
	// Env holds variables for commands alone. A hook or a server that used the cache would run, outside the
	// sandbox, whatever a command had put there.
	Env map[string]string
	// Hidden holds the programs that commands still cannot start.
	Hidden []HiddenProgram
}

// OpenToolchains adds to the block the installations that the caller's PATH leads to, and the role's cache. It runs no
// program.
func (b *Block) OpenToolchains(p policy.Policy, site Site, launch Workspace, caller Environment) Tools {
	env := caller.With(p)
	files := &b.Filesystem
	caches := realpath.Of(launch.Path(cachesFolder))
	if !realpath.Within(realpath.Of(launch.Home), caches) {
		files.DenyRead = append(files.DenyRead, caches)
	}
	names := p.Confine.List(policy.ConfineToolchains)
	if len(names) == 0 {
		return Tools{Hidden: hiddenPrograms(p, *files, env["PATH"])}
	}

	search := newInstallations(files, launch, env)
	for _, name := range names {
		search.open(name)
	}
	tools := Tools{Cache: filepath.Join(caches, cacheName(site))}
	files.AllowRead = append(files.AllowRead, tools.Cache)
	files.AllowWrite = append(files.AllowWrite, tools.Cache)
	// If the manifest lies in the home itself, the guard on its folder would close the cache too.
	files.DenyWrite = slices.DeleteFunc(files.DenyWrite, func(guarded string) bool {
		return realpath.Same(guarded, launch.Home) && guarded == filepath.Dir(site.Manifest)
	})

	tools.Env = cacheVariables(names, tools.Cache)
	maps.Copy(tools.Env, search.variables)
	hidden := alwaysHidden(p)
	maps.DeleteFunc(tools.Env, func(name, _ string) bool {
		// npm reads its variables in either case.
		return p.SetsVariable(name) || p.SetsVariable(strings.ToUpper(name)) || slices.Contains(hidden, name)
	})
	searchPath := strings.Join(search.folders, string(filepath.ListSeparator))
	if searchPath != env["PATH"] {
		tools.Env["PATH"] = searchPath
	}
	tools.Hidden = hiddenPrograms(p, *files, searchPath)
	return tools
}

// cacheName tells a role from every other, also from one that has its name in another fleet.
func cacheName(site Site) string {
	sum := sha256.Sum256([]byte(site.Dir))
	return fmt.Sprintf("%s-%x", filepath.Base(site.Dir), sum[:8])
}

func cacheVariables(names []string, cache string) map[string]string {
	env := map[string]string{"XDG_CACHE_HOME": filepath.Join(cache, "other")}
	for _, name := range names {
		maps.Copy(env, toolchains[name].quiet)
		for variable, folder := range toolchains[name].caches {
			env[variable] = filepath.Join(cache, folder)
		}
	}
	return env
}
