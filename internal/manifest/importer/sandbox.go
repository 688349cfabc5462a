package importer

import (
	"os"
	"slices"
	"strings"

	"fleet/internal/claude"
	"fleet/internal/confine"
	"fleet/internal/diag"
	"fleet/internal/manifest"
	"fleet/internal/policy"
	"fleet/internal/rule"
	"fleet/internal/system/realpath"
)

// takeSandbox turns the sandbox blocks of the role's files into confine, and warns of all that it cannot carry.
func (r *Role) takeSandbox(src manifest.Source, warnings *diag.List) {
	var entries []confine.Entry
	for _, layer := range r.layers {
		entries = append(entries, confine.Entries(layer.Root())...)
	}
	if !r.layers.SandboxOn() {
		if len(entries) > 0 {
			warnings.Add(entries[0].Node.Pos(), "the sandbox block is not imported, since it is not turned on").
				Hintf("it stays in the file; if you add confine, fleet diff shows what that would lose")
		}
		return
	}
	r.Confine = &policy.Confinement{}
	home, _ := os.UserHomeDir() // Without a home, paths are compared as they are written.
	launch := confine.Workspace{Dir: r.Dir, Home: home}
	// What closes goes first, so that it wins over an opening of the same path.
	for _, direction := range []confine.Direction{confine.ClosingList, confine.OpeningList} {
		for _, entry := range entries {
			if entry.Key.Direction != direction || entry.IsDefault(launch) {
				continue
			}
			if err := r.carry(entry, src, launch); err != nil {
				r.Skipped = append(r.Skipped, "confine cannot take "+entry.String())
				warnings.Add(entry.Node.Pos(), "%s is not imported, since %w", entry, err).
					Hintf("it is a comment in the manifest; write it under confine by hand before you sync")
			}
		}
	}
	r.warnOfSandboxKeys(warnings)
}

// carry adds an entry to confine, or to the denies if confine has no list for it.
func (r *Role) carry(entry confine.Entry, src manifest.Source, launch confine.Workspace) error {
	item, listed := entry.Item()
	if !listed {
		deny := entry.Deny()
		if !deny.WellFormed() {
			return diag.Errorf("no rule can name it")
		}
		if !rule.Repeats(r.Deny, deny) {
			r.Deny = append(r.Deny, deny)
		}
		return nil
	}
	hidden := policy.ConfineItem{Key: policy.ConfineHide, Value: item.Value}
	switch {
	case slices.Contains(r.Confine.Items, item):
		return nil
	case item == hidden && realpath.Within(launch.Path(item.Value), r.Dir):
		return diag.Errorf("it holds the role's own folder")
	case item.Key.Opens() && slices.Contains(r.Confine.Items, hidden):
		return diag.Errorf("the same path is hidden too")
	case len(r.Confine.Items) == manifest.MaxConfineItems:
		return diag.Errorf("confine takes at most %d entries", manifest.MaxConfineItems)
	case !manifestAccepts(src, item):
		return diag.Errorf("confine.%s does not take it in that form", item.Key)
	}
	r.Confine.Items = append(r.Confine.Items, item)
	return nil
}

// manifestAccepts reports whether a manifest with just this item under confine is valid.
func manifestAccepts(src manifest.Source, item policy.ConfineItem) bool {
	confinement := &policy.Confinement{Items: []policy.ConfineItem{item}}
	text := append([]string{"version: 1", "roles:", "- name: trial"}, indent("  ", confineLines(confinement))...)
	_, err := src.ParseDraft([]byte(strings.Join(text, "\n")))
	return err == nil
}

// warnOfSandboxKeys names each key that opens the old sandbox in a way that confine does not.
func (r *Role) warnOfSandboxKeys(warnings *diag.List) {
	if r.layers.SandboxAllows() {
		enabled, _ := r.layers.Effective("sandbox", "enabled")
		warnings.Add(enabled.Pos(), "this sandbox may run commands with no rule, and under confine each needs one").
			Hintf("allow the commands that the role needs, or Bash for all of them")
	}
	for _, layer := range r.layers {
		for _, value := range confine.Values(layer.Root()) {
			switch {
			case !value.Opens() || value.Key.Written:
			case value.Key.Forbidden && layer.Scope == claude.ProjectScope:
				warnings.Add(value.Node.Pos(), "sync will take out %s, which confine forbids", value.Key.Name).
					Hintf("name the paths and hosts that those commands need under confine")
			default:
				warnings.Add(value.Node.Pos(), "%s is not imported, yet it opens the sandbox", value.Key.Name).
					Hintf("remove it, or move it under settings in the manifest")
			}
		}
	}
}

// confineLines returns the confine key of a role, not yet indented.
func confineLines(confinement *policy.Confinement) []string {
	if confinement == nil {
		return nil
	}
	if len(confinement.Items) == 0 {
		return []string{"confine: true"}
	}
	var lists []string
	for _, key := range policy.ConfineKeys {
		lists = appendList(lists, string(key), confinement.List(key))
	}
	return append([]string{"confine:"}, indent("  ", lists)...)
}
