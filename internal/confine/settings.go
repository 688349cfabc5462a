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
	b := Build(p, *site, Launch{})
	settings := []policy.Setting{
		setting(b.Enabled, "sandbox", "enabled"),
		setting(b.FailIfUnavailable, "sandbox", "failIfUnavailable"),
		setting(b.AllowUnsandboxedCommands, "sandbox", "allowUnsandboxedCommands"),
		setting(b.AutoAllowBashIfSandboxed, "sandbox", "autoAllowBashIfSandboxed"),
		setting(b.Filesystem.DenyRead, "sandbox", "filesystem", "denyRead"),
		setting(b.Filesystem.AllowRead, "sandbox", "filesystem", "allowRead"),
		setting(b.Filesystem.AllowWrite, "sandbox", "filesystem", "allowWrite"),
		setting(b.Filesystem.DenyWrite, "sandbox", "filesystem", "denyWrite"),
		setting(b.Network.StrictAllowlist, "sandbox", "network", "strictAllowlist"),
		setting(b.Network.AllowedDomains, "sandbox", "network", "allowedDomains"),
		setting(b.Credentials.EnvVars, "sandbox", "credentials", "envVars"),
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
