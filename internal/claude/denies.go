package claude

import "slices"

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
