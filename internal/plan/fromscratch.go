package plan

import (
	"fleet/internal/manifest"
	"fleet/internal/policy"
)

// SettingsFromScratch returns a function that gives the settings file which a first sync would write for a role
// of m, in an empty folder. It needs no state.
func SettingsFromScratch(m *manifest.Manifest) func(*policy.Role) ([]byte, error) {
	source := declaredIn(m)
	return func(role *policy.Role) ([]byte, error) {
		file, err := renderNew(source.written(role))
		return file.content.Data, err
	}
}
