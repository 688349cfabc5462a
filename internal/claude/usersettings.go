package claude

import (
	"path/filepath"
	"slices"
	"strings"

	"fleet/internal/confine"
	"fleet/internal/diag"
	"fleet/internal/jsonedit"
	"fleet/internal/rule"
)

// A launch loads neither the user's settings nor the local ones, since they could open the role. This file keeps what
// they close.

// eventsAfterACall are those whose hooks come too late to refuse the call.
var eventsAfterACall = []string{"PermissionDenied", "PostToolBatch", "PostToolUse", "PostToolUseFailure"}

// unloadedFile is a settings file that a plain start loads and a launch does not.
type unloadedFile struct {
	*Layer
	launch *Launch
	// layers holds all that a plain start loads.
	layers Layers
	// leftOut names the keys that are lost, and that may protect somebody.
	leftOut []string
}

// KeepUserProtections gives the launch the denies and the sandbox limits of the user's and the local settings, among
// the layers of a plain start. It fails if those files put a boundary around commands that the role lacks. It only
// warns of the other keys that it leaves out, so that an edit of the user's file does not stop a whole fleet.
func (l *Launch) KeepUserProtections(layers Layers) (warnings diag.List, err error) {
	// The sandbox hides these in any case. Git has to know of them, as it does of the user's.
	l.UserLimits.AddHiddenFiles(settingsOf(l.Policy).Root(), l.Dir)
	for _, layer := range layers.In(UserScope, LocalScope) {
		pos := diag.Pos{File: layer.Path}
		if layer.Err != nil {
			warnings.Add(pos, "cannot tell what this file denies, so %s starts without it: %w", l.Role.Name, layer.Err).
				Hintf("mend that file, or remove it")
			continue
		}
		file := &unloadedFile{Layer: layer, launch: l, layers: layers}
		if err := file.keepMembers(nil, layer.Root()); err != nil {
			return nil, err
		}
		if len(file.leftOut) > 0 {
			warnings.Add(pos, "a run does not load this file, so %s starts without %s",
				l.Role.Name, diag.Names(file.leftOut)).
				Hintf("put what the role needs under its settings in the manifest%s", file.otherWayOut())
		}
	}
	return warnings, nil
}

func (f *unloadedFile) keepMembers(path []string, node jsonedit.Node) error {
	for name, member := range node.Members() {
		if err := f.keep(append(slices.Clone(path), name), member); err != nil {
			return err
		}
	}
	return nil
}

func (f *unloadedFile) keep(path []string, node jsonedit.Node) error {
	key := strings.Join(path, ".")
	switch {
	case isKeyGroup(path) && node.Kind() == jsonedit.Object:
		return f.keepMembers(path, node)
	case (key == "permissions.deny" || key == "permissions.ask") && node.Kind() == jsonedit.Array:
		f.keepDenies(rule.ParseAll(Texts(node)...))
	case f.keepInSandbox(path, node), f.isInRole(path, node), f.protectsNobody(path, node):
	case len(path) == 2 && path[0] == "env" && slices.Contains(protectingVariables, path[1]):
		if err := f.launch.keepVariable(path[1], scalarText(node)); err != nil {
			return diag.At(node.Pos(), "%w", err).Hintf("%s", diag.HintOf(err))
		}
	case key == confine.KeyEnabled:
		const message = "this turns the sandbox on, and a run does not load this file, so %s was not started"
		return diag.At(node.Pos(), message, f.launch.Role.Name).Hintf("give the role confine: true%s", f.otherWayOut())
	default:
		f.leftOut = append(f.leftOut, key)
	}
	return nil
}

// base returns the folder at which the file's own paths start.
func (f *unloadedFile) base() string {
	if f.Scope == UserScope {
		return filepath.Dir(f.Path)
	}
	return f.launch.Dir
}

// keepDenies also takes the rules to ask, since nobody is asked in a role. It leaves out each "!" rule, which on the
// command line would open the role's own denies too.
func (f *unloadedFile) keepDenies(denies []rule.Rule) {
	args := &f.launch.Args
	for _, deny := range denies {
		if !deny.WellFormed() || deny.CarvesOut() {
			continue
		}
		if f.Scope == UserScope {
			deny = deny.Reanchored(rule.ProjectAnchor, f.base())
		}
		args.Denies = append(args.Denies, deny)
	}
}

// isInRole reports whether the role's own file has the value, or overrides it on a plain start too.
func (f *unloadedFile) isInRole(path []string, node jsonedit.Node) bool {
	own := f.layers.Of(ProjectScope).Get(path...)
	if includes(own, node) {
		return true
	}
	isMerged := node.Kind() == jsonedit.Array || node.Kind() == jsonedit.Object
	return own.Exists() && f.Scope == UserScope && !isMerged
}

func (f *unloadedFile) protectsNobody(path []string, node jsonedit.Node) bool {
	switch {
	case f.launch.isDroppable(path, node):
		return true
	case path[0] == "sandbox":
		return !f.layers.SandboxOn() || confine.KeyAt(path).Direction == confine.Harmless
	case path[0] == "hooks":
		return slices.Contains(eventsAfterACall, path[len(path)-1])
	case path[0] == "permissions", strings.HasPrefix(path[0], "disable"), strings.HasPrefix(path[0], "denied"):
		return IsFalse(node) || isEmptyList(node)
	}
	return false
}

// keepInSandbox adds a value to the sandbox of the launch, and reports whether it is a limit that fits there.
func (f *unloadedFile) keepInSandbox(path []string, node jsonedit.Node) bool {
	value := confine.Value{Key: confine.KeyAt(path), Path: path, Node: node}
	return f.launch.Policy.Confine != nil && f.launch.UserLimits.Add(value, f.base())
}

// otherWayOut ends a hint.
func (f *unloadedFile) otherWayOut() string {
	if f.Scope == UserScope && f.launch.Role.ConfigDir == "" {
		return "; or give the role a config_dir of its own"
	}
	return ""
}
