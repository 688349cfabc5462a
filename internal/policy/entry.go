package policy

import (
	"fleet/internal/diag"
	"fleet/internal/rule"
)

// ForbidLayer is the layer of the denies that no role can drop.
const ForbidLayer = "forbid"

// Origin says where something was written in the manifest, and why.
type Origin struct {
	// Layer is "defaults", "profile NAME", "role", "require", "forbid", "built in" or "last sync".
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

// Entry is one value of a policy, such as a rule, together with its origin and its reason.
// Roles that inherit the same line share its Origin, so an Origin must not be changed.
type Entry[T any] struct {
	Value  T
	Origin *Origin
}

// EntriesOf gives each of values the same origin.
func EntriesOf[T any](values []T, origin *Origin) []Entry[T] {
	entries := make([]Entry[T], len(values))
	for i, value := range values {
		entries[i] = Entry[T]{Value: value, Origin: origin}
	}
	return entries
}

// Values returns the values of entries, or nil if there are none.
func Values[T any](entries []Entry[T]) []T {
	if len(entries) == 0 {
		return nil
	}
	values := make([]T, len(entries))
	for i, entry := range entries {
		values[i] = entry.Value
	}
	return values
}

// Entries is a policy in which every value has its origin.
type Entries struct {
	Allow       []Entry[rule.Rule]
	Deny        []Entry[rule.Rule]
	Directories []Entry[string]
	Settings    []Entry[Setting]
	Handlers    []Entry[Handler]
	// Confine says whether the role is confined. Its Origin is nil if no layer has the key.
	Confine Entry[bool]
	// ConfineItems is empty for a role that is not confined.
	ConfineItems []Entry[ConfineItem]
}

// Policy returns the values without their origins.
func (e Entries) Policy() Policy {
	p := Policy{
		Allow:       Values(e.Allow),
		Deny:        Values(e.Deny),
		Directories: Values(e.Directories),
		Settings:    Values(e.Settings),
		Handlers:    Values(e.Handlers),
	}
	if e.Confine.Value {
		p.Confine = &Confinement{Items: Values(e.ConfineItems)}
	}
	return p
}
