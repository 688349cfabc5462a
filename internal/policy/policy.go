// Package policy is the vocabulary that the rest of fleet shares: the part of a
// settings file that fleet owns, and a role with its layers resolved.
package policy

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"fleet/internal/rule"
)

// Policy is the part of a settings file that the manifest decides. It has three
// states: wanted (from the manifest), on disk, and last written (from the state
// directory). The lock is not part of it, since it is the same for every role.
type Policy struct {
	Allow       []rule.Rule `json:"allow,omitempty"`
	Deny        []rule.Rule `json:"deny,omitempty"`
	Directories []string    `json:"directories,omitempty"`
	Settings    []Setting   `json:"settings,omitempty"`
	Handlers    []Handler   `json:"handlers,omitempty"`
	// Confine is nil for a role that is not confined.
	Confine *Confinement `json:"confine,omitempty"`
}

// Equal reports whether two policies hold the same, in the same order.
func (p Policy) Equal(other Policy) bool {
	return slices.Equal(p.Allow, other.Allow) &&
		slices.Equal(p.Deny, other.Deny) &&
		slices.Equal(p.Directories, other.Directories) &&
		slices.EqualFunc(p.Settings, other.Settings, Setting.Equal) &&
		slices.EqualFunc(p.Handlers, other.Handlers, Handler.Equal) &&
		p.Confine.Equal(other.Confine)
}

// SandboxEnabled is the settings key that turns the sandbox on. Package confine knows the others.
const SandboxEnabled = "sandbox.enabled"

// Sandboxed reports whether the policy turns the sandbox on, by confine or under settings.
func (p Policy) Sandboxed() bool {
	enablesSandbox := func(s Setting) bool { return s.Key() == SandboxEnabled && string(s.Value) == "true" }
	return p.Confine != nil || slices.ContainsFunc(p.Settings, enablesSandbox)
}

// List returns the allows or the denies. A policy has no rules under ask.
func (p Policy) List(list rule.List) []rule.Rule {
	switch list {
	case rule.Allow:
		return p.Allow
	case rule.Deny:
		return p.Deny
	default:
		return nil
	}
}

// Rules returns the model of the policy's rules for an agent at a place.
func (p Policy) Rules(at rule.Place) *rule.Set {
	return rule.NewSet(p.Allow, p.Deny, p.Directories, at)
}

// Setting is one leaf under the manifest's settings. A list is a leaf.
type Setting struct {
	Path  []string        `json:"path"`
	Value json.RawMessage `json:"value"`
}

// Key is the path as people write it, such as env.GOFLAGS.
func (s Setting) Key() string { return strings.Join(s.Path, ".") }

// Equal reports whether two settings give one key one value.
func (s Setting) Equal(other Setting) bool {
	return slices.Equal(s.Path, other.Path) && SameJSON(s.Value, other.Value)
}

// IsEmptyMap reports whether the value is {}, which asks only that there be an
// object, whoever has keys in it.
func (s Setting) IsEmptyMap() bool { return string(s.Value) == "{}" }

// Handler is one hook handler, with the event and the matcher it stands under.
type Handler struct {
	Event   string          `json:"event"`
	Matcher string          `json:"matcher,omitempty"`
	Body    json.RawMessage `json:"body"`
}

// Equal reports whether two handlers are the same, however they are laid out.
func (h Handler) Equal(other Handler) bool {
	return h.Event == other.Event && h.Matcher == other.Matcher && SameJSON(h.Body, other.Body)
}

// SameJSON reports whether two JSON texts hold the same value. Claude Code
// re-indents and reorders keys when it saves a file, and that is no change.
func SameJSON(a, b []byte) bool {
	if bytes.Equal(a, b) {
		return true
	}
	// Mostly a is from a file, and b is the same text without its indentation.
	var compact bytes.Buffer
	if json.Compact(&compact, a) == nil && bytes.Equal(compact.Bytes(), b) {
		return true
	}
	var x, y any
	return decodeExactly(a, &x) && decodeExactly(b, &y) && reflect.DeepEqual(x, y)
}

func decodeExactly(data []byte, v any) bool {
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.UseNumber()
	return json.Valid(data) && dec.Decode(v) == nil
}
