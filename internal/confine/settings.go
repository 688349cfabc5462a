package confine

import (
	"maps"
	"slices"

	"fleet/internal/jsonedit"
	"fleet/internal/policy"
)

// Placeholders are the empty files that the sandbox puts in the launch folder while a
// command runs, in place of those that it guards and that are missing.
var Placeholders = []string{
	".bash_profile", ".bashrc", ".gitconfig", ".gitmodules", ".idea", ".mcp.json", ".profile", ".ripgreprc",
	".vscode", ".zprofile", ".zshrc", ".claude", "CLAUDE.md", "CLAUDE.local.md",
}

// GitEnv returns the variables that make git ignore the placeholders, on which
// git add -A would fail.
func (s Site) GitEnv() map[string]string {
	return map[string]string{"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "core.excludesFile", "GIT_CONFIG_VALUE_0": s.IgnoreFile}
}

// Settings returns the keys that a sync writes for a role: none unless it is confined.
// The other keys under sandbox stay the operator's.
func Settings(p policy.Policy, site *Site) []policy.Setting {
	if p.Confine == nil || site == nil {
		return nil
	}
	block, _ := jsonedit.Parse("", jsonedit.Encode(Build(p, *site, Launch{}))) // Encoded JSON always parses.
	var settings []policy.Setting
	for _, key := range Keys {
		if key.Written {
			path := key.Path()
			settings = append(settings, policy.Setting{Path: path, Value: block.Root().Get(path[1:]...).JSON()})
		}
	}
	env := site.GitEnv()
	for _, name := range slices.Sorted(maps.Keys(env)) {
		settings = append(settings, setting(env[name], "env", name))
	}
	return settings
}

func setting(value any, path ...string) policy.Setting {
	return policy.Setting{Path: path, Value: jsonedit.Encode(value)}
}
