package policy

import (
	"slices"
	"strconv"
	"strings"
)

// The switches of Claude Code's sandbox that fleet asks for by name.
const (
	SandboxEnabled     = "sandbox.enabled"
	SandboxMustStart   = "sandbox.failIfUnavailable"
	SandboxUnsandboxed = "sandbox.allowUnsandboxedCommands"
	SandboxAutoAllow   = "sandbox.autoAllowBashIfSandboxed"
)

// SandboxKey is a key of Claude Code's sandbox whose direction is known.
type SandboxKey struct {
	// Name is the whole path, with dots.
	Name string
	// List tells a list from a switch.
	List bool
	// Opens reports whether true, or an item of the list, lets commands do more.
	Opens bool
}

// SandboxKeys holds those keys. A change to any other key under sandbox may widen.
var SandboxKeys = slices.Concat(
	sandboxKeys(SandboxKey{}, "enabled failIfUnavailable network.strictAllowlist"),
	sandboxKeys(SandboxKey{Opens: true}, `allowUnsandboxedCommands autoAllowBashIfSandboxed allowAppleEvents
		allowNestedUserNamespaces allowNewRepositories enableWeakerNestedSandbox enableWeakerNetworkIsolation
		filesystem.disabled network.allowAllUnixSockets network.allowLocalBinding credentials.allowPlaintextInject`),
	sandboxKeys(SandboxKey{List: true}, "filesystem.denyRead filesystem.denyWrite network.deniedDomains credentials.envVars credentials.files"),
	sandboxKeys(SandboxKey{List: true, Opens: true}, `excludedCommands filesystem.allowRead filesystem.allowWrite
		network.allowedDomains network.allowUnixSockets network.allowLocalPorts network.allowMachLookup network.trustGitOverSsh`),
)

func sandboxKeys(like SandboxKey, names string) (keys []SandboxKey) {
	for name := range strings.FieldsSeq(names) {
		like.Name = "sandbox." + name
		keys = append(keys, like)
	}
	return keys
}

// LookupSandboxKey finds one of [SandboxKeys] by its name.
func LookupSandboxKey(name string) (SandboxKey, bool) {
	if i := slices.IndexFunc(SandboxKeys, func(k SandboxKey) bool { return k.Name == name }); i >= 0 {
		return SandboxKeys[i], true
	}
	return SandboxKey{}, false
}

// Path returns where the key stands in a settings file.
func (k SandboxKey) Path() []string { return strings.Split(k.Name, ".") }

// Loosens reports whether a JSON value is anything but the tight one of a switch.
func (k SandboxKey) Loosens(value []byte) bool { return string(value) != strconv.FormatBool(!k.Opens) }
