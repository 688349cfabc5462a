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
// The action's limits are no part of it, since a run takes them from the latest sync at each call.
func (e Extras) ActionGrant(action policy.Action) string {
	action = withoutLimits(action)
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

// withoutLimits clears the descriptions, and the keys that only say which calls are accepted and for how long.
func withoutLimits(action policy.Action) policy.Action {
	action.Description = ""
	action.MaxCalls = 0
	action.Timeout = 0
	if action.Push != nil {
		push := *action.Push
		push.Branches = nil
		push.Protect = nil
		action.Push = &push
	}
	if action.Command != nil {
		command := *action.Command
		// The templates name every parameter.
		command.Params = nil
		action.Command = &command
	}
	return action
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
