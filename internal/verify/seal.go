package verify

import (
	"maps"
	"regexp"

	"fleet/internal/claude"
	"fleet/internal/diag"
	"fleet/internal/jsonedit"
	"fleet/internal/probe"
)

// helperKey matches the settings that name a program for the build to run.
var helperKey = regexp.MustCompile(`Helper$|AuthRefresh$|CredentialExport$|Wrapper$`)

// seal keeps a role's own settings from steering a probe. Given through
// --settings, it outranks them all, and blanks every variable and every helper
// that they name: a list of the dangerous ones would be out of date in a week.
type seal struct {
	variables map[string]string
	helpers   map[string]bool
}

// newSeal makes the seal for the settings files at paths.
func newSeal(paths []string) *seal {
	s := &seal{variables: map[string]string{}, helpers: map[string]bool{"apiKeyHelper": true}}
	for _, path := range paths {
		var doc document
		// The build drops a file that is not JSON, and holds catches it if not.
		_ = claude.ReadJSON(path, &doc.object)
		for name := range doc.env() {
			s.variables[name] = ""
		}
		for key := range doc.object {
			if namesHelper(doc, key) {
				s.helpers[key] = true
			}
		}
	}
	return s
}

func namesHelper(doc document, key string) bool {
	return helperKey.MatchString(key) && field[string](doc.object, key) != ""
}

// settings returns the value for --settings, given the probe's own environment.
func (s *seal) settings(env map[string]string) any {
	maps.Copy(s.variables, env)
	settings := object{
		"env":             jsonedit.Encode(s.variables),
		"disableAllHooks": jsonedit.Encode(true),
		// The sandbox starts proxies, and leaves mount points in the role's folder.
		"sandbox": jsonedit.Encode(map[string]bool{"enabled": false}),
	}
	for key := range s.helpers {
		settings[key] = jsonedit.Encode("")
	}
	return settings
}

// holds returns an error unless the build took the seal, and loaded nothing that
// the seal leaves open, as it might from a file that fleet does not know of.
func (s *seal) holds(layers map[probe.Source]document) error {
	if !field[bool](layers[probe.FlagSettings].object, "disableAllHooks") {
		return brokenSeal("the build did not take fleet's --settings")
	}
	for source, doc := range layers {
		if source == probe.ManagedSettings {
			if err := vetManaged("the build's managed policy", doc); err != nil {
				return err
			}
			continue
		}
		for name := range doc.env() {
			if _, sealed := s.variables[name]; !sealed {
				return brokenSeal("the build found env." + name + " in " + string(source) + ", where fleet did not")
			}
		}
		for key := range doc.object {
			if namesHelper(doc, key) && !s.helpers[key] {
				return brokenSeal("the build found " + key + " in " + string(source) + ", where fleet did not")
			}
		}
	}
	return nil
}

func brokenSeal(why string) error {
	return diag.Errorf("no call was sent, because %s", why).
		Hintf("save the role's settings files as UTF-8 JSON; if they are, this build needs a newer fleet")
}
