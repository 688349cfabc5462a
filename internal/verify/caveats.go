package verify

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"fleet/internal/claude"
	"fleet/internal/rule"
	"fleet/internal/system/realpath"
)

// caveats names what was switched off for the probe and could change a verdict.
func caveats(l *loaded) (found []string) {
	note := func(format string, args ...any) { found = append(found, fmt.Sprintf(format, args...)) }
	isForeign := func(h claude.Handler) bool { return !h.Runs(l.Hook) }
	for _, layer := range l.files() {
		for _, event := range []string{claude.PreToolUse, claude.PermissionRequest} {
			if slices.ContainsFunc(layer.Handlers(event), isForeign) {
				note("a %s hook in %s was not started, and could allow or refuse a call", event, layer.Path)
			}
		}
		if layer.Env()[claude.ShellPrefixVar] != "" {
			note("the program in env.%s in %s was not started, and could keep fleet's hook from answering",
				claude.ShellPrefixVar, layer.Path)
		}
		if layer.Get("enabledPlugins").Len() > 0 {
			note("the plugins in %s were not loaded, and their hooks could allow or refuse a call", layer.Path)
		}
		if agent := layer.Get("agent").Text(); agent != "" {
			note("the agent %s that %s starts as was not loaded, and could bring its own tools, mode and hooks",
				agent, layer.Path)
		}
	}
	if l.files().SandboxAllows() {
		note("the sandbox was off, and with autoAllowBashIfSandboxed it could allow a command that no rule does")
	}
	for _, e := range l.errors {
		file := strings.Replace(e.File, standIn(l.target).SettingsPath(), l.user.SettingsPath(), 1)
		if !isOwnFile(l.role, file) {
			note("the build dropped %s (%s)", file, complaint(e))
		}
	}
	return found
}

// managedPathsOnly reports whether the verdict on a file may rest on a managed
// rule that the mirror has no way to take over.
func managedPathsOnly(l *loaded) bool {
	return len(l.layers.RulesOff()) > 0 && slices.ContainsFunc(l.rules, func(r loadedRule) bool {
		anchor, _, isPath := r.Anchor()
		return isPath && anchor == rule.RootAnchor
	})
}

// mayBeMemory reports whether path lies where a build may keep the role's notes.
func mayBeMemory(l *loaded, path string) bool {
	dirs := []string{filepath.Join(l.user.Dir(), "projects")}
	for _, layer := range l.layers {
		if dir := layer.Get("autoMemoryDirectory").Text(); dir != "" {
			dirs = append(dirs, l.absolute(dir))
		}
	}
	return slices.ContainsFunc(dirs, func(dir string) bool {
		return realpath.Within(realpath.Of(dir), realpath.Of(path))
	})
}
