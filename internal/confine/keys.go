package confine

import (
	"encoding/json"
	"slices"
	"strings"

	"fleet/internal/jsonedit"
	"fleet/internal/policy"
)

// Direction says what the value of a sandbox key does to the sandbox.
type Direction int

// The directions.
const (
	// Unknown is the direction of a key that is not in [Keys]. Any value counts as opening the sandbox.
	Unknown Direction = iota
	// Harmless keys let commands do no more at any value.
	Harmless
	// Group keys only hold other keys.
	Group
	// Switch keys open the sandbox at every value but their tight one.
	Switch
	// OpeningList keys are lists in which each entry lets commands do more.
	OpeningList
	// ClosingList keys are lists in which each entry lets commands do less.
	ClosingList
	// Replacement keys put the user's own program, port or rules in place of a part of the sandbox.
	Replacement
)

// Key is a settings key of Claude Code's sandbox.
type Key struct {
	// Name is the whole path, with dots.
	Name      string
	Direction Direction
	// Tight is the JSON value at which a switch lets commands do least.
	Tight string
	// Written means that a sync writes the key for a confined role.
	Written bool
	// Forbidden means that a confined role cannot have the key at all.
	Forbidden bool
	// List is the list under confine that does the job of the key, if there is one.
	List policy.ConfineKey
}

// The keys that other packages ask for by name.
const (
	KeyEnabled          = policy.SandboxEnabled
	KeyMustStart        = "sandbox.failIfUnavailable"
	KeyUnsandboxed      = "sandbox.allowUnsandboxedCommands"
	KeyAutoAllow        = "sandbox.autoAllowBashIfSandboxed"
	KeyExcludedCommands = "sandbox.excludedCommands"
	KeyUnixSockets      = "sandbox.network.allowAllUnixSockets"
)

// The lists that [Limits] can hold.
const (
	keyDenyRead        = "sandbox.filesystem.denyRead"
	keyDenyWrite       = "sandbox.filesystem.denyWrite"
	keyDeniedDomains   = "sandbox.network.deniedDomains"
	keyHiddenVariables = "sandbox.credentials.envVars"
	keyHiddenFiles     = "sandbox.credentials.files"
)

// Keys is the table of all sandbox keys that fleet knows. A sync writes its keys in this order.
var Keys = []Key{
	{Name: "sandbox", Direction: Group},
	{Name: KeyEnabled, Direction: Switch, Tight: "true", Written: true},
	{Name: KeyMustStart, Direction: Switch, Tight: "true", Written: true},
	{Name: KeyUnsandboxed, Direction: Switch, Tight: "false", Written: true},
	{Name: KeyAutoAllow, Direction: Switch, Tight: "false", Written: true},
	{Name: KeyExcludedCommands, Direction: OpeningList, Forbidden: true},
	{Name: "sandbox.allowAppleEvents", Direction: Switch, Tight: "false"},
	{Name: "sandbox.allowManagedExcludedCommandsOnly", Direction: Harmless},
	{Name: "sandbox.allowNestedUserNamespaces", Direction: Switch, Tight: "false"},
	{Name: "sandbox.allowNewRepositories", Direction: Switch, Tight: "false"},
	{Name: "sandbox.bwrapPath", Direction: Replacement},
	{Name: "sandbox.enableWeakerNestedSandbox", Direction: Switch, Tight: "false"},
	{Name: "sandbox.enableWeakerNetworkIsolation", Direction: Switch, Tight: "false"},
	{Name: "sandbox.ignoreViolations", Direction: Harmless},
	{Name: "sandbox.limits", Direction: Switch, Tight: `"all"`},
	{Name: "sandbox.ripgrep", Direction: Replacement},
	{Name: "sandbox.socatPath", Direction: Replacement},

	{Name: "sandbox.filesystem", Direction: Group},
	{Name: keyDenyRead, Direction: ClosingList, Written: true, List: policy.ConfineHide},
	{Name: "sandbox.filesystem.allowRead", Direction: OpeningList, Written: true, List: policy.ConfineRead},
	{Name: "sandbox.filesystem.allowWrite", Direction: OpeningList, Written: true, List: policy.ConfineWrite},
	{Name: keyDenyWrite, Direction: ClosingList, Written: true},
	{Name: "sandbox.filesystem.allow", Direction: OpeningList, List: policy.ConfineWrite},
	{Name: "sandbox.filesystem.allowManagedReadPathsOnly", Direction: Harmless},
	{Name: "sandbox.filesystem.ask", Direction: OpeningList},
	{Name: "sandbox.filesystem.deny", Direction: ClosingList},
	{Name: "sandbox.filesystem.disabled", Direction: Switch, Tight: "false"},

	{Name: "sandbox.network", Direction: Group},
	{Name: "sandbox.network.strictAllowlist", Direction: Switch, Tight: "true", Written: true},
	{Name: "sandbox.network.allowedDomains", Direction: OpeningList, Written: true, List: policy.ConfineDomains},
	{Name: "sandbox.network.allow", Direction: OpeningList, List: policy.ConfineDomains},
	{Name: KeyUnixSockets, Direction: Switch, Tight: "false"},
	{Name: "sandbox.network.allowLocalBinding", Direction: Switch, Tight: "false"},
	{Name: "sandbox.network.allowLocalPorts", Direction: OpeningList},
	{Name: "sandbox.network.allowMachLookup", Direction: OpeningList},
	{Name: "sandbox.network.allowManagedDomainsOnly", Direction: Harmless},
	{Name: "sandbox.network.allowUnixSockets", Direction: OpeningList},
	{Name: "sandbox.network.ask", Direction: OpeningList},
	{Name: "sandbox.network.covers", Direction: Switch, Tight: `"everything"`},
	{Name: keyDeniedDomains, Direction: ClosingList},
	{Name: "sandbox.network.deny", Direction: ClosingList},
	{Name: "sandbox.network.httpProxyPort", Direction: Replacement},
	{Name: "sandbox.network.socksProxyPort", Direction: Replacement},
	{Name: "sandbox.network.tlsTerminate", Direction: Replacement},
	{Name: "sandbox.network.trustGitOverSsh", Direction: OpeningList},

	{Name: "sandbox.credentials", Direction: Group},
	{Name: keyHiddenVariables, Direction: ClosingList, Written: true, List: policy.ConfineHideEnv},
	{Name: "sandbox.credentials.allowPlaintextInject", Direction: Switch, Tight: "false"},
	{Name: "sandbox.credentials.awsPairs", Direction: OpeningList},
	{Name: keyHiddenFiles, Direction: ClosingList},
	{Name: "sandbox.credentials.preset", Direction: Switch, Tight: `"standard"`},
	{Name: "sandbox.credentials.sigv4", Direction: Replacement},
}

