package verify

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"fleet/internal/claude"
	"fleet/internal/policy"
	"fleet/internal/probe"
)

// standIn is the user whose files the build on site gets: a scratch home with a
// copy of the real user's settings and trust, and none of their credentials.
func (v *visit) standIn() claude.User {
	home := filepath.Join(v.scratch, "home")
	return claude.User{Home: home, ConfigDir: filepath.Join(home, ".claude")}
}

// startSite starts the build in the role's own folder, and asks what it loaded.
func (v *visit) startSite(ctx context.Context) error {
	user := v.standIn()
	settings, err := claude.ReadFile(v.user.SettingsPath())
	if err != nil {
		return err
	}
	if settings != nil {
		err = put(user.SettingsPath(), settings, 0o600)
	}
	if err := errors.Join(err, put(user.StatePath(), encode(v.state), 0o600), probe.HandOver(user.Home, v.as)); err != nil {
		return err
	}
	seal := newSeal(append(claude.LocalFiles(v.dir), v.role.SettingsPath(), user.SettingsPath()))
	// Neither flag touches permissions. The first loads no plugin, agent or skill,
	// and the second keeps the build from downloading plugins all the same.
	launch := v.launch(v.dir, user.Home, user.ConfigDir, "--safe-mode", "--bare")
	launch.Settings = seal.settings
	session, err := probe.Start(launch)
	if err != nil {
		return err
	}
	v.site = &trial{Session: session}

	if v.version, err = session.Version(ctx); err != nil {
		return err
	}
	if v.loaded, err = session.Permissions(ctx); err != nil {
		return err
	}
	if v.layers, err = readLayers(ctx, session); err != nil {
		return err
	}
	if err := seal.holds(v.layers); err != nil {
		return err
	}
	return v.restoreHome(ctx)
}

func readLayers(ctx context.Context, session *probe.Session) (map[probe.Source]document, error) {
	list, err := session.Layers(ctx)
	layers := map[probe.Source]document{}
	for _, layer := range list {
		var doc document
		if err := json.Unmarshal(layer.Settings, &doc.object); err != nil {
			return nil, fmt.Errorf("the build %w: its %s are not an object", probe.ErrProtocol, layer.Source)
		}
		layers[layer.Source] = doc
	}
	return layers, err
}

// restoreHome makes up for the scratch home. Each rule and directory that hangs
// on the user's home is given once more, with the real one spelled out.
func (v *visit) restoreHome(ctx context.Context) error {
	lists := map[string][]string{}
	for _, rule := range v.loaded.Rules {
		if spelled := v.spellOut(rule); spelled != rule.Text && !rule.Ignored {
			lists[rule.Behavior] = append(lists[rule.Behavior], spelled)
		}
	}
	for source := range v.layers {
		for _, dir := range v.directories(source) {
			if dir == "~" || strings.HasPrefix(dir, "~/") {
				lists[directoryList] = append(lists[directoryList], v.absolute(dir))
			}
		}
	}
	if len(lists) == 0 {
		return nil
	}
	return v.site.AddSettings(ctx, object{"permissions": encode(lists)})
}

func (v *visit) spellOut(loaded probe.Rule) string {
	rule := policy.Rule(loaded.Text)
	spec := rule.Spec()
	switch {
	case rule.IsCommand():
		spec = v.expandTilde(spec)
	case !rule.IsPath():
		return loaded.Text
	case strings.HasPrefix(spec, "~/"):
		spec = "/" + v.user.Home + spec[1:]
	case loaded.Source == probe.UserSettings && strings.HasPrefix(spec, "/") && !strings.HasPrefix(spec, "//"):
		spec = "/" + v.user.Dir() + spec
	}
	if spec == rule.Spec() {
		return loaded.Text
	}
	return rule.Tool() + "(" + spec + ")"
}

var tilde = regexp.MustCompile(`(^|[\s<>])~(/|\s|$)`)

// expandTilde spells out the user's home where it starts a word of command.
func (v *visit) expandTilde(command string) string {
	return tilde.ReplaceAllString(command, "${1}"+strings.ReplaceAll(v.user.Home, "$", "$$")+"${2}")
}

// absolute resolves a path as a tool would: from the home, the root or the role.
func (v *visit) absolute(path string) string {
	switch {
	case path == "~" || strings.HasPrefix(path, "~/"):
		return filepath.Join(v.user.Home, path[1:])
	case filepath.IsAbs(path):
		return filepath.Clean(path)
	}
	return filepath.Join(v.dir, path)
}

// directories returns the additional directories that count from source.
func (v *visit) directories(source probe.Source) []string {
	if source == probe.ProjectSettings && !v.state.Trusts(v.dir) {
		return nil
	}
	return field[[]string](v.layers[source].permissions(), directoryList)
}
