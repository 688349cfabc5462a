package policy

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"fleet/internal/diag"
	"fleet/internal/rule"
)

// SettingsFile is where a role's settings are, below its folder.
const SettingsFile = ".claude/settings.json"

// Role is one role of the manifest with all its layers applied.
type Role struct {
	Name string
	Pos  diag.Pos
	// Dir is absolute, with symlinks unresolved.
	Dir string
	// Hosts holds globs; none means every host.
	Hosts []string
	// User is the Unix user that the role runs as; "" means its folder's owner.
	User string
	// ConfigDir is absolute, or starts with "~/" for the home of the role's user.
	ConfigDir      string
	FollowSymlinks bool
	Retired        bool
	// Message is what the agent hears with a refusal, already rendered.
	Message string

	Policy
	// Origins says where each part of the policy was written.
	Origins Origins

	Expect []Expectation
	Accept []Acceptance
}

// Origin is the line that something came from, and the layer that holds it:
// "defaults", "profile NAME", "role", "forbid" or "built in".
type Origin struct {
	Layer string
	Pos   diag.Pos
	// Why is the reason that the manifest gives for a rule, or "".
	Why string
}

// String gives the layer and, unless it is built in, the line.
func (o Origin) String() string {
	if o.Pos.File == "" {
		return o.Layer
	}
	return o.Layer + ", " + diag.Pos{File: o.Pos.File, Line: o.Pos.Line}.String()
}

// ForbidLayer is the layer of the denies that no role can drop.
const ForbidLayer = "forbid"

// Origins holds one origin for each item of the same list in a Policy. Roles
// that share a line share the pointer.
type Origins struct {
	Allow, Deny, Directories, Settings, Handlers []*Origin
	// Confine is the last layer that turned confinement on or off, if any did.
	Confine *Origin
	// ConfineItems goes with the Items of the confinement.
	ConfineItems []*Origin
}

// Expectation is a call and the verdict that Claude Code must give it.
type Expectation struct {
	Call  rule.Call
	Allow bool
	Pos   diag.Pos
}

// Acceptance is a finding that the operator has decided to live with.
type Acceptance struct {
	Code, Reason string
	Pos          diag.Pos
}

// SettingsPath returns the file that fleet writes for the role.
func (r *Role) SettingsPath() string { return filepath.Join(r.Dir, SettingsFile) }

// Why returns the reason that the manifest gives for a rule in the role's deny
// list or, failing that, in its allow list. It returns "" if there is none.
func (r *Role) Why(written rule.Rule) string {
	for _, list := range []rule.List{rule.Deny, rule.Allow} {
		if _, origin := r.Find(list, written); origin != nil {
			return origin.Why
		}
	}
	return ""
}

// Reasons returns the reason of each rule that has one. That of a deny wins.
func (r *Role) Reasons() map[rule.Rule]string {
	reasons := map[rule.Rule]string{}
	origins := slices.Concat(r.Origins.Allow, r.Origins.Deny)
	for i, written := range slices.Concat(r.Allow, r.Deny) {
		if origins[i].Why != "" {
			reasons[written] = origins[i].Why
		}
	}
	return reasons
}

// Find returns the last rule of a list that is a spelling of wanted, and its origin. The origin is nil if there is none.
func (r *Role) Find(list rule.List, wanted rule.Rule) (rule.Rule, *Origin) {
	origins := r.Origins.Deny
	if list == rule.Allow {
		origins = r.Origins.Allow
	}
	wanted = wanted.Canonical()
	for i, written := range slices.Backward(r.List(list)) {
		if i < len(origins) && written.Canonical() == wanted {
			return written, origins[i]
		}
	}
	return rule.Rule{}, nil
}

// RunsOn reports whether the role belongs on host. Host names ignore letter
// case, and a glob may name the host with or without its domain.
func (r *Role) RunsOn(host string) bool {
	host = strings.ToLower(host)
	short, _, _ := strings.Cut(host, ".")
	return len(r.Hosts) == 0 || slices.ContainsFunc(r.Hosts, func(glob string) bool {
		// The manifest reader has refused malformed globs.
		whole, _ := path.Match(strings.ToLower(glob), host)
		first, _ := path.Match(strings.ToLower(glob), short)
		return whole || first
	})
}
