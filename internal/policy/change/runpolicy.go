package change

import "fleet/internal/policy"

// runKey says how one part of a [policy.RunPolicy] is reviewed.
type runKey struct {
	// compare lists the differences in this part. It lists none only if the two are the same in it.
	compare func(before, after policy.RunPolicy) []Change
	// holdBack takes out of wanted what this part gains over approved.
	holdBack func(wanted *policy.RunPolicy, approved policy.RunPolicy)
}

// runKeys has a row for each field of [policy.RunPolicy].
var runKeys = []runKey{
	{
		compare: func(before, after policy.RunPolicy) []Change {
			return requirementChanges("require.verified", before.RequireVerified, after.RequireVerified)
		},
		holdBack: func(wanted *policy.RunPolicy, approved policy.RunPolicy) {
			wanted.RequireVerified = wanted.RequireVerified || approved.RequireVerified
		},
	},
	{
		compare: func(before, after policy.RunPolicy) []Change {
			return permissionChanges("checkout_instructions", before.CheckoutInstructions, after.CheckoutInstructions)
		},
		holdBack: func(wanted *policy.RunPolicy, approved policy.RunPolicy) {
			wanted.CheckoutInstructions = wanted.CheckoutInstructions && approved.CheckoutInstructions
		},
	},
	{
		compare: func(before, after policy.RunPolicy) []Change {
			return LimitChanges("limits", before.Limits, after.Limits)
		},
		holdBack: func(wanted *policy.RunPolicy, approved policy.RunPolicy) {
			wanted.Limits = wanted.Limits.Within(approved.Limits)
		},
	},
	{
		compare: func(before, after policy.RunPolicy) []Change {
			return IdentityChanges(before.Identity, after.Identity)
		},
		holdBack: holdBackIdentity,
	},
	{compare: actionChanges, holdBack: holdBackActions},
	{compare: serverSecretChanges, holdBack: holdBackServerSecrets},
	// This row comes after the rows of what uses secrets.
	{compare: secretChanges, holdBack: holdBackSecrets},
}

// RunChanges lists what it takes to get from one run policy to another.
func RunChanges(before, after policy.RunPolicy) []Change {
	var changes []Change
	for _, key := range runKeys {
		changes = append(changes, key.compare(before, after)...)
	}
	return changes
}

// RunWithoutGains returns wanted less everything in it that widens approved.
func RunWithoutGains(approved, wanted policy.RunPolicy) policy.RunPolicy {
	for _, key := range runKeys {
		key.holdBack(&wanted, approved)
	}
	return wanted
}

// permissionChanges compares a key that lets a role do more when it is true.
func permissionChanges(key string, before, after bool) []Change {
	switch {
	case before == after:
		return nil
	case after:
		return []Change{{Op: Add, Kind: Role, Value: key, Effect: Widens}}
	}
	return []Change{{Op: Remove, Kind: Role, Value: key, Effect: Narrows}}
}

// requirementChanges compares a key that lets a role do less when it is true.
func requirementChanges(key string, before, after bool) []Change {
	switch {
	case before == after:
		return nil
	case after:
		return []Change{{Op: Add, Kind: Role, Value: key, Effect: Narrows}}
	}
	return []Change{{Op: Remove, Kind: Role, Value: key, Effect: Widens}}
}
