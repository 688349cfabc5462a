package policy

import (
	"encoding/json"
	"path"
	"slices"

	"fleet/internal/rule"
)

// BuiltInLayer is the layer of the denies and settings that fleet gives a role by itself.
const BuiltInLayer = "built in"

var (
	// RefuseMessages keeps other agents of the same Unix user from messaging a role, which needs no rule.
	RefuseMessages = Setting{Path: []string{"crossSessionInbound"}, Value: []byte(`"refuse"`)}
	// MemoryOff keeps a role from loading the notes that any agent in the same repository has left.
	MemoryOff = Setting{Path: []string{"autoMemoryEnabled"}, Value: []byte("false")}
)

// BuiltInSettings are in every role whose manifest does not give the key a value.
var BuiltInSettings = []Setting{RefuseMessages, MemoryOff}

// memoryFolders close the places where Claude Code keeps the memory of a repository and of a subagent.
// It lets an agent write there with no rule, even while memory is off. The patterns hold wherever
// the user's files are, since the folder of a repository is named for its path, with "-" for each "/".
var memoryFolders = rule.ParseAll("Edit(//**/projects/-*/memory/**)", "Edit(//**/.claude/agent-memory*/**)")

// HasMemory reports whether the policy turns Claude Code's memory on.
func (p Policy) HasMemory() bool {
	return slices.ContainsFunc(p.Settings, func(s Setting) bool {
		return slices.Equal(s.Path, MemoryOff.Path) && string(s.Value) == "true"
	})
}

// MemoryDenies returns the rules that keep a role from writing memory, or none if it has memory.
// configDir is the folder of the user's files, or "" for the usual one.
func (p Policy) MemoryDenies(configDir string) []rule.Rule {
	if p.HasMemory() {
		return nil
	}
	denies := slices.Clone(memoryFolders)
	if configDir != "" {
		denies = append(denies, rule.ForPath("Edit", path.Join(configDir, "agent-memory")))
	}
	for _, setting := range p.Settings {
		var dir string
		if setting.Key() == "autoMemoryDirectory" && json.Unmarshal(setting.Value, &dir) == nil && dir != "" {
			denies = append(denies, rule.ForPath("Edit", dir))
		}
	}
	return denies
}

// IsStandardDeny reports whether r is one of the built-in denies that are the same in every role that has them.
func IsStandardDeny(r rule.Rule) bool {
	return r.IsLastingDeny() || r == rule.PlanMode || slices.Contains(memoryFolders, r)
}

// IsBuiltIn reports whether fleet added the item, and no line of the manifest did.
func (o *Origin) IsBuiltIn() bool { return o != nil && o.Layer == BuiltInLayer }
