package verify

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"fleet/internal/claude"
	"fleet/internal/diag"
	"fleet/internal/policy"
	"fleet/internal/probe"
	"fleet/internal/unixuser"
)

// visit is the probing of one role, with all that must be cleared away after it.
type visit struct {
	Prober
	role *policy.Role
	// dir is where the role's folder really is.
	dir  string
	user claude.User
	// as is the user to start builds as, unless that is whoever runs fleet.
	as      *unixuser.Owner
	state   claude.State
	managed []string
	// file is the role's settings file as it stands, which is empty if it cannot be read.
	file    document
	scratch string

	// What the build on site loaded.
	version string
	loaded  probe.Permissions
	layers  map[probe.Source]document

	site   *trial
	mirror *mirror // started when first needed
}

func (p Prober) begin(ctx context.Context, role *policy.Role) (*visit, error) {
	v := &visit{Prober: p, role: role, dir: claude.RealPath(role.Dir)}
	if err := v.prepare(); err != nil {
		return nil, errors.Join(err, v.end())
	}
	if err := v.startSite(ctx); err != nil {
		return nil, errors.Join(err, v.end())
	}
	return v, nil
}

func (v *visit) prepare() (err error) {
	if _, err := os.Stat(v.dir); err != nil {
		return diag.Errorf("the role has no folder: %w", err).Hintf("run fleet sync")
	}
	_ = claude.ReadJSON(v.role.SettingsPath(), &v.file.object) // The build will say what is wrong with it.
	if v.managed, err = managedFlags(v.ManagedDir); err != nil {
		return err
	}
	if v.user, err = claude.UserOf(v.role); err != nil {
		return err
	}
	if !v.user.IsSelf() {
		if !unixuser.IsRoot() {
			return diag.Errorf("the role runs as another user (uid %d)", v.user.UID).Hintf("run fleet as that user, or as root")
		}
		v.as = &v.user.Owner
	}
	if v.state, err = v.user.ReadState(); err != nil {
		return err
	}
	if v.scratch, err = probe.Scratch(); err != nil {
		return err
	}
	if strings.ContainsAny(v.scratch, `*?[\`) {
		return diag.Errorf("the scratch folder %s would read as a pattern in a rule", v.scratch).Hintf("set TMPDIR to a plainer path")
	}
	// The role's user may pass through, to the folders that are handed to them.
	return errors.Join(os.Chmod(v.scratch, 0o711), put(v.shell(), []byte(nullShell), 0o755), os.Chmod(v.shell(), 0o755))
}

// end stops the builds before it removes their shell: one that finds its shell
// gone takes a real one.
func (v *visit) end() error {
	var err error
	if v.site != nil {
		err = v.site.Close()
	}
	if v.mirror != nil {
		err = errors.Join(err, v.mirror.close())
	}
	return errors.Join(err, os.RemoveAll(v.scratch))
}

// shell is the path of the null shell. A build accepts it only by this name.
func (v *visit) shell() string { return filepath.Join(v.scratch, "bash") }

// launch is what the two starts of the build have in common.
func (v *visit) launch(dir, home, configDir string, flags ...string) probe.Launch {
	command := append([]string{v.Claude, "--strict-mcp-config", "--no-session-persistence"}, v.managed...)
	return probe.Launch{
		Command: append(command, flags...), Dir: dir, Home: home, User: v.as, Timeout: v.Timeout,
		Env: map[string]string{
			claude.ConfigDirVar: configDir,
			"CLAUDE_CODE_SHELL": v.shell(),
			"SHELL":             v.shell(),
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
