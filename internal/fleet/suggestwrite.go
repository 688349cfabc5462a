package fleet

import (
	"maps"
	"slices"

	"fleet/internal/diag"
	"fleet/internal/manifest"
	"fleet/internal/manifest/importer"
	"fleet/internal/policy"
	"fleet/internal/rule"
)

// WriteSuggestions adds the suggested rules and toolchains to the files that hold their roles, and
// returns the names of those files. Of the drafted hosts it adds those that domains names. It never syncs.
func WriteSuggestions(f *Fleet, result *SuggestResult, domains []string) (written []string, err error) {
	if result.fromOthers && len(f.globs) == 0 && len(f.Roles) > 1 {
		return nil, diag.Errorf("those transcripts would widen every role, so nothing was written").
			Hintf("name the role that they are for")
	}
	if err := requireDrafted(result, domains); err != nil {
		return nil, err
	}
	lock, err := lockManifest(f.Manifest.Source)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	// Another command may have edited the manifest while the calls were read.
	current, err := Open(f.config, f.globs)
	if err != nil {
		return nil, err
	}
	all, err := newRules(f, current, result, domains)
	if err != nil {
		return nil, err
	}
	return addRules(current, all)
}

// addRules writes additions, which are keyed by the role's name, and returns the names of the files that changed.
func addRules(f *Fleet, all map[string][]importer.Addition) (written []string, err error) {
	edited := map[string][]byte{}
	for _, role := range f.Roles {
		file := role.Pos.File
		if len(all[role.Name]) == 0 || edited[file] != nil {
			continue
		}
		if mistakes := f.Manifest.Broken[file]; mistakes != nil {
			return nil, diag.At(diag.Pos{File: file}, "it has a mistake, so nothing was written").Hintf("mend it first")
		}
		edited[file], err = importer.AddRules(f.Manifest.SourceOf(file), f.Manifest.Texts[file], all)
		if err != nil {
			return nil, err
		}
	}
	if err := requireOnlyGains(f.Manifest, edited, all); err != nil {
		return nil, err
	}
	for _, file := range slices.Sorted(maps.Keys(edited)) {
		if err := writeManifest(f.Manifest.PathOf(file), f.Manifest.Texts[file], edited[file]); err != nil {
			return written, err
		}
		written = append(written, file)
	}
	return written, nil
}

// requireOnlyGains checks that the edited texts give the roles their additions, and change nothing else.
func requireOnlyGains(m *manifest.Manifest, edited map[string][]byte, all map[string][]importer.Addition) error {
	after, err := m.WithTexts(edited)
	if err != nil {
		return err
	}
	sound := slices.DeleteFunc(slices.Clone(m.Roles), func(role *policy.Role) bool {
		return m.Broken[role.Pos.File] != nil
	})
	return importer.OnlyGained(sound, after.Roles, all)
}

// newRules returns, by the role's name, the rules that were suggested for the fleet as it was and that it still lacks.
func newRules(was, current *Fleet, result *SuggestResult, domains []string) (map[string][]importer.Addition, error) {
	all := map[string][]importer.Addition{}
	roles := current.rolesByName()
	for i, suggested := range result.Roles {
		if len(suggested.Add) == 0 && len(suggested.Confine) == 0 {
			continue
		}
		role := roles[suggested.Name]
		if role == nil || !isAsSuggested(was.Roles[i], role, suggested) {
			const message = "role %s changed while its calls were read, so nothing was written"
			return nil, diag.Errorf(message, suggested.Name).
				Hintf("run fleet suggest again")
		}
		var additions []importer.Addition
		for _, s := range suggested.Add {
			why := suggested.why(s.Calls)
			additions = append(additions, importer.Addition{List: rule.Allow, Rule: s.Rule, Why: why})
		}
		for _, deny := range suggested.Denies() {
			const why = "This option runs another program or publishes. Run the command without it."
			additions = append(additions, importer.Addition{List: rule.Deny, Rule: deny, Why: why})
		}
		additions = slices.DeleteFunc(additions, func(a importer.Addition) bool {
			return slices.Contains(role.List(a.List), a.Rule)
		})
		all[role.Name] = append(additions, newOpenings(role, suggested, domains)...)
	}
	return all, nil
}

// isAsSuggested reports whether a role still has the denies and the sandbox that the suggestions were made for.
func isAsSuggested(was, current *policy.Role, suggested SuggestedRole) bool {
	if was.Confine != nil && current.Confine == nil {
		return false
	}
	return deniesAsSuggested(was, current, suggested.Denies())
}

// deniesAsSuggested reports whether a role's denies are still those that the suggestions were made for,
// apart from the suggested ones, which another fleet suggest may have added.
func deniesAsSuggested(was, current *policy.Role, suggested []rule.Rule) bool {
	others := slices.DeleteFunc(slices.Clone(current.Deny), func(r rule.Rule) bool {
		return slices.Contains(suggested, r)
	})
	return slices.Equal(was.Deny, others)
}