// KeyAt returns the key that a path under sandbox names or lies in. Its direction is
// [Unknown] if the table has none.
func KeyAt(path []string) Key {
	for _, key := range Keys {
		own := key.Path()
		inside := key.Direction != Group && len(path) > len(own) && slices.Equal(path[:len(own)], own)
		if inside || slices.Equal(path, own) {
			return key
		}
	}
	return Key{Name: strings.Join(path, ".")}
}

// Path returns where a key of the table stands in a settings file.
func (k Key) Path() []string { return strings.Split(k.Name, ".") }

// Opens reports whether the key, at a JSON value, may let commands do more.
func (k Key) Opens(value []byte) bool {
	switch k.Direction {
	case Harmless:
		return false
	case Group:
		return !policy.SameJSON(value, []byte("{}"))
	case Switch:
		return string(value) != k.Tight
	case OpeningList:
		return !policy.SameJSON(value, []byte("[]"))
	case ClosingList:
		var entries []json.RawMessage
		return json.Unmarshal(value, &entries) != nil || slices.ContainsFunc(entries, masksCredential)
	default:
		return true
	}
}

// masksCredential reports whether an entry has a mode other than deny. A masked
// credential is hidden from commands, but they can still use it through the proxy.
func masksCredential(entry json.RawMessage) bool {
	var fields map[string]json.RawMessage
	if json.Unmarshal(entry, &fields) != nil {
		return false
	}
	mode, hasMode := fields["mode"]
	return hasMode && !policy.SameJSON(mode, []byte(`"deny"`))
}

// Value is a sandbox key as it stands in one settings file.
type Value struct {
	Key  Key
	Path []string
	Node jsonedit.Node
}

// Opens reports whether the value may let commands do more.
func (v Value) Opens() bool { return v.Key.Opens(v.Node.JSON()) }

// Values returns every key under sandbox in a settings document, known or not.
func Values(root jsonedit.Node) []Value {
	return valuesAt([]string{"sandbox"}, root.Get("sandbox"))
}

func valuesAt(path []string, node jsonedit.Node) []Value {
	if !node.Exists() {
		return nil
	}
	key := KeyAt(path)
	if key.Direction != Group || node.Kind() != jsonedit.Object {
		return []Value{{Key: key, Path: path, Node: node}}
	}
	var values []Value
	for name, member := range node.Members() {
		values = append(values, valuesAt(append(slices.Clone(path), name), member)...)
	}
	return values
}

// Owns reports whether confine decides the key of a setting, or a key above or below it,
// so that a confined role cannot have the setting. It returns that key.
func Owns(setting policy.Setting) (Key, bool) {
	if setting.Path[0] == "env" {
		gitEnv, _ := Site{}.GitEnv(policy.Policy{}, nil)
		_, owned := gitEnv[setting.Path[len(setting.Path)-1]]
		return Key{Name: setting.Key()}, owned
	}
	if setting.Path[0] != "sandbox" {
		return Key{}, false
	}
	key := KeyAt(setting.Path)
	replacesGroup := key.Direction == Group && !setting.IsEmptyMap()
	return key, key.Written || key.Forbidden || replacesGroup
}
