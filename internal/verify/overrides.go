package verify

import (
	"maps"
	"regexp"

	"fleet/internal/claude"
	"fleet/internal/diag"
)

// helperKey matches the settings that name a program for the build to run.
var helperKey = regexp.MustCompile(`Helper$|AuthRefresh$|CredentialExport$|Wrapper$`)

// overrides keep a role's own settings from steering a probe. Given through
// --settings, they outrank them all, and blank every variable and every helper
// that they name: a list of the dangerous ones would be out of date in a week.
type overrides struct {
	variables map[string]string
	helpers   map[string]bool
}

func newOverrides(layers claude.Layers) *overrides {
	o := &overrides{variables: map[string]string{}, helpers: map[string]bool{"apiKeyHelper": true}}
	for _, l := range layers.In(claude.UserScope, claude.ProjectScope, claude.LocalScope) {
		for name := range l.Env() {
			o.variables[name] = ""
		}
		for _, key := range helpersOf(l) {
			o.helpers[key] = true
		}
	}
	return o
}

func helpersOf(l *claude.Layer) (keys []string) {
	for key, value := range l.Root().Members() {
		if helperKey.MatchString(key) && value.Text() != "" {
			keys = append(keys, key)
		}
	}
	return keys
}

// settings returns the value for --settings, given the probe's own environment.
func (o *overrides) settings(env map[string]string) any {
	maps.Copy(o.variables, env)
	// The sandbox starts proxies, and leaves mount points in the role's folder.
	settings := map[string]any{
		"env":             o.variables,
		"disableAllHooks": true,
		"sandbox":         map[string]bool{"enabled": false},
	}
	for key := range o.helpers {
		settings[key] = ""
	}
	return settings
}

// require returns an error unless the build took the overrides, and loaded nothing that
// they leave open, as it might from a file that fleet does not know of.
func (o *overrides) require(loaded claude.Layers) error {
	if !loaded.Of(claude.FlagScope).DisablesHooks() {
		return notOverridden("the build did not take fleet's --settings")
	}
	for _, l := range loaded.In(claude.UserScope, claude.ProjectScope, claude.LocalScope, claude.FlagScope) {
		for name := range l.Env() {
			if _, blanked := o.variables[name]; !blanked {
				return notOverridden("the build found env." + name + " in " + l.Path + ", where fleet did not")
			}
		}
		for _, key := range helpersOf(l) {
			if !o.helpers[key] {
				return notOverridden("the build found " + key + " in " + l.Path + ", where fleet did not")
			}
		}
	}
	return vetManaged("the build's managed policy", loaded.Of(claude.ManagedScope))
}

func notOverridden(why string) error {
	return diag.Errorf("no call was sent, because %s", why).
		Hintf("save the role's settings files as UTF-8 JSON; if they are, this build needs a newer fleet")
}
