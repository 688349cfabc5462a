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
	// DeniedDomains holds only what a launch keeps from the user's settings.
	DeniedDomains []string `json:"deniedDomains,omitempty"`
	// AllowAllUnixSockets is left out unless it is true, since Claude Code's default is the tight value.
	AllowAllUnixSockets bool `json:"allowAllUnixSockets,omitempty"`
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

// gitAttributes is the one file of the home that git reads in place. [GitFiles] stands in for the others.
const gitAttributes = "~/.config/git/attributes"

// Build returns the block of a confined role for one launch.
func Build(p policy.Policy, site Site, launch Workspace) Block {
	launch.Dir = cmp.Or(launch.Dir, site.Dir)
	block := Block{
		Enabled: true, FailIfUnavailable: true,
		Filesystem: filesystem(p, site, launch),
		Network: Network{
			StrictAllowlist:     true,
			AllowedDomains:      append([]string{}, p.Confine.List(policy.ConfineDomains)...),
			AllowAllUnixSockets: p.Confine.AllowsUnixSockets(),
		},
	}
	block.Credentials.Hide(alwaysHidden(p))
	block.Credentials.Hide(wellKnownHidden(p))
	block.Credentials.Hide(site.hiddenSecretVariables(p))
	return block
}

func filesystem(p policy.Policy, site Site, launch Workspace) Filesystem {
	writable := launch.paths(launch.gitFolders(), p.Directories, p.Confine.List(policy.ConfineWrite))
	denied := launch.paths(p.Confine.List(policy.ConfineHide), deniedReads(p.Deny, launch))
	gitFiles := append([]string{gitAttributes, site.GitConfigFile, site.IgnoreFile}, site.UserGitFiles...)
	gitFiles = slices.DeleteFunc(launch.paths(gitFiles), func(path string) bool {
		return anyHolds(denied, path) && path != site.GitConfigFile && path != site.IgnoreFile
	})
	readable := p.Confine.List(policy.ConfineRead)
	if launch.Skills != "" {
		// What is hidden in the role's own folder stays hidden in its skills.
		own := Workspace{Dir: site.Dir, Home: launch.Home}
		denied = append(denied, own.paths(p.Confine.List(policy.ConfineHide), deniedReads(p.Deny, own))...)
		if !anyHolds(denied, launch.Skills) {
			readable = slices.Concat(readable, []string{launch.Skills})
		}
	}

	return Filesystem{
		DenyRead:   launch.paths([]string{Home}, site.unreadable(), launch.Private, denied),
		AllowRead:  launch.paths([]string{launch.Dir}, launch.Readable, writable, readable, gitFiles),
		AllowWrite: writable,
		DenyWrite:  launch.paths(site.unwritable(launch, writable), launch.Guarded),
	}
}
