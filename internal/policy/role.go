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

	// Policy holds the plain values, and Entries holds the same values with their origins.
	// [Role.SetEntries] sets both. Roles may share a list, so it must not be changed in place.
	Policy
	Entries Entries

	// Files and Servers are what the role has besides its settings.
	Files   []Entry[File]
	Servers []Entry[Server]
	// RequireVerified lets a run start only on a build that its present policy has passed on.
	RequireVerified bool
	// CheckoutInstructions gives a run in another folder that folder's own instructions too.
	CheckoutInstructions bool
	// Actions, Secrets and Vars are as in [RunPolicy]. Roles share them, so they must not be changed.
	Actions []Action
	Secrets []Secret
	Vars    map[string]string
	// VarNames names all of its vars, in order.
	VarNames []string
	// Limits bound each of its runs.
	Limits Limits

	Expect []Expectation
	Accept []Acceptance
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

// SetEntries gives the role its policy.
func (r *Role) SetEntries(entries Entries) {
	r.Entries = entries
	r.Policy = entries.Policy()
}

// SetDenies replaces the role's deny list, and leaves the rest of its policy as it is.
func (r *Role) SetDenies(denies []Entry[rule.Rule]) {
	r.Entries.Deny = denies
	r.Deny = Values(denies)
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
	for _, entry := range slices.Concat(r.Entries.Allow, r.Entries.Deny) {
		if entry.Origin.Why != "" {
			reasons[entry.Value] = entry.Origin.Why
		}
	}
	return reasons
}

// Find returns the last rule of a list that is a spelling of wanted, and its origin.
// The origin is nil if there is none.
func (r *Role) Find(list rule.List, wanted rule.Rule) (rule.Rule, *Origin) {
	entries := r.Entries.Deny
	if list == rule.Allow {
		entries = r.Entries.Allow
	}
	wanted = wanted.Canonical()
	for _, entry := range slices.Backward(entries) {
		if entry.Value.Canonical() == wanted {
			return entry.Value, entry.Origin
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
