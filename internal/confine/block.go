// Package confine decides what the commands of a confined role can reach, and
// writes that as the settings of Claude Code's own sandbox.
package confine

import (
	"cmp"
	"slices"

	"fleet/internal/policy"
)

// Block is the value of the settings key sandbox. Every field is always written,
// since each of the four switches fails open when it is left out.
type Block struct {
	Enabled                  bool        `json:"enabled"`
	FailIfUnavailable        bool        `json:"failIfUnavailable"`
	AllowUnsandboxedCommands bool        `json:"allowUnsandboxedCommands"`
	AutoAllowBashIfSandboxed bool        `json:"autoAllowBashIfSandboxed"`
	Filesystem               Filesystem  `json:"filesystem"`
	Network                  Network     `json:"network"`
	Credentials              Credentials `json:"credentials"`
}

// Filesystem says what commands may read and write. They read all that is not
// hidden, and write the launch folder and a temporary folder besides AllowWrite.
type Filesystem struct {
	// DenyRead may hold patterns. The other lists hold paths.
	DenyRead   []string `json:"denyRead"`
	AllowRead  []string `json:"allowRead"`
	AllowWrite []string `json:"allowWrite"`
	DenyWrite  []string `json:"denyWrite"`
}

// Network says which hosts commands may reach.
type Network struct {
	// StrictAllowlist counts only in --settings. It keeps an unlisted host from
	// waiting for a person outside dontAsk.
	StrictAllowlist bool     `json:"strictAllowlist"`
	AllowedDomains  []string `json:"allowedDomains"`
}

// Credentials says which variables commands do not get.
type Credentials struct {
	EnvVars []EnvVar `json:"envVars"`
}

// EnvVar is one such variable.
type EnvVar struct {
	Name string `json:"name"`
	Mode string `json:"mode"`
}

// CredentialVariables are those by which Claude Code signs in, to Anthropic or to a
// cloud provider, and the one that holds the secret of an MCP client.
var CredentialVariables = []string{
	"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_CUSTOM_HEADERS", "ANTHROPIC_IDENTITY_TOKEN",
	"ANTHROPIC_ENVIRONMENT_KEY", "ANTHROPIC_AWS_API_KEY", "ANTHROPIC_FOUNDRY_API_KEY", "ANTHROPIC_FOUNDRY_AUTH_TOKEN",
	"CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CODE_OAUTH_REFRESH_TOKEN", "CLAUDE_CODE_SESSION_ACCESS_TOKEN",
	"CLAUDE_CODE_SESSION_IDENTITY_TOKEN", "CLAUDE_CODE_MESSAGING_TOKEN", "CLAUDE_CODE_CLIENT_KEY_PASSPHRASE",
	"CLAUDE_TRUSTED_DEVICE_TOKEN", "MCP_CLIENT_SECRET",
	"AWS_BEARER_TOKEN_BEDROCK", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_CONTAINER_AUTHORIZATION_TOKEN",
	"AZURE_CLIENT_SECRET",
}

// gitConfiguration is the part of the home without which git knows no author.
var gitConfiguration = []string{"~/.gitconfig", "~/.config/git/config", "~/.config/git/attributes"}

// Build returns the block of a confined role for one launch.
func Build(p policy.Policy, site Site, launch Launch) Block {
	launch.Dir = cmp.Or(launch.Dir, site.Dir)
	block := Block{
		Enabled: true, FailIfUnavailable: true,
		Filesystem: filesystem(p, site, launch),
		Network:    Network{StrictAllowlist: true, AllowedDomains: append([]string{}, p.Confine.List(policy.ConfineDomains)...)},
	}
	for _, name := range slices.Concat(CredentialVariables, p.Confine.List(policy.ConfineHideEnv)) {
		if variable := (EnvVar{name, "deny"}); !slices.Contains(block.Credentials.EnvVars, variable) {
			block.Credentials.EnvVars = append(block.Credentials.EnvVars, variable)
		}
	}
	return block
}

func filesystem(p policy.Policy, site Site, launch Launch) Filesystem {
	writable := launch.paths(p.Directories, p.Confine.List(policy.ConfineWrite))
	denied := launch.paths(p.Confine.List(policy.ConfineHide), deniedReads(p.Deny, launch))
	git := slices.DeleteFunc(launch.paths(gitConfiguration), func(path string) bool { return anyHolds(denied, path) })

	return Filesystem{
		DenyRead:   launch.paths([]string{Home}, site.unreadable(), launch.Private, denied),
		AllowRead:  launch.paths([]string{launch.Dir}, launch.Readable, writable, p.Confine.List(policy.ConfineRead), git, []string{site.IgnoreFile}),
		AllowWrite: writable,
		DenyWrite:  site.unwritable(launch, writable),
	}
}
