package fleet

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fleet/internal/claude"
	"fleet/internal/diag"
)

// warnOfUnknownCommand warns of a prompt such as /triage that the role does not define.
// A headless build then succeeds without doing the work.
func (r *Run) warnOfUnknownCommand(context.Context) error {
	if !r.Args.Headless {
		return nil
	}
	if warning := r.unknownCommand(r.Args.Prompt()); warning != nil {
		r.Warnings = append(r.Warnings, warning)
	}
	if r.relay != nil {
		r.relay.Prompted = func(prompt string) {
			if warning := r.unknownCommand(prompt); warning != nil {
				r.options.Warn(warning)
			}
		}
	}
	return nil
}

// unknownCommand returns the warning for a prompt, or nil.
func (r *Run) unknownCommand(prompt string) *diag.Problem {
	name := claude.CommandOf(prompt)
	if name == "" || r.definesCommand(name) {
		return nil
	}
	if _, err := os.Stat("/" + name); err == nil {
		return nil // The prompt starts with a folder, such as /tmp.
	}
	return diag.Errorf("role %s does not define /%s, so the prompt may do nothing", r.Role.Name, name).
		Hintf("list its file under commands or skills in the manifest, or put it in %s; "+
			"a run loads no command from the checkout, or from a plugin that the role does not enable",
			filepath.Join(r.Role.Dir, ".claude", "commands"))
}

// definesCommand reports whether the role has the command, or a plugin that the command names.
func (r *Run) definesCommand(name string) bool {
	var plugins []string
	for _, layer := range r.reader.Layers(r.Role.Dir, r.User).In(claude.ProjectScope, claude.ManagedScope) {
		for id, enabled := range layer.Get("enabledPlugins").Members() {
			if claude.IsTrue(enabled) {
				plugins = append(plugins, id)
			}
		}
	}
	for _, folder := range r.reader.DefinitionDirs(r.Role.Dir, r.User) {
		if folder == r.User.Dir() {
			continue // A run does not load the user's own definitions.
		}
		definitions := r.reader.Definitions(folder)
		if definitions.HasCommand(name) {
			return true
		}
		for _, plugin := range definitions.Plugins {
			plugins = append(plugins, plugin.ID)
		}
	}
	prefix, _, _ := strings.Cut(name, ":")
	return slices.ContainsFunc(plugins, func(id string) bool { return strings.HasPrefix(id, prefix+"@") })
}
