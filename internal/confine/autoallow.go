package confine

import "fleet/internal/policy"

// AllowsCommands reports whether a policy's sandbox may run a command that no rule allows.
// Older builds do so unless they are told not to. Where the policy tells them to, the
// sandbox counts as on unless the policy turns it off, since any other file can turn it on.
func AllowsCommands(p policy.Policy) bool {
	if p.Confine != nil {
		return false
	}
	enabled := valueOf(p, KeyEnabled)
	switch valueOf(p, KeyAutoAllow) {
	case "false":
		return false
	case "":
		return enabled == "true"
	default:
		return enabled != "false"
	}
}

// valueOf returns the JSON text that a policy's settings give a key of the table, or "".
func valueOf(p policy.Policy, name string) string {
	for _, setting := range p.Settings {
		if setting.Key() == name && KeyAt(setting.Path).Direction != Unknown {
			return string(setting.Value)
		}
	}
	return ""
}
