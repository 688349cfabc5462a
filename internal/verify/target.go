package verify

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"fleet/internal/claude"
	"fleet/internal/diag"
	"fleet/internal/policy"
	"fleet/internal/rule"
	"fleet/internal/system/realpath"
	"fleet/internal/system/unixuser"
	"fleet/internal/verify/probe"
)

// target is what is known of a role before any build is started.
type target struct {
	Prober
	role *policy.Role
	// dir is where the launch folder really is.
	dir  string
	user claude.User
	// as is the user to start builds as, unless that is whoever runs fleet.
	as    *unixuser.Owner
	state claude.State
	// onDisk holds the settings files as fleet reads them.
	onDisk       claude.Layers
	managedFlags []string
	// scratch is a folder that the caller must remove.
	scratch string
}

func newTarget(p Prober, role *policy.Role) (t *target, err error) {
	t = &target{Prober: p, role: role, dir: realpath.Of(cmp.Or(p.Dir, role.Dir))}
	if _, err := os.Stat(role.Dir); err != nil {
		return nil, diag.Errorf("the role has no folder: %w", err).Hintf("run fleet sync")
	}
	if t.managedFlags, err = managedFlags(p.ManagedDir); err != nil {
		return nil, err
	}
	if t.user, err = claude.UserOf(role); err != nil {
		return nil, err
	}
	if !t.user.IsSelf() {
		if !unixuser.IsRoot() {
			return nil, diag.Errorf("the role runs as another user (uid %d)", t.user.UID).
				Hintf("run fleet as that user, or as root")
		}
		t.as = &t.user.Owner
	}
	if t.state, err = t.user.ReadState(); err != nil {
		return nil, err
	}
	t.onDisk = claude.NewReader(p.ManagedDir).Layers(role.Dir, t.user)
	t.scratch, err = newScratch()
	return t, err
}

func newScratch() (string, error) {
	dir, err := probe.Scratch()
	if err != nil {
		return "", err
	}
	if strings.ContainsAny(dir, `*?[\`) {
		err = diag.Errorf("the scratch folder %s would read as a pattern in a rule", dir).
			Hintf("set TMPDIR to a plainer path")
	}
	// The role's user may pass through, to the folders that are handed to them.
	if err := errors.Join(err, os.Chmod(dir, 0o711)); err != nil {
		return "", errors.Join(err, os.Remove(dir))
	}
	return dir, nil
}

// elsewhere reports whether the role is probed as fleet run --dir starts it.
func (t *target) elsewhere() bool { return t.Dir != "" }

// startedByRun reports whether the role is probed as fleet run starts it, in any folder.
func (t *target) startedByRun() bool { return t.AsRun || t.elsewhere() }

// trusted reports whether the role's allows count. Where the folder is not trusted, fleet run passes them on.
func (t *target) trusted() bool { return t.startedByRun() || t.state.Trusts(t.dir) }

func (t *target) trustHint() string { return "run fleet trust " + t.role.Name }

// ownFile returns the role's settings file as it stands, which is empty if it cannot be read.
func (t *target) ownFile() *claude.Layer { return t.onDisk.Of(claude.ProjectScope) }

func (t *target) place() rule.Place { return claude.PlaceAt(t.dir, t.user.Home) }

// absolute resolves a path as a tool would: from the home, the root or the launch folder.
func (t *target) absolute(path string) string {
	return rule.Place{Project: t.dir, Home: t.user.Home}.Abs(rule.Call{Tool: "Read", Input: path})
}

// launch is what every start of the build has in common.
func (t *target) launch(dir, home, configDir string, flags ...string) probe.Config {
	command := append([]string{t.Claude, "--strict-mcp-config", "--no-session-persistence"}, t.managedFlags...)
	return probe.Config{
		Command: append(command, flags...),
		Dir:     dir,
		Home:    home,
		User:    t.as,
		Timeout: t.Timeout,
		Inert:   true,
		Env: map[string]string{
			claude.ConfigDirVar: configDir,
			// Each of these would write in, or run programs from, the role's folder.
			"CLAUDE_CODE_DISABLE_AUTO_MEMORY":      "1",
			"CLAUDE_CODE_DISABLE_CRON":             "1",
			"CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS": "1",
			"GIT_OPTIONAL_LOCKS":                   "0",
			"GIT_ALLOW_PROTOCOL":                   "none",
			"GIT_CONFIG_COUNT":                     "1",
			"GIT_CONFIG_KEY_0":                     "core.fsmonitor",
			"GIT_CONFIG_VALUE_0":                   "false",
		},
	}
}

// put writes a scratch file and the folders above it.
func put(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}

func isMissing(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, os.ErrNotExist)
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
