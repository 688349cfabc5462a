package state

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"fleet/internal/jsonedit"
	"fleet/internal/policy"
)

// ActionGrant identifies what an action does, and with which secrets. It is one of the [Extras.Grants].
func (e Extras) ActionGrant(action policy.Action) string {
	action.Description = ""
	granted := struct {
		Action  policy.Action
		Secrets []policy.Secret
	}{Action: action}
	for _, secret := range e.Run.Secrets {
		if slices.Contains(action.SecretNames(), secret.Name) {
			granted.Secrets = append(granted.Secrets, secret)
		}
	}
	return fmt.Sprintf("action %s %x", action.Name, sha256.Sum256(jsonedit.Encode(granted)))
}
