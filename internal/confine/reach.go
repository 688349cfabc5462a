package confine

import (
	"cmp"
	"strings"

	"fleet/internal/policy"
)

// Reach is what a confined role's commands can get at besides the launch folder, a
// temporary folder and, to read, the system's own files. Programs rely on every field.
type Reach struct {
	Write []string `json:"write"`
	// Read holds what is shown of the home and of other hidden folders.
	Read    []string `json:"read"`
	Domains []string `json:"domains"`
	// Env holds the names and patterns of the caller's variables that commands get besides [KeptVariables].
	Env []string `json:"env"`
	// Toolchains names those whose installation commands read, and whose cache they write.
	Toolchains []string `json:"toolchains,omitempty"`
	// UnixSockets means that commands can connect to any Unix socket that they can see.
	UnixSockets bool `json:"unix_sockets,omitempty"`
}

// ReachOf returns the reach of a policy, or nil if it is not confined.
func ReachOf(p policy.Policy) *Reach {
	if p.Confine == nil {
		return nil
	}
	list := func(key policy.ConfineKey) []string { return append([]string{}, p.Confine.List(key)...) }
	return &Reach{
		Write:   append(list(policy.ConfineWrite), p.Directories...),
		Read:    list(policy.ConfineRead),
		Domains: list(policy.ConfineDomains),
		Env:     list(policy.ConfineEnv),

		Toolchains:  list(policy.ConfineToolchains),
		UnixSockets: p.Confine.AllowsUnixSockets(),
	}
}

// String says in one clause what commands can reach.
func (r *Reach) String() string {
	text := "commands write " + strings.Join(append([]string{"the launch folder"}, r.Write...), ", ")
	if len(r.Read) > 0 {
		text += "; also read " + strings.Join(r.Read, ", ")
	}
	if len(r.Toolchains) > 0 {
		text += "; use " + strings.Join(r.Toolchains, ", ")
	}
	if len(r.Env) > 0 {
		text += "; inherit " + strings.Join(r.Env, ", ")
	}
	if r.UnixSockets {
		text += "; open Unix sockets"
	}
	return text + "; reach " + cmp.Or(strings.Join(r.Domains, ", "), "no host")
}
