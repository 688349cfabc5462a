package confine

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"fleet/internal/credential"
	"fleet/internal/policy"
	"fleet/internal/rule"
	"fleet/internal/system/git"
	"fleet/internal/system/realpath"
)

// globalConfigVar names the file that git reads in place of the user's own configuration.
const globalConfigVar = "GIT_CONFIG_GLOBAL"

// Placeholders are the empty files that the sandbox puts in the launch folder while a command runs, in place of those
// that it guards and that are missing. git add -A would fail on them.
var Placeholders = slices.Concat([]string{
	".bash_profile", ".bashrc", ".gitconfig", ".gitmodules", ".idea", ".mcp.json", ".profile", ".ripgreprc",
	".vscode", ".zprofile", ".zshrc",
}, instructionPaths)

// copiedGitSections are the parts of the user's configuration that confined commands get. Those that exist to sign
// in, such as credential, http, github and sendemail, are not among them.
var copiedGitSections = []string{
	"add", "advice", "alias", "am", "apply", "author", "blame", "branch", "checkout", "clean", "color", "column",
	"commit", "committer", "core", "diff", "feature", "fetch", "filter", "format", "gc", "gpg", "grep", "hook",
	"hooks", "i18n", "index", "init", "log", "merge", "pack", "pretty", "protocol", "pull", "push", "rebase",
	"rerere", "safe", "stash", "status", "submodule", "tag", "transfer", "url", "user", "worktree",
}

// GitFiles holds the text of the two files that stand in for the user's own git files, which are hidden with the home.
type GitFiles struct {
	// Config is the user's configuration without its credentials.
	Config string
	// Ignore holds the user's ignores and the sandbox's placeholders.
	Ignore string
}

// GitFiles returns the git files for a launch. Git is also told to ignore the hidden files, which it could not add.
func (s Site) GitFiles(
	p policy.Policy, launch Workspace, user git.UserConfig, hidden []string, roots *git.Roots,
) GitFiles {
	return GitFiles{
		Config: GitConfig(launch.Home, user, launch.GitAccess(p, user)),
		Ignore: s.GitIgnore(p, launch, user.Ignores, hidden, roots),
	}
}

// GitConfig returns [GitFiles.Config] for a user.
func GitConfig(home string, user git.UserConfig, access GitAccess) string {
	launch := Workspace{Home: home}
	return git.FormatConfig(launch.withRealPaths(copiedGitConfig(launch, user, access)))
}

// GitAccess is all that the copy of a user's configuration depends on in a role.
type GitAccess struct {
	// closed means that the role hides one of the user's configuration files on purpose.
	closed bool
	// signs means that commands may have a way to the user's signing key.
	signs bool
}

// GitAccess returns what a role may have of the user's configuration.
func (w Workspace) GitAccess(p policy.Policy, user git.UserConfig) GitAccess {
	return GitAccess{
		closed: slices.ContainsFunc(user.Files, func(file string) bool { return isClosed(p, w, file) }),
		signs:  w.mayReachSigningKey(p, user),
	}
}

// GitIgnore returns [GitFiles.Ignore], which starts with ignores.
func (s Site) GitIgnore(p policy.Policy, launch Workspace, ignores string, hidden []string, roots *git.Roots) string {
	patterns := make([]string, 0, len(Placeholders))
	files := realFiles{folders: map[string][]os.DirEntry{}}
	ignore := func(root, path string) {
		patterns = append(patterns, git.IgnorePattern(strings.TrimLeft(path[len(root):], "/")))
	}
	for _, path := range hidden {
		if root := roots.Of(filepath.Dir(path)); root != "" {
			ignore(root, path)
		}
	}
	// The ignore file holds in every repository, where a name such as dist may be real work. So a role that writes
	// other folders too has to stage its files by name if one of its denied paths is missing.
	var denied []string
	if len(p.Directories) == 0 && len(p.Confine.List(policy.ConfineWrite)) == 0 {
		// Git would try to replace an ignored placeholder when it switches to a branch that has the path,
		// and would stop halfway. It refuses the switch if the placeholder is not ignored.
		isOnBranch := func(path string) bool { return slices.Contains(launch.OnBranches, path) }
		denied = slices.DeleteFunc(launch.deniedWrites(p), isOnBranch)
	}
	for dir, names := range s.placeholdersByFolder(p, launch, denied) {
		root := roots.Of(dir)
		for _, name := range names {
			if root != "" && !files.has(dir, name) {
				ignore(root, filepath.Join(dir, name))
			}
		}
	}
	// The placeholders also stand at the top of a worktree that the agent enters, or of a repository that it makes.
	for i, name := range Placeholders {
		if !files.has(launch.Dir, name) {
			patterns = append(patterns, placeholderPatterns()[i])
		}
	}
	patterns = append(patterns, launch.HiddenInRepository(p).Ignores()...)
	slices.Sort(patterns)
	return ignores + "\n" + strings.Join(slices.Compact(patterns), "\n") + "\n"
}

// placeholderPatterns holds the line of an ignore file for each of [Placeholders].
var placeholderPatterns = sync.OnceValue(func() (patterns []string) {
	for _, name := range Placeholders {
		patterns = append(patterns, git.IgnorePattern(name))
	}
	return patterns
})

