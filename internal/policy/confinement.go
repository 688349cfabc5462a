package policy

import "slices"

// ConfineKey is one of the lists under the manifest's confine.
type ConfineKey string

// The lists. A path in one is absolute, starts at "~" for the home of the role's
// user, or is relative to the launch folder. It is clean and holds no wildcard.
const (
	ConfineWrite   ConfineKey = "write"
	ConfineRead    ConfineKey = "read"
	ConfineHide    ConfineKey = "hide"
	ConfineDomains ConfineKey = "domains"
	ConfineHideEnv ConfineKey = "hide_env"
	// ConfineEnv names the caller's variables that commands keep. A * in a name stands for any text.
	ConfineEnv ConfineKey = "env"
	// ConfineToolchains holds names from [Toolchains].
	ConfineToolchains ConfineKey = "toolchains"
	// ConfineUnixSockets is a switch in the manifest. Its list holds [UnixSockets] or nothing.
	ConfineUnixSockets ConfineKey = "unix_sockets"
)

// UnixSockets is the item that lets commands use Unix sockets.
var UnixSockets = ConfineItem{Key: ConfineUnixSockets, Value: "true"}

// Toolchains holds the names that confine.toolchains takes.
var Toolchains = []string{"go", "node", "python", "rust"}

// ConfineKeys holds every list, in the order in which they are shown.
var ConfineKeys = []ConfineKey{
	ConfineWrite, ConfineRead, ConfineHide, ConfineDomains, ConfineEnv, ConfineHideEnv, ConfineToolchains,
	ConfineUnixSockets,
}

// Opens reports whether an item of the list lets commands do more.
func (k ConfineKey) Opens() bool { return k != ConfineHide && k != ConfineHideEnv }

// ConfineItem is one entry of one of those lists.
type ConfineItem struct {
	Key   ConfineKey `json:"key"`
	Value string     `json:"value"`
}

// String gives the key and the value.
func (item ConfineItem) String() string { return string(item.Key) + " " + item.Value }

// Confinement is a role's confine key with its layers applied. Nil means that the
// role is not confined, and a value with no items means the defaults.
type Confinement struct {
	Items []ConfineItem `json:"items,omitempty"`
}

// List returns the values under key.
func (c *Confinement) List(key ConfineKey) []string {
	if c == nil {
		return nil
	}
	var values []string
	for _, item := range c.Items {
		if item.Key == key {
			values = append(values, item.Value)
		}
	}
	return values
}

// RunOnly returns the openings that only fleet run applies. A role's settings file does not show them.
func (c *Confinement) RunOnly() []ConfineItem {
	if c == nil {
		return nil
	}
	var items []ConfineItem
	for _, item := range c.Items {
		if item.Key == ConfineToolchains || item.Key == ConfineEnv {
			items = append(items, item)
		}
	}
	return items
}

// AllowsUnixSockets reports whether commands may make Unix sockets, and connect to any that they can see.
func (c *Confinement) AllowsUnixSockets() bool {
	return c != nil && slices.Contains(c.Items, UnixSockets)
}

// Equal reports whether two confinements hold the same, in the same order.
func (c *Confinement) Equal(other *Confinement) bool {
	if c == nil || other == nil {
		return c == other
	}
	return slices.Equal(c.Items, other.Items)
}

// TighterThan reports whether c keeps a command from anything that old let it do,
// even if it also opens something else.
func (c *Confinement) TighterThan(old *Confinement) bool {
	if c == nil || old == nil {
		return c != nil
	}
	closed := func(item ConfineItem) bool { return !item.Key.Opens() && !slices.Contains(old.Items, item) }
	withdrawn := func(item ConfineItem) bool { return item.Key.Opens() && !slices.Contains(c.Items, item) }
	return slices.ContainsFunc(c.Items, closed) || slices.ContainsFunc(old.Items, withdrawn)
}
