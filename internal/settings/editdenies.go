package settings

import (
	"slices"

	"fleet/internal/confine"
	"fleet/internal/policy"
	"fleet/internal/rule"
)

// sandboxDenies returns the rules that close to the file tools what the file's sandbox keeps commands from writing.
// They belong to the sandbox and not to the policy, and stand together just before the deny of plan mode.
func (f File) sandboxDenies() []rule.Rule {
	return confine.EditDenies(f.Texts("sandbox", "filesystem", "denyWrite"))
}

// SplitDenies returns the file's denies in two parts: those of its policy, and those that follow from its sandbox.
func (f File) SplitDenies() (own, ofSandbox []rule.Rule) {
	denies := f.Rules(rule.Deny)
	end := slices.Index(denies, rule.PlanMode)
	start := end
	// One that was taken out by hand does not make the others part of the policy.
	for _, deny := range slices.Backward(f.sandboxDenies()) {
		if start > 0 && denies[start-1] == deny {
			start--
		}
	}
	if start == end {
		return denies, nil
	}
	return slices.Concat(denies[:start], denies[end:]), denies[start:end]
}

// SetSandboxDenies writes the policy's denies together with those that follow from the sandbox, if the policy is
// confined. The file must hold its final sandbox. It reports whether the list had to change.
func (f File) SetSandboxDenies(wanted policy.Policy) bool {
	var ofSandbox []rule.Rule
	if wanted.Confine != nil {
		ofSandbox = f.sandboxDenies()
	}
	return f.setDenies(wanted.Deny, ofSandbox)
}

func (f File) setDenies(own, ofSandbox []rule.Rule) (changed bool) {
	if i := slices.Index(own, rule.PlanMode); i >= 0 && len(ofSandbox) > 0 {
		own = slices.Concat(own[:i], ofSandbox, own[i:])
	}
	return setList(f, policy.DenyPath, rule.Texts(own))
}
