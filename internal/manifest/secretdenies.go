package manifest

import (
	"slices"

	"fleet/internal/confine"
	"fleet/internal/policy"
)

// withSecretDenies returns the rules that end every role's deny list, with those that close the secrets' files.
// Like forbid, they have no exceptions.
func withSecretDenies(forbid []ruleEntry, secrets []policy.Secret) []ruleEntry {
	var denies []ruleEntry
	for _, secret := range secrets {
		if secret.File == "" {
			continue
		}
		for _, deny := range confine.SecretDenies(secret.File) {
			if !hasValue(forbid, deny) && !hasValue(denies, deny) {
				denies = append(denies, ruleEntry{Value: deny, Origin: builtIn})
			}
		}
	}
	// The deny of plan mode stays last.
	return slices.Insert(forbid, len(forbid)-1, denies...)
}
