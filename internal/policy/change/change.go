// Package change compares policies: what differs, whether it lets a role do more,
// and what is left of it when the gains are held back. It does no I/O of its own.
package change

import (
	"slices"

	"fleet/internal/confine"
	"fleet/internal/policy"
	"fleet/internal/rule"
)

// Op is what happens to an item.
type Op string

// The operations.
const (
	Add     Op = "add"
	Remove  Op = "remove"
	Modify  Op = "change"
	Reorder Op = "reorder"
)

// Kind is the sort of item that changes.
type Kind string

// The kinds of item.
const (
	Allow     Kind = "allow"
	Deny      Kind = "deny"
	Directory Kind = "directory"
	Mode      Kind = "mode"
	Lock      Kind = "lock"
	Hook      Kind = "hook"
	Message   Kind = "message"
	Setting   Kind = "setting"
	File      Kind = "file"
	// Instructions, Skill, Agent, Command and Server are for a role's files other than its settings.
	Instructions      = Kind(policy.Instructions)
	Skill             = Kind(policy.Skill)
	Agent             = Kind(policy.Agent)
	Command           = Kind(policy.Command)
	Server       Kind = "server"
	// Action is an action that the role may call, with the vars and the secrets that it uses.
	Action Kind = "action"
	// Secret is a secret that is hidden from the role, or that one of its servers gets.
	Secret Kind = "secret"
	// Role is a property of the manifest's role that no settings file holds.
	Role Kind = "role"
)

// Effect is what a change does to the things that a role can do.
type Effect int

// The effects. What cannot be proven to narrow or to be neutral widens.
const (
	Neutral Effect = iota
	Narrows
	Widens
)

// Change is one difference, in the words of policy.
type Change struct {
	Op     Op
	Kind   Kind
	Value  string
	Effect Effect
	// Path is the file that changes, from the role's folder. It is "" for the settings file.
	Path string
	// Lines counts the lines that change in the file at Path.
	Lines Lines
	// Grants says what the new file at Path lets the role do, such as "grants tools".
	Grants string
	// Drift means that the file was edited since the last sync, and this undoes it.
	Drift bool
	// NewLock means that an upgrade of fleet brings this change, which fleet run supplies until the next sync.
	NewLock bool
	// Why is the reason that the manifest gives for a rule that is added.
	Why string
	// Example is a call that was refused and would be allowed. Only [States.AddExamples] sets it.
	Example rule.Call
}

// AnyWidens reports whether some change lets the role do more.
func AnyWidens(changes []Change) bool {
	return slices.ContainsFunc(changes, func(c Change) bool { return c.Effect == Widens })
}

// AnyDrift reports whether some change undoes a hand edit.
func AnyDrift(changes []Change) bool {
	return slices.ContainsFunc(changes, func(c Change) bool { return c.Drift })
}

// States are the three states of one role's policy.
type States struct {
	Wanted, OnDisk policy.Policy
	// LastWritten is nil if fleet has no record of the file.
	LastWritten *policy.Policy
	// Place returns the role's own folder. It is nil if that cannot be seen.
	Place func() rule.Place
	// SandboxLosses holds what the file's own sandbox block closes, and the wanted confinement does not.
	SandboxLosses []confine.Entry
}

// Changes lists what it takes to get from the disk to what is wanted.
func (s States) Changes() []Change {
	return slices.Concat(
		s.allow().changes(), s.deny().changes(),
		s.directories().changes(), s.settings().changes(), s.handlers().changes(), s.confineChanges(),
	)
}

// WithoutGains returns the wanted policy less every change that widens.
func (s States) WithoutGains() policy.Policy {
	return s.withSandboxHeld(policy.Policy{
		Allow: s.allow().withoutGains(), Deny: s.deny().withoutGains(),
		Directories: s.directories().withoutGains(),
		Settings:    s.settings().withoutGains(), Handlers: s.handlers().withoutGains(),
	})
}

// approved is what a gain is measured from. That is the last sync where there was
// one, so that a rule added by hand cannot make a new allow look harmless, and a
// wiped file does not make an old one look new.
func (s States) approved() policy.Policy {
	if s.LastWritten != nil {
		return *s.LastWritten
	}
	return s.OnDisk
}

// withDrift records whether c undoes a hand edit. Putting back what was last synced never widens.
func withDrift(c Change, drift bool) Change {
	c.Drift = drift
	if drift && c.Effect == Widens {
		c.Effect = Neutral
	}
	return c
}
