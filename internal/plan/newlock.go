package plan

import (
	"encoding/json"
	"slices"
	"strings"

	"fleet/internal/confine"
	"fleet/internal/policy"
	"fleet/internal/policy/change"
	"fleet/internal/settings"
	"fleet/internal/state"
	"fleet/internal/system/safefile"
)

// markNewLock marks the changes that come from an upgrade of fleet, and neither from the manifest
// nor from an edit by hand. old is the role's file, and last is the record of the last sync.
func markNewLock(changes []change.Change, role *policy.Role, old safefile.Content, last *state.Written) {
	if last == nil {
		return
	}
	upgraded := settings.HasOtherLock(last.Fingerprint)
	builtIns := builtInsOf(role)
	for i, c := range changes {
		switch {
		case addsBuiltIn(c, builtIns):
			changes[i].NewLock = true
		case upgraded && renewsSandbox(c, old, last):
			changes[i].NewLock = true
			changes[i].Drift = false
		case upgraded && c == change.RemovedSandboxKey(confine.KeyExcludedCommands):
			// Earlier releases left the key in the file, and a launch ignores it.
			changes[i].NewLock = true
		}
	}
}

// builtIn is a deny or a setting that fleet gives a role by itself, in the words of a change.
type builtIn struct {
	kind  change.Kind
	value string
}

func builtInsOf(role *policy.Role) []builtIn {
	var builtIns []builtIn
	for _, deny := range role.Entries.Deny {
		if deny.Origin.IsBuiltIn() {
			builtIns = append(builtIns, builtIn{kind: change.Deny, value: deny.Value.String()})
		}
	}
	for _, setting := range role.Entries.Settings {
		if setting.Origin.IsBuiltIn() {
			builtIns = append(builtIns, builtIn{kind: change.Setting, value: change.DescribeSetting(setting.Value)})
		}
	}
	return builtIns
}

// addsBuiltIn reports whether c gives the role a built-in deny or setting that its last sync did not write.
func addsBuiltIn(c change.Change, builtIns []builtIn) bool {
	if c.Drift || c.Op == change.Remove {
		return false
	}
	return slices.Contains(builtIns, builtIn{kind: c.Kind, value: c.Value})
}

// renewsSandbox reports whether c changes a key of the sandbox that an earlier release may have written
// otherwise. A value that no release would write is an edit by hand.
func renewsSandbox(c change.Change, old safefile.Content, last *state.Written) bool {
	if c.Kind != change.Confine || c.Op != change.Modify {
		return false
	}
	if c.Value == settings.NewSandboxPaths.Value {
		return true
	}
	for _, wanted := range sandboxOf(last).Settings {
		if wanted.Key() == c.Value {
			return isEarlierValue(reparse(old).Get(wanted.Path...).JSON(), wanted)
		}
	}
	return false
}

// isEarlierValue reports whether found, which is nil for a missing key, grants nothing that wanted does not.
// The lists of what is hidden may differ, since a launch passes them whole. So may git's variables.
func isEarlierValue(found []byte, wanted policy.Setting) bool {
	if found == nil || wanted.Path[0] == "env" {
		return true
	}
	var before, after []json.RawMessage
	if json.Unmarshal(found, &before) != nil || json.Unmarshal(wanted.Value, &after) != nil {
		return false
	}
	if strings.HasPrefix(wanted.Path[len(wanted.Path)-1], "den") || slices.Contains(wanted.Path, "credentials") {
		return true
	}
	return !slices.ContainsFunc(before, func(item json.RawMessage) bool {
		return !slices.ContainsFunc(after, func(other json.RawMessage) bool { return policy.SameJSON(item, other) })
	})
}
