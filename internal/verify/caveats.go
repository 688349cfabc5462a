package verify

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"fleet/internal/claude"
	"fleet/internal/hook"
	"fleet/internal/probe"
	"fleet/internal/rule"
)

// sources are the settings files that a role can be given, weakest first.
var sources = []probe.Source{probe.UserSettings, probe.ProjectSettings, probe.LocalSettings, probe.ManagedSettings}

// shellPrefixVar names a program through which a build starts every hook's line.
const shellPrefixVar = "CLAUDE_CODE_SHELL_PREFIX"

// caveats names what was switched off for the probe and could change a verdict.
func (v *visit) caveats() (caveats []string) {
	for _, source := range sources {
		doc, file := v.layers[source], v.fileOf(source)
		for _, event := range []hook.Event{"PreToolUse", hook.PermissionRequest} {
			if v.hasOtherHook(doc, event) {
				caveats = append(caveats, fmt.Sprintf("a %s hook in %s was not started, and could allow or refuse a call", event, file))
			}
		}
		if field[string](doc.env(), shellPrefixVar) != "" {
			caveats = append(caveats, fmt.Sprintf("the program in env.%s in %s was not started, and could keep fleet's hook from answering", shellPrefixVar, file))
		}
		if len(field[object](doc.object, "enabledPlugins")) > 0 {
			caveats = append(caveats, fmt.Sprintf("the plugins in %s were not loaded, and their hooks could allow or refuse a call", file))
		}
		if agent := field[string](doc.object, "agent"); agent != "" {
			caveats = append(caveats, fmt.Sprintf("the agent %s that %s starts as was not loaded, and could bring its own tools, mode and hooks", agent, file))
		}
	}
	if v.sandboxAllows() {
		caveats = append(caveats, "the sandbox was off, and with autoAllowBashIfSandboxed it could allow a command that no rule does")
	}
	for _, e := range v.loaded.Errors {
		if file := strings.Replace(e.File, v.standIn().SettingsPath(), v.user.SettingsPath(), 1); !v.isOwnFile(file) {
			caveats = append(caveats, fmt.Sprintf("the build dropped %s (%s)", file, complaint(e)))
		}
	}
	return caveats
}

func (v *visit) hasOtherHook(doc document, event hook.Event) bool {
	return slices.ContainsFunc(doc.hooks(string(event)), func(group hookGroup) bool {
		return slices.ContainsFunc(group.Hooks, func(handler object) bool {
			_, own := v.ownHook(event, handler)
			return !own
		})
	})
}

// sandboxAllows reports whether the role's sandbox may let commands run without
// a rule. Builds differ in their default, so only an explicit false rules it out.
func (v *visit) sandboxAllows() bool {
	sandbox := object{}
	for _, source := range sources {
		maps.Copy(sandbox, v.layers[source].sandbox())
	}
	return field[bool](sandbox, "enabled") && string(sandbox["autoAllowBashIfSandboxed"]) != "false"
}

func (v *visit) managedOnly() bool {
	return field[bool](v.layers[probe.ManagedSettings].object, "allowManagedPermissionRulesOnly")
}

// managedPathsOnly reports whether the verdict on a file may rest on a managed
// rule that the mirror has no way to take over.
func (v *visit) managedPathsOnly() bool {
	return v.managedOnly() && slices.ContainsFunc(v.loaded.Rules, func(r probe.Rule) bool {
		parsed := rule.Parse(r.Text)
		return !r.Ignored && parsed.IsPath() && strings.HasPrefix(parsed.Spec(), "//")
	})
}

// mayBeMemory reports whether path lies where a build may keep the role's notes.
func (v *visit) mayBeMemory(path string) bool {
	dirs := []string{filepath.Join(v.user.Dir(), "projects")}
	for _, doc := range v.layers {
		if dir := field[string](doc.object, "autoMemoryDirectory"); dir != "" {
			dirs = append(dirs, v.absolute(dir))
		}
	}
	return slices.ContainsFunc(dirs, func(dir string) bool {
		return strings.HasPrefix(claude.RealPath(path), claude.RealPath(dir)+"/")
	})
}
