package confine

import (
	"path/filepath"
	"slices"

	"fleet/internal/policy"
	"fleet/internal/rule"
	"fleet/internal/system/realpath"
)

// ReadDeny returns the rule that closes a hidden path to the Read tool.
func ReadDeny(path string) rule.Rule { return rule.ForPath("Read", path) }

// EditDenies returns the rules that close paths to the file tools, which run outside the sandbox. It leaves out
// .claude, since a role may keep its memory there and Claude Code guards the rest of that folder itself.
func EditDenies(paths []string) []rule.Rule {
	var denies []rule.Rule
	for _, path := range paths {
		if filepath.Base(path) != ".claude" {
			denies = append(denies, rule.ForPath("Edit", path))
		}
	}
	return denies
}

// WithEditDenies returns a policy as a sync writes it, which for a confined role includes the [EditDenies] of its
// sandbox. Whoever asks the model what a role can edit has to ask about this policy.
func WithEditDenies(role *policy.Role, siteOf func(*policy.Role) Site) policy.Policy {
	p := role.Policy
	if p.Confine != nil {
		site := siteOf(role)
		p.Deny = slices.Concat(p.Deny, EditDenies(Build(p, site, Workspace{}).Filesystem.DenyWrite))
	}
	return p
}

// EditDenies returns the [EditDenies] for what commands cannot write, also by its real path. It leaves out the
// folders around the role's own, which would close the role's memory.
func (f Filesystem) EditDenies(roleDir string) []rule.Rule {
	var paths []string
	for _, path := range f.DenyWrite {
		if !realpath.Within(path, roleDir) {
			paths = append(paths, path, inRealFolder(path))
		}
	}
	return EditDenies(slices.Compact(paths))
}

// deniedReads returns the patterns of denies on Read that Claude Code may not pass to the sandbox
// itself: those that match at any depth, and those that start above the launch folder.
func deniedReads(denies []rule.Rule, launch Workspace) []string {
	var patterns []string
	for _, r := range denies {
		if r.Tool() == "Read" && r.AtAnyDepth() {
			patterns = append(patterns, r.Glob(rule.Place{Project: launch.Dir}))
		}
	}
	for _, r := range launch.DeniesAbove(denies) {
		if r.Tool() != "Read" {
			continue
		}
		pattern, whole := r.LiteralPath(rule.Place{})
		if !whole {
			pattern = r.Glob(rule.Place{})
		}
		patterns = append(patterns, pattern)
	}
	return patterns
}

// DeniesAbove returns the denies that start at the launch folder, as they would stand in each folder above
// it up to the top of the checkout. It leaves out one that would close the launch folder itself.
func (w Workspace) DeniesAbove(denies []rule.Rule) []rule.Rule {
	var above []rule.Rule
	for dir := w.Dir; w.Checkout != "" && dir != w.Checkout && realpath.Within(w.Checkout, dir); {
		dir = filepath.Dir(dir)
		for _, r := range denies {
			// What matches at any depth from the top needs no rule for the folders between.
			if r.AtAnyDepth() && dir != w.Checkout {
				continue
			}
			moved := r.Reanchored(rule.ProjectAnchor, dir).Reanchored(rule.NoAnchor, dir)
			path, whole := moved.LiteralPath(rule.Place{})
			closesLaunch := whole && realpath.Within(path, w.Dir)
			if moved.String() != r.String() && !closesLaunch {
				above = append(above, moved)
			}
		}
	}
	return above
}
