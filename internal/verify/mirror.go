package verify

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"fleet/internal/claude"
	"fleet/internal/jsonedit"
	"fleet/internal/policy"
	"fleet/internal/probe"
)

const (
	// asker is a subagent that leaves dontAsk, as any agent file may.
	asker     = "fleet-verify-asker"
	askerFile = "---\nname: " + asker + "\ndescription: Probe\npermissionMode: default\n---\nMake the call.\n"

	// patience outlasts the five seconds that Claude Code gives fleet's hook.
	patience = 7 * time.Second
)

// mirror is a build at work in a scratch copy of a role, where the role's
// folder, its user's home and every path in its rules lie under one prefix.
type mirror struct {
	*trial
	tree
	log string
}

// openMirror returns the role's mirror, which it starts on first use.
func (v *visit) openMirror() (*mirror, error) {
	if v.mirror != nil {
		return v.mirror, nil
	}
	base := filepath.Join(v.scratch, "mirror")
	m := &mirror{tree: tree{prefix: filepath.Join(base, "root")}, log: filepath.Join(base, "log.jsonl")}
	// The empty .git keeps the build from looking for a project further up.
	err := errors.Join(os.MkdirAll(m.prefix, 0o700), os.Mkdir(filepath.Join(base, ".git"), 0o700), probe.HandOver(base, v.as))
	if err != nil {
		return nil, err
	}
	if m.root, err = os.OpenRoot(m.prefix); err != nil {
		return nil, err
	}
	m.hand = func(name string) error { return m.root.Lchown(name, v.user.UID, v.user.GID) }
	v.mirror = m
	if err := v.furnish(m); err != nil {
		return nil, err
	}
	launch := v.launch(m.at(v.dir), m.at(v.user.Home), m.at(v.user.Dir()), "--disable-slash-commands")
	launch.Patience = patience
	// The real managed settings still apply, but their paths lie outside the mirror.
	managed := v.movedPermissions(m, probe.ManagedSettings)
	launch.Settings = func(map[string]string) any { return object{"permissions": jsonedit.Encode(managed)} }
	session, err := probe.Start(launch)
	if err != nil {
		return nil, err
	}
	m.trial = &trial{Session: session}
	return m, nil
}

// furnish writes the files that the build in the mirror starts from.
func (v *visit) furnish(m *mirror) error {
	user := claude.User{Home: v.user.Home, ConfigDir: v.user.Dir()}
	// Whatever the real folder loses for want of trust is left out of the copy.
	state := claude.State{Onboarded: true, Projects: map[string]claude.ProjectState{claude.Project(m.prefix): {Trusted: true}}}
	_, err := m.folder(user.Home)
	err = errors.Join(err,
		m.write(user.StatePath(), jsonedit.Encode(state)),
		m.write(filepath.Join(v.dir, ".claude/agents", asker+".md"), []byte(askerFile)),
	)
	for source, path := range map[probe.Source]string{
		probe.UserSettings:    user.SettingsPath(),
		probe.ProjectSettings: filepath.Join(v.dir, policy.SettingsFile),
		probe.LocalSettings:   filepath.Join(v.dir, claude.LocalFile),
	} {
		if _, loaded := v.layers[source]; loaded {
			err = errors.Join(err, m.write(path, append(jsonedit.Encode(v.harmlessCopy(m, source)), '\n')))
		}
	}
	return err
}

func (m *mirror) close() error {
	if m.trial == nil {
		return m.root.Close()
	}
	return errors.Join(m.Close(), m.root.Close())
}
