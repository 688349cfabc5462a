package confine

import (
	"maps"
	"slices"

	"fleet/internal/jsonedit"
	"fleet/internal/policy"
)

// Settings returns the keys that a sync writes for a role: none unless it is confined.
// The other keys under sandbox stay the operator's.
func Settings(p policy.Policy, site *Site) []policy.Setting {
	if p.Confine == nil || site == nil {
		return nil
	}
	block, _ := jsonedit.Parse("", jsonedit.Encode(Build(p, *site, Workspace{}))) // Encoded JSON always parses.
	var settings []policy.Setting
	for _, key := range Keys {
		if key.Written {
			path := key.Path()
			settings = append(settings, policy.Setting{Path: path, Value: block.Root().Get(path[1:]...).JSON()})
		}
	}
	if p.Confine.AllowsUnixSockets() {
		settings = append(settings, setting(true, Key{Name: KeyUnixSockets}.Path()...))
	}
	env, _ := site.GitEnv(p, nil)
	maps.Copy(env, site.NetworkEnv(p))
	for _, name := range slices.Sorted(maps.Keys(env)) {
		settings = append(settings, setting(env[name], "env", name))
	}
	return settings
}

func setting(value any, path ...string) policy.Setting {
	return policy.Setting{Path: path, Value: jsonedit.Encode(value)}
}
