// Package claude knows where Claude Code keeps its files for a role, whether it
// trusts the role's folder, and how to start it there.
package claude

import (
	"cmp"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"fleet/internal/diag"
	"fleet/internal/policy"
	"fleet/internal/system/unixuser"
)

// ConfigDirVar is the variable that moves a user's Claude Code files.
const ConfigDirVar = "CLAUDE_CONFIG_DIR"

// User is the Unix user that a role runs as, and where their files are. Roles
// with equal Users share their user settings and their trust.
type User struct {
	unixuser.Owner
	Home string
	// ConfigDir is the value of CLAUDE_CONFIG_DIR, or "" if it is not set.
	ConfigDir string
}

// UserOf returns the user that role names, or else its folder's owner. The
// environment says where the files of whoever runs fleet are, and the account
// database says it for anyone else; having no account there is an error.
func UserOf(role *policy.Role) (User, error) {
	name := role.User
	if name == "" {
		name = otherOwner(role.Dir)
	}
	user, err := userNamed(name)
	if err != nil {
		return User{}, diag.At(role.Pos, "cannot find the home of role %s: %w", role.Name, err).
			Hintf("set the role's user to an account of this host, and HOME for your own")
	}
	if rest, ok := strings.CutPrefix(role.ConfigDir, "~/"); ok {
		user.ConfigDir = filepath.Join(user.Home, rest)
	} else if role.ConfigDir != "" {
		user.ConfigDir = role.ConfigDir
	}
	return user, nil
}

// otherOwner returns the number of dir's owner, or "" if fleet runs as that
// user or would be the one to create dir.
func otherOwner(dir string) string {
	info, err := os.Stat(dir)
	if err != nil || unixuser.OwnerOf(info).IsSelf() {
		return ""
	}
	return strconv.Itoa(unixuser.OwnerOf(info).UID)
}

func userNamed(name string) (User, error) {
	// Whoever runs fleet needs no account, and in a container often has none.
	if name == "" || name == strconv.Itoa(os.Geteuid()) {
		return self()
	}
	a, err := unixuser.Lookup(name)
	if err == nil && a.IsSelf() {
		return self()
	}
	return User{Owner: a.Owner, Home: a.Home}, err
}

func self() (user User, err error) {
	user.Owner = unixuser.Owner{UID: os.Geteuid(), GID: os.Getegid()}
	if user.Home, err = os.UserHomeDir(); err != nil {
		return user, err
	}
	if dir := os.Getenv(ConfigDirVar); dir != "" {
		user.ConfigDir, err = filepath.Abs(dir)
	}
	return user, err
}

// Dir returns the folder that holds the user's settings, agents, skills and commands.
func (u User) Dir() string { return cmp.Or(u.ConfigDir, filepath.Join(u.Home, ".claude")) }

// SettingsPath returns the user's settings file.
func (u User) SettingsPath() string { return filepath.Join(u.Dir(), "settings.json") }

// StatePath returns the user's .claude.json, which records what they trust. A build
// prefers the file's old name, where that exists.
func (u User) StatePath() string {
	legacy := filepath.Join(u.Dir(), ".config.json")
	if _, err := os.Stat(legacy); err == nil {
		return legacy
	}
	return filepath.Join(cmp.Or(u.ConfigDir, u.Home), ".claude.json")
}