// PlaceholderPaths returns where the sandbox may put a placeholder.
func (s Site) PlaceholderPaths(p policy.Policy, launch Workspace) []string {
	var paths []string
	for dir, names := range s.placeholdersByFolder(p, launch, launch.deniedWrites(p)) {
		for _, name := range names {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	slices.Sort(paths)
	return paths
}

// placeholdersByFolder returns the names in each folder at which the sandbox may put a placeholder. They are those
// that fleet guards, and the paths in denied.
func (s Site) placeholdersByFolder(p policy.Policy, launch Workspace, denied []string) map[string][]string {
	names := map[string][]string{}
	for _, dir := range launch.paths([]string{launch.Dir}, p.Directories) {
		names[dir] = slices.Clip(Placeholders)
	}
	if s.Dir == launch.Dir && slices.Equal(s.Instructions, instructionPaths) {
		s.Instructions = nil // They are among the placeholders above.
	}
	for _, path := range slices.Concat(s.unwritable(launch, nil), denied) {
		if !realpath.Within(launch.Dir, path) {
			continue
		}
		dir := filepath.Dir(path)
		if name := filepath.Base(path); !slices.Contains(names[dir], name) {
			names[dir] = append(names[dir], name)
		}
	}
	return names
}

// realFiles tells somebody's work from a placeholder. It lists each folder once, since most of the paths are missing.
type realFiles struct {
	folders map[string][]os.DirEntry
}

// has reports whether somebody's work stands at the path of a placeholder, so that git must not ignore it.
// The sandbox puts further placeholders inside .claude, so that folder never counts.
func (r realFiles) has(dir, name string) bool {
	entries, listed := r.folders[dir]
	if !listed {
		entries, _ = os.ReadDir(dir) // A folder that cannot be listed holds nothing that git could add.
		r.folders[dir] = entries
	}
	i := slices.IndexFunc(entries, func(entry os.DirEntry) bool { return entry.Name() == name })
	if i < 0 || name == ".claude" {
		return false
	}
	info, err := entries[i].Info()
	return err == nil && info.Size() > 0
}

func copiedGitConfig(launch Workspace, user git.UserConfig, access GitAccess) []git.Setting {
	if access.closed {
		// The user's hooks still have to run.
		isOther := func(s git.Setting) bool { return !s.NamesProtection() }
		return withGitDefaults(slices.DeleteFunc(slices.Clone(user.Global), isOther))
	}
	settings := slices.DeleteFunc(slices.Clone(user.Global), func(setting git.Setting) bool {
		section, _, _ := strings.Cut(setting.Key, ".")
		wouldFail := !access.signs && slices.Contains(signingSwitches, setting.Key)
		return !slices.Contains(copiedGitSections, section) || holdsCredential(setting) || wouldFail
	})
	settings = withGitDefaults(settings)
	// Hooks and servers run outside the sandbox with the same variables, and these includes give them the whole
	// configuration. Inside, the files seem not to exist, and git skips them.
	for _, file := range launch.paths(userGitConfigs) {
		if slices.Contains(user.Files, file) {
			settings = append(settings, git.Setting{Key: "include.path", Value: file})
		}
	}
	return settings
}

// isClosed reports whether the role hides the file on purpose, so that no copy of it may be shown.
func isClosed(p policy.Policy, launch Workspace, file string) bool {
	place := launch.rulePlace()
	return slices.ContainsFunc(p.Deny, func(deny rule.Rule) bool {
		path, whole := deny.LiteralPath(place)
		return deny.Tool() == "Read" && !deny.CarvesOut() && whole && path != "" && realpath.Within(path, file)
	})
}

// holdsCredential reports whether a setting signs in, or has something that looks like a credential in it.
func holdsCredential(setting git.Setting) bool {
	name := setting.Key[strings.LastIndex(setting.Key, ".")+1:]
	_, subsection, _ := strings.Cut(strings.TrimSuffix(setting.Key, "."+name), ".")
	switch {
	case name == "name", name == "email", name == "signingkey", setting.NamesProtection():
		return false
	case name == "extraheader", strings.HasPrefix(setting.Key, "credential."), credential.IsName(name):
		return true
	case strings.HasPrefix(setting.Key, "alias.") && strings.HasPrefix(setting.Value, "!"):
		// A shell command can hold a credential in any shape.
		return true
	case !credential.AddressesArePlain(subsection), !credential.AddressesArePlain(setting.Value):
		return true
	case filepath.IsAbs(setting.Value) && !strings.Contains(setting.Value, " "):
		return credential.In(setting.Key)
	}
	return credential.In(setting.Key) || credential.In(setting.Value)
}

// GitEnv returns the variables that point git at the site's git files, and that pass a launcher's settings on.
// It also returns how many of those settings it left out for holding a credential.
func (s Site) GitEnv(p policy.Policy, fromLauncher []git.Setting) (env map[string]string, withheld int) {
	settings := []git.Setting{{Key: git.ExcludesFileKey, Value: s.IgnoreFile}}
	for _, setting := range fromLauncher {
		switch {
		case strings.EqualFold(setting.Key, git.ExcludesFileKey):
			// The site's ignore file has its lines.
		case setting.Value != "" && holdsCredential(setting):
			withheld++
		default:
			settings = append(settings, setting)
		}
	}
	env = map[string]string{"GIT_CONFIG_COUNT": strconv.Itoa(len(settings))}
	for i, setting := range settings {
		env["GIT_CONFIG_KEY_"+strconv.Itoa(i)] = setting.Key
		env["GIT_CONFIG_VALUE_"+strconv.Itoa(i)] = setting.Value
	}
	if s.GitConfigFile != "" && !p.SetsVariable(globalConfigVar) {
		env[globalConfigVar] = s.GitConfigFile
	}
	return env, withheld
}

// userGitConfigs are the user's own configuration files, in the order in which git reads them.
var userGitConfigs = []string{"~/.config/git/config", "~/.gitconfig"}

// GitFilePaths returns where the git files of the given name are kept in a folder.
func GitFilePaths(folder, name string) (config, ignore string) {
	stem := filepath.Join(folder, name)
	return stem + ".gitconfig", stem + ".gitignore"
}
