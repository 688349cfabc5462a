package confine

import (
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"fleet/internal/credential"
	"fleet/internal/policy"
	"fleet/internal/system/realpath"
)

var variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// IsVariableName reports whether the sandbox's settings can name the variable.
func IsVariableName(name string) bool { return variableName.MatchString(name) }

// MatchesVariable reports whether an entry of confine.env covers the variable.
func MatchesVariable(pattern, name string) bool {
	matched, err := path.Match(pattern, name)
	return err == nil && matched
}

// Environment holds the variables of whoever starts a role, by name.
type Environment map[string]string

// ParseEnvironment reads entries in the form of [os.Environ].
func ParseEnvironment(entries []string) Environment {
	env := Environment{}
	for _, entry := range entries {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	return env
}

// asksFor reports whether the role sets the variable itself, or inherits it through confine.env.
func asksFor(p policy.Policy, name string) bool {
	covers := func(pattern string) bool { return MatchesVariable(pattern, name) }
	return p.SetsVariable(name) || slices.ContainsFunc(p.Confine.List(policy.ConfineEnv), covers)
}

// alwaysHidden returns the variables that commands do not get even if the role asks for them.
func alwaysHidden(p policy.Policy) []string {
	return slices.Concat(CredentialVariables, p.Confine.List(policy.ConfineHideEnv))
}

// wellKnownHidden returns the well-known secrets that the role does not ask for.
func wellKnownHidden(p policy.Policy) []string {
	return slices.DeleteFunc(slices.Clone(WellKnownSecrets), func(name string) bool { return asksFor(p, name) })
}

// Inherited returns the names and patterns of the caller's variables that commands get. It is nil for a role that is
// not confined, whose commands get them all.
func Inherited(p policy.Policy) []string {
	if p.Confine == nil {
		return nil
	}
	hidden := alwaysHidden(p)
	names := slices.Concat(p.Confine.List(policy.ConfineEnv), KeptVariables)
	return slices.DeleteFunc(names, func(name string) bool { return slices.Contains(hidden, name) })
}

// Withheld returns the sorted names of the variables that the commands of a confined role do not get.
func (env Environment) Withheld(p policy.Policy) []string {
	hidden := alwaysHidden(p)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(env)), func(name string) bool {
		if slices.Contains(hidden, name) {
			return false
		}
		return asksFor(p, name) || (slices.Contains(KeptVariables, name) && hasOnlyPlainAddresses(name, env[name]))
	})
}

// hasOnlyPlainAddresses reports whether no address in a variable's value could hold a credential.
func hasOnlyPlainAddresses(name, value string) bool {
	entries := []string{value}
	if name == "GOPROXY" {
		entries = strings.FieldsFunc(value, func(c rune) bool { return c == ',' || c == '|' })
	}
	for _, entry := range entries {
		if name == "GOPROXY" && !strings.Contains(entry, "://") {
			// Go reads an entry with no scheme as an address too.
			entry = "https://" + strings.TrimSpace(entry)
		}
		if strings.Contains(entry, "://") && (credential.In(entry) || !credential.AddressesArePlain(entry)) {
			return false
		}
	}
	return true
}

// SecretPaths returns the real paths of the credential files and folders that the withheld variables name.
func (env Environment) SecretPaths(p policy.Policy, launch Workspace) []string {
	var paths []string
	for _, name := range env.Withheld(p) {
		wellKnown := slices.Contains(secretPathVariables, name)
		if !wellKnown && !namesSecretFile(name) {
			continue
		}
		for _, entry := range append(filepath.SplitList(env[name]), env[name]) {
			path := realpath.Of(launch.Path(entry))
			info, err := os.Stat(path)
			if err != nil || realpath.Within(path, launch.Dir) || slices.Contains(paths, path) {
				continue
			}
			if info.Mode().IsRegular() || (wellKnown && info.IsDir()) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// namesSecretFile reports whether a variable, such as DEPLOY_KEY_FILE, would name a credential if it named a file.
func namesSecretFile(name string) bool {
	stem := strings.ToUpper(name)
	for _, suffix := range []string{"FILE", "PATH", "_"} {
		stem = strings.TrimSuffix(stem, suffix)
	}
	return credential.IsName(stem)
}

// Hide keeps commands from seeing the variables. It skips a name that the sandbox's settings cannot hold, for which
// Claude Code would drop them all.
func (c *Credentials) Hide(names []string) {
	hidden := map[string]bool{}
	for _, variable := range c.EnvVars {
		hidden[variable.Name] = true
	}
	for _, name := range names {
		if IsVariableName(name) && !hidden[name] {
			c.EnvVars = append(c.EnvVars, EnvVar{Name: name, Mode: "deny"})
			hidden[name] = true
		}
	}
}
