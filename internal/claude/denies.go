package claude

import (
	"slices"

	"fleet/internal/rule"
)

// DenyFlags returns the flags that repeat the role's denies and add the launcher's. A build drops a
// whole settings file for one key that it cannot read, so no deny may depend on that file. In a flag,
// "/path" starts at the launch folder, as it does in the role's file.
func (l Launch) DenyFlags() []string {
	var flags []string
	for _, r := range slices.Concat(l.Policy.Deny, l.Args.Denies) {
		if r.FitsInFlag() {
			flags = append(flags, "--disallowedTools="+r.String())
		}
	}
	return flags
}

// deniesUnfitForFlags returns the denies that a flag would cut in two, for the launch's settings.
// There, a path that starts at the launch folder has to be written from the root.
func (l Launch) deniesUnfitForFlags() []rule.Rule {
	var denies []rule.Rule
	for _, r := range slices.Concat(l.Policy.Deny, l.Args.Denies) {
		if !r.FitsInFlag() {
			denies = append(denies, r.Reanchored(rule.ProjectAnchor, l.Dir))
		}
	}
	return denies
}
