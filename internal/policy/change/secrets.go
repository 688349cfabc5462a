package change

import (
	"maps"
	"slices"
	"strings"

	"fleet/internal/policy"
)

// secretChanges compares the secrets of two run policies. A secret matters to a role in two ways: its actions
// and servers may get the value, and its file or variable is hidden from the role.
func secretChanges(before, after policy.RunPolicy) []Change {
	var changes []Change
	for _, old := range reviewed(before.Secrets) {
		secret := policy.FindSecret(after.Secrets, old.Name)
		switch {
		case secret == nil:
			changes = append(changes, secretRemoval(old, after))
		case !secret.SameSource(old):
			changes = append(changes, sourceChange(old, *secret, after))
		}
	}
	for _, secret := range reviewed(after.Secrets) {
		if policy.FindSecret(before.Secrets, secret.Name) == nil {
			addition := Change{Op: Add, Kind: Secret, Value: secret.Name + ": " + secret.Source()}
			if secret.Command == nil {
				addition.Value += " is hidden"
				addition.Effect = Narrows
			}
			changes = append(changes, addition)
		}
	}
	return changes
}

// reviewed leaves out the secrets that only hide a source which awaits review.
func reviewed(secrets []policy.Secret) []policy.Secret {
	return slices.DeleteFunc(slices.Clone(secrets), func(secret policy.Secret) bool {
		return strings.HasSuffix(secret.Name, heldBackSuffix)
	})
}

// heldBackSuffix makes a name that no secret of a manifest can have, and so that no action can use.
const heldBackSuffix = " (held back)"

// exposes reports whether the file or the variable of old is no longer hidden under a run policy.
func exposes(after policy.RunPolicy, old policy.Secret) bool {
	return old.Command == nil && !slices.ContainsFunc(after.Secrets, old.SameSource)
}

func secretRemoval(old policy.Secret, after policy.RunPolicy) Change {
	removal := Change{Op: Remove, Kind: Secret, Value: old.Name}
	if exposes(after, old) {
		removal.Value += ": " + old.Source() + " is no longer hidden"
		removal.Effect = Widens
	}
	return removal
}

func sourceChange(old, secret policy.Secret, after policy.RunPolicy) Change {
	c := Change{Op: Modify, Kind: Secret, Value: secret.Name + ": " + secret.Source() + ", was " + old.Source()}
	switch {
	case slices.Contains(after.UsedSecrets(), secret.Name):
		c.Effect = Widens
		if slices.ContainsFunc(after.Actions, usesSecret(secret.Name)) {
			c.Kind = Action
			c.Value = "the secret " + c.Value
		}
	case exposes(after, old):
		c.Value += ", which is no longer hidden"
		c.Effect = Widens
	}
	return c
}

func usesSecret(name string) func(policy.Action) bool {
	return func(action policy.Action) bool { return slices.Contains(action.SecretNames(), name) }
}

// holdBackSecrets keeps the approved secrets if one that is in use would change, or if one would come into reach.
// The new sources are hidden too. The actions and the servers must already be held back.
func holdBackSecrets(wanted *policy.RunPolicy, approved policy.RunPolicy) {
	changed := slices.DeleteFunc(reviewed(approved.Secrets), func(old policy.Secret) bool {
		secret := policy.FindSecret(wanted.Secrets, old.Name)
		return secret != nil && secret.SameSource(old)
	})
	used := wanted.UsedSecrets()
	isGain := func(old policy.Secret) bool { return slices.Contains(used, old.Name) || exposes(*wanted, old) }
	if !slices.ContainsFunc(changed, isGain) {
		return
	}
	secrets := slices.Concat(wanted.Secrets, changed)
	for i, secret := range wanted.Secrets {
		if policy.FindSecret(changed, secret.Name) != nil {
			secrets[i].Name += heldBackSuffix
		}
	}
	slices.SortFunc(secrets, func(a, b policy.Secret) int { return strings.Compare(a.Name, b.Name) })
	wanted.Secrets = secrets
}

// serverSecretChanges compares the secrets that the role's servers get.
func serverSecretChanges(before, after policy.RunPolicy) []Change {
	var changes []Change
	missing := func(from, in map[string]map[string]string, op Op, effect Effect) {
		for _, server := range slices.Sorted(maps.Keys(from)) {
			for _, variable := range slices.Sorted(maps.Keys(from[server])) {
				if secret := from[server][variable]; in[server][variable] != secret {
					value := secret + ": goes to the server " + server + " as " + variable
					changes = append(changes, Change{Op: op, Kind: Secret, Value: value, Effect: effect})
				}
			}
		}
	}
	missing(before.ServerSecrets, after.ServerSecrets, Remove, Narrows)
	missing(after.ServerSecrets, before.ServerSecrets, Add, Widens)
	return changes
}

// holdBackServerSecrets leaves each variable that a server still gets with the secret that was approved for it.
func holdBackServerSecrets(wanted *policy.RunPolicy, approved policy.RunPolicy) {
	var kept map[string]map[string]string
	for server, given := range approved.ServerSecrets {
		given = maps.Clone(given)
		maps.DeleteFunc(given, func(variable, _ string) bool { return wanted.ServerSecrets[server][variable] == "" })
		if len(given) == 0 {
			continue
		}
		if kept == nil {
			kept = map[string]map[string]string{}
		}
		kept[server] = given
	}
	wanted.ServerSecrets = kept
}
