package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// Setting is one entry of git's configuration.
type Setting struct {
	// Key is as git lists it, with the section and the last name in lower case.
	Key   string
	Value string
}

// User is somebody whose configuration is read.
type User struct {
	Home string
	// Credential is nil for the user who runs fleet, whose environment then counts too.
	Credential *syscall.Credential
}

// UserConfig is what git takes from the user. It holds nothing of a repository's own configuration, which an agent
// may have written.
type UserConfig struct {
	// Global holds the settings of the user's files, with their includes resolved, and Files names those files.
	Global []Setting
	Files  []string
	// FromEnvironment holds what GIT_CONFIG_COUNT and GIT_CONFIG_PARAMETERS give.
	FromEnvironment []Setting
	// Ignores is the text of the user's ignore file.
	Ignores string
}

// ExcludesFileKey is the setting that names the user's ignore file.
const ExcludesFileKey = "core.excludesFile"

// maxIgnoresSize is the most bytes that the user's ignore file may have.
const maxIgnoresSize = 1 << 20

// Config returns the user's configuration as it applies in dir. It is empty on a host without git.
func (u User) Config(ctx context.Context, dir string) (UserConfig, error) {
	listing, err := u.output(ctx, dir, "git", "config", "--list", "--includes", "--show-scope", "--show-origin", "-z")
	if errors.Is(err, exec.ErrNotFound) {
		return UserConfig{}, nil
	}
	if err != nil {
		return UserConfig{}, err
	}
	var config UserConfig
	ignoreFile := u.defaultIgnoreFile()
	for fields := strings.Split(listing, "\x00"); len(fields) >= 3; fields = fields[3:] {
		setting := parseSetting(fields[2])
		switch scope := fields[0]; scope {
		case "system":
		case "global":
			config.Global = append(config.Global, setting)
			config.Files = append(config.Files, strings.TrimPrefix(fields[1], "file:"))
		case "command":
			config.FromEnvironment = append(config.FromEnvironment, setting)
		default:
			continue
		}
		if strings.EqualFold(setting.Key, ExcludesFileKey) {
			ignoreFile = setting.Value
		}
	}
	slices.Sort(config.Files)
	config.Files = slices.Compact(config.Files)
	config.Ignores, err = u.readIgnores(ctx, ignoreFile)
	return config, err
}

func parseSetting(entry string) Setting {
	key, value, hasValue := strings.Cut(entry, "\n")
	if !hasValue {
		value = "true"
	}
	return Setting{Key: key, Value: value}
}

func (u User) defaultIgnoreFile() string {
	folder := filepath.Join(u.Home, ".config")
	if u.Credential == nil {
		folder = cmp.Or(os.Getenv("XDG_CONFIG_HOME"), folder)
	}
	return filepath.Join(folder, "git", "ignore")
}

func (u User) readIgnores(ctx context.Context, path string) (string, error) {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		path = filepath.Join(u.Home, rest)
	}
	// A relative path would lead into the repository, where an agent could make it a link to a secret.
	if !filepath.IsAbs(path) {
		return "", nil
	}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, os.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return "", nil
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", nil
	case info.Size() > maxIgnoresSize:
		return "", fmt.Errorf("%s is over the limit of %d MiB", path, maxIgnoresSize>>20)
	}
	// The user chooses the path, so it is read with the user's rights and never with root's.
	return u.output(ctx, "/", "cat", path)
}

// output runs a program as the user.
func (u User) output(ctx context.Context, dir, program string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = dir
	cmd.Env = []string{"HOME=" + u.Home}
	if u.Credential == nil {
		cmd.Env = append(cmd.Env, os.Environ()...)
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: u.Credential}
	out, err := cmd.Output()
	return string(out), withReason(err)
}

var configEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// FormatConfig returns the text of a configuration file that holds the settings.
func FormatConfig(settings []Setting) string {
	var text strings.Builder
	for _, setting := range settings {
		section, name, _ := strings.Cut(setting.Key, ".")
		if dot := strings.LastIndex(name, "."); dot >= 0 {
			section += ` "` + configEscaper.Replace(name[:dot]) + `"`
			name = name[dot+1:]
		}
		fmt.Fprintf(&text, "[%s]\n\t%s = \"%s\"\n", section, name, configEscaper.Replace(setting.Value))
	}
	return text.String()
}

var patternEscaper = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?")

// IgnorePattern returns the line of an ignore file that matches one path, given from the top of the repository.
func IgnorePattern(path string) string { return "/" + patternEscaper.Replace(path) }
