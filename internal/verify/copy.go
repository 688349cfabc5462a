package verify

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fleet/internal/claude"
	"fleet/internal/jsonedit"
	"fleet/internal/probe"
	"fleet/internal/rule"
)

// harmlessCopy returns the settings of one source for the mirror. It names what
// is kept, not what is left out, so that a new kind of helper cannot slip in.
func (v *visit) harmlessCopy(m *mirror, source probe.Source) object {
	doc := v.layers[source]
	env := doc.env()
	maps.DeleteFunc(env, func(name string, _ json.RawMessage) bool { return !slices.Contains(claude.HookSwitches, name) })
	kept := object{"permissions": jsonedit.Encode(v.movedPermissions(m, source)), "hooks": jsonedit.Encode(v.ownHooks(doc, m.log))}
	if len(env) > 0 {
		kept["env"] = jsonedit.Encode(env)
	}
	if value, set := doc.object["disableAllHooks"]; set {
		kept["disableAllHooks"] = value
	}
	return kept
}

// movedPermissions returns the permissions of one source, with paths that lead
// into the mirror. Allow rules that did not count on site are left out.
func (v *visit) movedPermissions(m *mirror, source probe.Source) object {
	doc := v.layers[source]
	moved := object{}
	maps.Copy(moved, doc.permissions())
	unlisted, found := v.unlistedCall()
	for _, list := range ruleLists {
		rules := []rule.Rule{}
		if list != allowList || len(v.inForce(source, list)) > 0 {
			for _, r := range doc.rules(list) {
				// No other verdict is changed by leaving such a rule out: commands
				// and tools that are denied by name are judged on site.
				if found || !r.CoversText(unlisted) {
					rules = append(rules, v.move(m, r))
				}
			}
		}
		moved[list] = jsonedit.Encode(rules)
	}
	dirs := []string{}
	for _, dir := range v.directories(source) {
		dir = v.absolute(dir)
		// A build passes over a directory that is not there, here as on site.
		if isDir(dir) {
			_, _ = m.folder(dir)
		}
		dirs = append(dirs, m.at(dir))
	}
	moved[directoryList] = jsonedit.Encode(dirs)
	return moved
}

// move puts a rule that starts at the root under the mirror's prefix. Other
// rules hang on the role's folder or the home, which have moved already.
func (v *visit) move(m *mirror, r rule.Rule) rule.Rule {
	if !r.IsPath() {
		return r
	}
	// A build follows the symlinks in the part of a rule that has no wildcard.
	fixed, _, _ := strings.Cut(r.Spec(), "*")
	if strings.HasPrefix(fixed, "/") && !strings.HasPrefix(fixed, "//") {
		fixed = filepath.Join(v.dir, fixed)
	}
	if _, err := os.Lstat(v.absolute(fixed)); err == nil {
		_, _ = m.reach(v.absolute(fixed)) // What cannot be reached has no link to copy.
	}
	return rule.Parse(strings.Replace(r.String(), r.Tool()+"(//", r.Tool()+"(/"+m.prefix+"/", 1))
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
