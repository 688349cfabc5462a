package settings

import (
	"slices"

	"fleet/internal/jsonedit"
	"fleet/internal/policy"
	"fleet/internal/rule"
)

// stopRule refuses every call, also in an agent that is already running. It is no part
// of any policy, so that it makes no change to a policy look harmless.
const stopRule = "*"

// Stopped reports whether the file holds the rule that fleet stop adds.
func (f File) Stopped() bool { return f.stopIndex() > 0 && f.Hook().Program != "" }

// stopIndex returns the place of the stop in the deny list, or -1. A sync never puts that
// rule last or after the built-in deny, but somebody may have added a deny behind it.
func (f File) stopIndex() int {
	denies := f.Texts(policy.DenyPath...)
	builtIn := slices.Index(denies, rule.PlanMode.String())
	i := len(denies) - 1
	for i > builtIn && builtIn >= 0 && denies[i] != stopRule {
		i--
	}
	if i < 0 || denies[i] != stopRule || len(denies) != f.Get(policy.DenyPath...).Len() {
		return -1
	}
	return i
}

// SetStopped adds the rule that refuses every call, or takes it out and so leaves the earlier bytes.
func (f File) SetStopped(stopped bool) {
	denies := f.Get(policy.DenyPath...)
	switch {
	case stopped == f.Stopped():
	case !stopped:
		denies.Remove(f.stopIndex())
	case denies.Len() > 0:
		denies.Append(jsonedit.Encode(stopRule))
	default:
		f.Root().Set(policy.DenyPath, jsonedit.Encode([]string{rule.PlanMode.String(), stopRule}))
	}
}
