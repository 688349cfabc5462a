package verify

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"fleet/internal/claude"
	"fleet/internal/probe"
)

// startSite starts the build in the role's own folder, and asks what it loaded.
func (v *visit) startSite(ctx context.Context) error {
	user := v.standIn()
	if err := v.copyUserFiles(user); err != nil {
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
	return v.restoreHome(ctx, false)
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
