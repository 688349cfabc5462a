package state

import (
	"encoding/json"

	"fleet/internal/manifest"
	"fleet/internal/policy"
)

// This file is the only code that knows the shapes of format 1. Each function leaves a value of the present format
// as it is, so a state directory whose migration was cut short can be read, and migrated again.

// upgradeWritten brings a role's record, which may be nil, from format 1 to the present format.
func upgradeWritten(w *Written) {
	if w == nil {
		return
	}
	// The first release did not record the manifest.
	if w.Origin.Manifest == "" {
		w.Origin.Manifest = manifest.FileName
	}
	// It recorded the user and the config_dir only for some roles.
	if w.Run.Identity == (policy.Identity{}) {
		w.Run.Identity.Unknown = true
	}
	site := w.Site
	if site == nil || site.Manifest != "" || len(site.Protected) == 0 || len(site.Hidden) == 0 {
		return
	}
	// The manifest and the state directory stood at the head of two lists.
	site.Manifest = site.Protected[0]
	site.Protected = site.Protected[1:]
	site.StateDir = site.Hidden[0]
	site.Hidden = site.Hidden[1:]
	// These two lists were the same for every role, and so were not stored.
	site.Instructions = []string{".claude", "CLAUDE.md", "CLAUDE.local.md"}
	site.UserGitFiles = []string{"~/.gitconfig", "~/.config/git/config"}
}

// upgradeVerified brings the text of verified.json from format 1 to the present format. There a role had one
// version, or a list of versions, with no policy. Damaged text is returned as it is.
func upgradeVerified(text []byte) []byte {
	var stored map[string]json.RawMessage
	if json.Unmarshal(text, &stored) != nil {
		return text
	}
	roles := map[string][]pass{}
	for dir, value := range stored {
		var items []json.RawMessage
		if json.Unmarshal(value, &items) != nil {
			items = []json.RawMessage{value}
		}
		for _, item := range items {
			var p pass
			if json.Unmarshal(item, &p.Version) != nil && json.Unmarshal(item, &p) != nil {
				return text
			}
			roles[dir] = append(roles[dir], p)
		}
	}
	return encodeVerified(roles)
}
