package verify

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"fleet/internal/claude"
	"fleet/internal/jsonedit"
	"fleet/internal/rule"
	"fleet/internal/rule/lazyregexp"
	"fleet/internal/settings"
	"fleet/internal/system/realpath"
	"fleet/internal/system/safefile"
	"fleet/internal/verify/probe"
)

// site is a build at work in the real launch folder, with every program that the role
// names switched off.
type site struct {
	*probe.Session
	*loaded
}

// startSite starts the build, and asks what it loaded.
func startSite(ctx context.Context, t *target) (*site, error) {
	user := standIn(t)
	if err := copyUserFiles(t, user); err != nil {
		return nil, err
	}
	// Neither flag touches permissions. The first loads no plugin, agent or skill,
	// and the second keeps the build from downloading plugins all the same.
	launch := t.launch(t.dir, user.Home, user.ConfigDir, "--safe-mode", "--bare")
	if t.elsewhere() {
		launch.Command = append(launch.Command, claude.ElsewhereFlags(t.role)...)
	} else if t.AsRun {
		launch.Command = append(launch.Command, claude.OwnSettingsFlags...)
	}
	overrides := newOverrides(t.onDisk)
	launch.Settings = overrides.settings
	session, err := probe.Start(launch)
	if err != nil {
		return nil, err
	}
	s := &site{Session: session}
	if s.loaded, err = inspect(ctx, t, session); err == nil {
		err = overrides.require(s.layers)
	}
	if err == nil {
		err = s.restoreHome(ctx, false)
	}
	if err != nil {
		return nil, errors.Join(err, session.Close())
	}
	return s, nil
}

// standIn is the user whose files the build on site gets: a scratch home with a
// copy of the real user's settings and trust, and none of their credentials.
func standIn(t *target) claude.User {
	home := filepath.Join(t.scratch, "home")
	return claude.User{Home: home, ConfigDir: filepath.Join(home, ".claude")}
}

// copyUserFiles fills the stand-in's home. The role's user gets to read the copy,
// so root must not be led by their symlinks to a file that is closed to them.
func copyUserFiles(t *target, to claude.User) error {
	place := safefile.Place{Dir: t.user.Dir(), Name: "settings.json", Follow: t.as == nil || t.role.FollowSymlinks}
	found, err := place.Read(settings.MaxSize)
	if err == nil && found.Exists {
		err = put(to.SettingsPath(), found.Data)
	}
	state := claude.State{Onboarded: true, Projects: map[string]claude.ProjectState{}}
	key := claude.Project(t.dir)
	for path, project := range t.state.Projects {
		// The build picks the entry that counts, from all that it might.
		if path == key || realpath.Within(path, t.dir) {
			state.Projects[path] = claude.ProjectState{Trusted: project.Trusted}
		}
	}
	if t.startedByRun() {
		state.Projects[key] = claude.ProjectState{Trusted: true}
	}
	return errors.Join(err, put(to.StatePath(), jsonedit.Encode(state)), probe.HandOver(to.Home, t.as))
}

// restoreHome makes up for the scratch home. Each rule and directory that hangs
// on the user's home is given once more, with the real one spelled out.
//
// A build matches a command rule as text, so that "~/x" does not match the path
// in full. Those rules are given only for a command that was itself respelled.
func (s *site) restoreHome(ctx context.Context, respelled bool) error {
	lists := map[string][]string{}
	for _, r := range s.rules {
		spelled := r.anchored(s.user).Reanchored(rule.HomeAnchor, s.user.Home)
		if respelled {
			spelled = spelled.MapCommand(s.expandTilde)
		}
		if spelled != r.Rule {
			lists[r.list.String()] = append(lists[r.list.String()], spelled.String())
		}
	}
	for _, l := range s.layers {
		for _, dir := range s.directories(l) {
			if dir == "~" || strings.HasPrefix(dir, "~/") {
				lists[directoriesKey] = append(lists[directoriesKey], s.absolute(dir))
			}
		}
	}
	// This takes the place of the permissions that were given last.
	return s.AddSettings(ctx, map[string]map[string][]string{"permissions": lists})
}

var tilde = lazyregexp.New(`(^|[\s<>])~(/|\s|$)`)

// expandTilde spells out the user's home where it starts a word of command.
func (s *site) expandTilde(command string) string {
	return tilde().ReplaceAllString(command, "${1}"+strings.ReplaceAll(s.user.Home, "$", "$$")+"${2}")
}
