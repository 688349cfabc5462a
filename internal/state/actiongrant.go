package state

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"fleet/internal/jsonedit"
	"fleet/internal/policy"
)

// ActionGrant identifies what an action does, with which vars and secrets. It is one of the [Extras.Grants].
func (e Extras) ActionGrant(action policy.Action) string {
	action.Description = ""
	granted := struct {
		Action  policy.Action
		Vars    map[string]string
		Secrets []policy.Secret
	}{Action: action, Vars: policy.VarsUsedBy([]policy.Action{action}, e.Run.Vars)}
	for _, secret := range e.Run.Secrets {
		if slices.Contains(action.SecretNames(), secret.Name) {
			granted.Secrets = append(granted.Secrets, secret)
		}
	}
	return fmt.Sprintf("action %s %x", action.Name, sha256.Sum256(jsonedit.Encode(granted)))
}

// serverSecretGrants identifies each secret that a server gets, together with its source.
func (e Extras) serverSecretGrants() []string {
	var grants []string
	for _, server := range slices.Sorted(maps.Keys(e.Run.ServerSecrets)) {
		given := e.Run.ServerSecrets[server]
		for _, variable := range slices.Sorted(maps.Keys(given)) {
			source := jsonedit.Encode(policy.FindSecret(e.Run.Secrets, given[variable]))
			grants = append(grants, fmt.Sprintf("secret %s %s %x", server, variable, sha256.Sum256(source)))
		}
	}
	return grants
}
