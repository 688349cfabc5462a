package confine

import (
	"cmp"
	"path/filepath"
	"strings"

	"fleet/internal/policy"
	"fleet/internal/rule"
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
	reach := &Reach{
		Write:   list(policy.ConfineWrite),
		Read:    list(policy.ConfineRead),
		Domains: Hosts(p),
		Env:     list(policy.ConfineEnv),

		Toolchains:  list(policy.ConfineToolchains),
		UnixSockets: p.Confine.AllowsUnixSockets(),
	}
	for _, dir := range p.Directories {
		if IsReadOnly(p, asWritten, Workspace{}.Path(dir)) {
			reach.Read = append(reach.Read, dir)
		} else {
			reach.Write = append(reach.Write, dir)
		}
	}
	// Claude Code may let commands write where an Edit allow leads, too.
	for _, allow := range p.Allow {
		path, _ := allow.LiteralPath(asWritten)
		isElsewhere := filepath.IsAbs(path) || startsAtHome(path)
		if allow.Tool() == "Edit" && !allow.CarvesOut() && isElsewhere && !anyHolds(reach.Write, path) {
			reach.Write = append(reach.Write, path)
		}
	}
	return reach
}

// asWritten is the place at which a rule's path reads as a path of the manifest does.
var asWritten = rule.Place{Project: ".", Home: Home}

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
