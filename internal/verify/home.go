package verify

import (
	"context"
	"errors"
	"path/filepath"
	"regexp"
	"strings"

	"fleet/internal/claude"
	"fleet/internal/jsonedit"
	"fleet/internal/probe"
	"fleet/internal/rule"
	"fleet/internal/safefile"
	"fleet/internal/settings"
)

// standIn is the user whose files the build on site gets: a scratch home with a
// copy of the real user's settings and trust, and none of their credentials.
func (v *visit) standIn() claude.User {
	home := filepath.Join(v.scratch, "home")
	return claude.User{Home: home, ConfigDir: filepath.Join(home, ".claude")}
}

// copyUserFiles fills the stand-in's home. The role's user gets to read the copy,
// so root must not be led by their symlinks to a file that is closed to them.
func (v *visit) copyUserFiles(to claude.User) error {
	place := safefile.Place{Dir: v.user.Dir(), Name: "settings.json", Follow: v.as == nil || v.role.FollowSymlinks}
	found, err := place.Read(settings.MaxSize)
	if err == nil && found.Exists {
		err = put(to.SettingsPath(), found.Data, 0o600)
	}
	state := claude.State{Onboarded: true, Projects: map[string]claude.ProjectState{}}
	key := claude.Project(v.dir)
	for path, project := range v.state.Projects {
		// The build picks the entry that counts, from all that it might.
		if path == key || strings.HasPrefix(v.dir+"/", strings.TrimSuffix(path, "/")+"/") {
			state.Projects[path] = claude.ProjectState{Trusted: project.Trusted}
		}
	}
	return errors.Join(err, put(to.StatePath(), jsonedit.Encode(state), 0o600), probe.HandOver(to.Home, v.as))
}

// restoreHome makes up for the scratch home. Each rule and directory that hangs
// on the user's home is given once more, with the real one spelled out.
//
// A build matches a command rule as text, so that "~/x" does not match the path
// in full. Those rules are given only for a command that was itself respelled.
func (v *visit) restoreHome(ctx context.Context, respelled bool) error {
	lists := map[string][]string{}
	for _, r := range v.loaded.Rules {
		if r.Ignored || rule.Parse(r.Text).IsCommand() && !respelled {
			continue
		}
		if spelled := v.spellOut(r); spelled != r.Text {
			lists[r.Behavior] = append(lists[r.Behavior], spelled)
		}
	}
	for source := range v.layers {
		for _, dir := range v.directories(source) {
			if dir == "~" || strings.HasPrefix(dir, "~/") {
				lists[directoryList] = append(lists[directoryList], v.absolute(dir))
			}
		}
	}
	// This takes the place of the permissions that were given last.
	return v.site.AddSettings(ctx, object{"permissions": jsonedit.Encode(lists)})
}

func (v *visit) spellOut(loaded probe.Rule) string {
	r := rule.Parse(loaded.Text)
	spec := r.Spec()
	switch {
	case r.IsCommand():
		spec = v.expandTilde(spec)
	case !r.IsPath():
		return loaded.Text
	case strings.HasPrefix(spec, "~/"):
		spec = "/" + v.user.Home + spec[1:]
	case loaded.Source == probe.UserSettings && strings.HasPrefix(spec, "/") && !strings.HasPrefix(spec, "//"):
		spec = "/" + v.user.Dir() + spec
	}
	if spec == r.Spec() {
		return loaded.Text
	}
	return r.Tool() + "(" + spec + ")"
}

var tilde = regexp.MustCompile(`(^|[\s<>])~(/|\s|$)`)

// expandTilde spells out the user's home where it starts a word of command.
func (v *visit) expandTilde(command string) string {
	return tilde.ReplaceAllString(command, "${1}"+strings.ReplaceAll(v.user.Home, "$", "$$")+"${2}")
}
