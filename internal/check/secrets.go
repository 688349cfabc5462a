package check

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fleet/internal/confine"
	"fleet/internal/credential"
	"fleet/internal/diag"
	"fleet/internal/policy"
)

// checkLiteralSecrets finds credentials that are written out under settings.env. It never shows a value.
func checkLiteralSecrets(rc *roleChecker) {
	for _, entry := range rc.role.Entries.Settings {
		setting := entry.Value
		if name, value, ok := setting.Variable(); ok && looksSecret(name, value) {
			rc.report(cause(SecretInReach, entry.Origin.Pos,
				"settings.env.%s looks like a credential, which commands and the readers of the role's file see",
				name).
				hint("set it in the environment of whoever starts the role, and take it out of the manifest"))
		}
	}
}

func looksSecret(name, value string) bool {
	if slices.Contains([]string{"", "0", "1", "true", "false"}, value) {
		return false
	}
	// A path often has a hash in it.
	isPath := filepath.IsAbs(value) && !strings.ContainsAny(value, " @=")
	return credential.IsName(name) || (!isPath && credential.In(value)) || !credential.AddressesArePlain(value)
}

// checkInheritedSecrets finds entries of confine.env that hand a credential to commands. It compares a pattern
// with the well-known names, and with fleet's own environment.
func checkInheritedSecrets(rc *roleChecker) {
	if rc.role.Confine == nil {
		return
	}
	for _, entry := range rc.role.Entries.ConfineItems {
		item := entry.Value
		if item.Key != policy.ConfineEnv {
			continue
		}
		if names := secretsUnder(item.Value, rc.role.Policy); len(names) > 0 {
			rc.report(cause(SecretInReach, entry.Origin.Pos,
				"confine.env %s can hand a credential to any program that a command starts: %s",
				item.Value, diag.Names(names)).
				hint("name only variables that hold no secret, or accept %s", SecretInReach))
		}
	}
}

// secretsUnder returns the names that look like credentials and that an entry of confine.env lets through.
func secretsUnder(pattern string, p policy.Policy) []string {
	suspects := confine.ParseEnvironment(os.Environ())
	maps.DeleteFunc(suspects, func(name, value string) bool { return !looksSecret(name, value) })
	for _, name := range confine.WellKnownSecrets {
		suspects[name] = ""
	}
	if credential.IsName(pattern) {
		suspects[pattern] = ""
	}
	withheld := suspects.Withheld(p)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(suspects)), func(name string) bool {
		return !confine.MatchesVariable(pattern, name) || slices.Contains(withheld, name)
	})
}
