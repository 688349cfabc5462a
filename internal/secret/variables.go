package secret

import (
	"maps"
	"os"
	"slices"

	"fleet/internal/policy"
)

// TakeVariables takes the secrets' variables out of this process's environment, so that no child inherits one,
// and returns those that were set.
func TakeVariables(secrets []policy.Secret) map[string]string {
	taken := map[string]string{}
	for _, secret := range secrets {
		if value, isSet := os.LookupEnv(secret.Env); isSet {
			taken[secret.Env] = value
			_ = os.Unsetenv(secret.Env) // It cannot fail on Unix.
		}
	}
	if len(taken) > 0 {
		// Where the kernel refuses this, CloseProcess still keeps out all but root.
		_ = eraseInitialVariables(slices.Collect(maps.Keys(taken)))
	}
	return taken
}
