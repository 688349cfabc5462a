package git

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"fleet/internal/rule/lazyregexp"
	"fleet/internal/system/realpath"
)

// Protections says where the files are that keep git from committing the wrong thing. Git passes over each of them in
// silence if it is missing. All paths are absolute.
type Protections struct {
	// UserPaths holds the real paths of the hooks, attributes and templates that the user's own configuration names.
	UserPaths []string
	// Files holds what the repository relies on: its hooks, its ignore file, and the included files that name those.
	Files []string
	// Ignores is the text of the ignore file that the repository's own configuration names. An agent may have pointed
	// that at a secret, so the text may be shown only to somebody who can read all of Files.
	Ignores string
}

// hooksPathKey is the setting that names the folder of hooks, as git lists it.
const hooksPathKey = "core.hookspath"

// protectionKeys matches the settings whose value is the path of a protection.
var protectionKeys = lazyregexp.New(`^(core\.(hookspath|excludesfile|attributesfile)|init\.templatedir)$`)

// Protections returns those that apply in dir. There are none on a host without git.
func (u User) Protections(ctx context.Context, dir string) (Protections, error) {
	settings, err := u.pathSettings(ctx, dir)
	if err != nil {
		return Protections{}, err
	}
	var found Protections
	root := Root(dir)
	for _, setting := range settings {
		isIgnoreFile := strings.EqualFold(setting.Key, ExcludesFileKey)
		switch {
		case setting.isUsers() && !isIgnoreFile:
			found.UserPaths = append(found.UserPaths, userPaths(setting.Setting)...)
		case setting.isUsers():
			// [User.Config] reads the user's ignore file.
		case isIgnoreFile:
			if err := u.addIgnoreFile(ctx, &found, fromFolder(root, setting.Value)); err != nil {
				return Protections{}, err
			}
		case setting.Key == hooksPathKey && filepath.IsAbs(setting.origin):
			found.Files = append(found.Files, setting.origin)
		}
	}
	found.Files = append(found.Files, u.activeHooks(ctx, root, settings)...)
	return found, nil
}

// activeHooks returns the hooks that git runs in the working tree at root. A folder that the user's own files name is
// given by its real path, as in a copy of those files.
func (u User) activeHooks(ctx context.Context, root string, settings []pathSetting) []string {
	if root == "" {
		return nil
	}
	answer, err := u.output(ctx, root, "git", "rev-parse", "--git-path", "hooks")
	if err != nil {
		// Git does not take the folder for a repository, so it runs no hooks there.
		return nil
	}
	folder := fromFolder(root, strings.TrimSuffix(answer, "\n"))
	if slices.ContainsFunc(settings, func(s pathSetting) bool { return s.Key == hooksPathKey && s.scope == "global" }) {
		folder = realpath.Of(folder)
	}
	return hooksIn(folder)
}

// NamesProtection reports whether the value of the setting is the path of one of the [Protections].
func (s Setting) NamesProtection() bool { return protectionKeys().MatchString(s.Key) }

// pathSetting is a setting whose value is a path, with ~ expanded.
type pathSetting struct {
	Setting
	// origin is the file that holds the setting.
	origin string
	// scope is system, global, local, worktree or command.
	scope string
}

// isUsers reports whether the setting is not a repository's own.
func (s pathSetting) isUsers() bool {
	return slices.Contains([]string{"system", "global", "command"}, s.scope)
}

// pathSettings returns the setting that is in force for each of protectionKeys.
func (u User) pathSettings(ctx context.Context, dir string) ([]pathSetting, error) {
	listing, err := u.output(ctx, dir, "git", "config", "--includes", "--show-scope", "--show-origin", "-z",
		"--type=path", "--get-regexp", protectionKeys().String())
	var exit *exec.ExitError
	noneIsSet := errors.As(err, &exit) && exit.ExitCode() == 1
	if noneIsSet || errors.Is(err, exec.ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var settings []pathSetting
	for fields := strings.Split(listing, "\x00"); len(fields) >= 3; fields = fields[3:] {
		setting := pathSetting{
			Setting: parseSetting(fields[2]),
			origin:  strings.TrimPrefix(fields[1], "file:"),
			scope:   fields[0],
		}
		settings = slices.DeleteFunc(settings, func(earlier pathSetting) bool { return earlier.Key == setting.Key })
		settings = append(settings, setting)
	}
	return settings, nil
}

// userPaths returns the path of a setting if it exists and, for a folder of hooks, each hook in it.
func userPaths(setting Setting) []string {
	if _, err := os.Stat(setting.Value); err != nil || !filepath.IsAbs(setting.Value) {
		return nil
	}
	paths := []string{realpath.Of(setting.Value)}
	if setting.Key == hooksPathKey {
		for _, hook := range hooksIn(setting.Value) {
			paths = append(paths, realpath.Of(hook))
		}
	}
	return paths
}

func (u User) addIgnoreFile(ctx context.Context, found *Protections, path string) error {
	// A file of /proc has no size, and could hold the caller's variables.
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
		found.Files = append(found.Files, path)
		found.Ignores, err = u.readIgnores(ctx, path)
		return err
	}
	return nil
}

// hooksIn returns the programs in a folder that git may run. The name of a hook has no dot, unlike that of a sample.
func hooksIn(folder string) []string {
	entries, _ := os.ReadDir(folder) // Git finds no hooks there either.
	var hooks []string
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		info, err := os.Stat(path)
		isProgram := err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
		if isProgram && !strings.Contains(entry.Name(), ".") {
			hooks = append(hooks, path)
		}
	}
	return hooks
}

func fromFolder(folder, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(folder, path)
}
