package settings

import (
	"fleet/internal/jsonedit"
	"fleet/internal/policy"
	"fleet/internal/rule"
)

// stopRule refuses every call, also in an agent that is already running. It is no part
// of any policy, so that it makes no change to a policy look harmless.
const stopRule = "*"

// Stopped reports whether fleet stop has been at the file. A sync never ends the deny
// list with that rule, since the built-in deny comes last.
func (f File) Stopped() bool {
	denies := f.Get(policy.DenyPath...)
	return denies.Len() > 1 && denies.At(denies.Len()-1).Text() == stopRule && f.Hook().Program != ""
}

// SetStopped adds the rule that refuses every call, or takes it out and so leaves the earlier bytes.
func (f File) SetStopped(stopped bool) {
	denies := f.Get(policy.DenyPath...)
	switch {
	case stopped == f.Stopped():
	case !stopped:
		denies.Remove(denies.Len() - 1)
	case denies.Len() > 0:
		denies.Append(jsonedit.Encode(stopRule))
	default:
		f.Root().Set(policy.DenyPath, jsonedit.Encode([]string{rule.PlanMode.String(), stopRule}))
	}
}
