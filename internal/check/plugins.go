package check

import (
	"path/filepath"

	"fleet/internal/claude"
	"fleet/internal/diag"
)

// checkEnabledPlugins finds the plugins that a setting enables.
func checkEnabledPlugins(rc *roleChecker) {
	for _, l := range rc.layers {
		for id, n := range l.Get("enabledPlugins").Members() {
			_, strongest := rc.layers.Effective("enabledPlugins", id)
			if strongest != l || claude.IsFalse(n) {
				continue
			}
			c := pluginCause(id, placeOf(rc.role, l, "enabledPlugins", id))
			if l.Scope > claude.ProjectScope {
				const advice = "set it to false in this file, which overrides the manifest, or read it and accept %s"
				c = c.hint(advice, Plugin)
			}
			rc.report(c)
		}
	}
}

// checkSkillsFolderPlugins finds the plugins in a skills folder, which are on unless a setting names them.
func checkSkillsFolderPlugins(rc *roleChecker) {
	dirs := []string{filepath.Join(rc.dir, ".claude")}
	if rc.userErr == nil {
		dirs = append(dirs, rc.user.Dir())
	}
	for _, dir := range dirs {
		for _, plugin := range rc.reader.Definitions(dir).Plugins {
			if _, l := rc.layers.Effective("enabledPlugins", plugin.ID); l == nil {
				rc.report(pluginCause(plugin.ID, plugin.Pos))
			}
		}
	}
}

func pluginCause(id string, pos diag.Pos) Cause {
	return cause(Plugin, pos, "enables the plugin %s, whose hooks and skills can allow more", id).
		hint("set it to false under settings.enabledPlugins in the manifest, or read it and accept %s", Plugin)
}
