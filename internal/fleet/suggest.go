package fleet

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"fleet/internal/diag"
	"fleet/internal/manifest/importer"
	"fleet/internal/plan"
	"fleet/internal/policy"
	"fleet/internal/rule"
	"fleet/internal/suggest"
)

// SuggestResult is what the recorded calls say about each role. Programs rely on every JSON field.
type SuggestResult struct {
	Roles    []SuggestedRole `json:"roles"`
	Warnings diag.List       `json:"-"`

	// fromOthers means that each role was also given calls that are not its own.
	fromOthers bool
}

// SuggestedRole is what one role's calls say about its rules.
type SuggestedRole struct {
	Name string `json:"name"`
	*suggest.Report
	Period suggest.Period `json:"period"`
	// UnusedKnown is false if there were no transcripts. The log shows no call that was allowed.
	UnusedKnown bool `json:"unused_known"`
	// NeedsConfine means that with the rules added the role could run code that it wrote, outside any sandbox.
	NeedsConfine bool `json:"needs_confine,omitempty"`
}

// Suggest finds the rules that each selected role's recorded calls need, and the allows that none used.
func Suggest(ctx context.Context, f *Fleet, o CallOptions) (*SuggestResult, error) {
	result, adviser, calls := &SuggestResult{Roles: []SuggestedRole{}}, newAdviser(f), newRecordedCalls(f, o)
	for _, role := range f.Roles {
		s := adviser.suggester(role)
		period, err := calls.each(ctx, role, s.Add)
		if err != nil {
			return nil, err
		}
		report, err := s.Report(ctx)
		if err != nil {
			return nil, err
		}
		known := period.Transcripts > 0 && period.Calls > 0
		if !known {
			report.Unused = []rule.Rule{}
		}
		result.Roles = append(result.Roles, SuggestedRole{role.Name, report, period, known, wouldNeedConfining(role, report)})
	}
	result.Warnings = calls.Warnings()
	result.fromOthers = len(o.Transcripts) > 0
	return result, nil
}

// wouldNeedConfining reports whether the suggested rules would earn a role the finding unconfined.
func wouldNeedConfining(role *policy.Role, report *suggest.Report) bool {
	allows := slices.Clone(role.Allow)
	for _, s := range report.Add {
		allows = append(allows, s.Rule)
	}
	return len(report.Add) > 0 && !role.Sandboxed() && slices.ContainsFunc(allows, rule.Rule.Writes) && slices.ContainsFunc(allows, rule.Rule.RunsProjectCode)
}

// WriteSuggestions adds the suggested rules to the files that hold their roles, and
// returns the names of those files. It never syncs.
func WriteSuggestions(f *Fleet, result *SuggestResult) (written []string, err error) {
	if result.fromOthers && len(f.globs) == 0 && len(f.Roles) > 1 {
		return nil, diag.Errorf("those transcripts would widen every role, so nothing was written").Hintf("name the role that they are for")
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
	all, err := newRules(f, current, result)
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
		if edited[file], err = importer.AddRules(f.Manifest.SourceOf(file), f.Manifest.Texts[file], all); err != nil {
			return nil, err
		}
	}
	sound := slices.DeleteFunc(slices.Clone(f.Manifest.Roles), func(role *policy.Role) bool { return f.Manifest.Broken[role.Pos.File] != nil })
	after, err := f.Manifest.WithTexts(edited)
	if err == nil {
		err = importer.OnlyGained(sound, after.Roles, all)
	}
	for _, file := range slices.Sorted(maps.Keys(edited)) {
		if err == nil {
			err = writeManifest(f.Manifest.PathOf(file), f.Manifest.Texts[file], edited[file])
		}
		if err == nil {
			written = append(written, file)
		}
	}
	return written, err
}

// newRules returns, by the role's name, the rules that were suggested for the fleet as it was and that it still lacks.
func newRules(was, current *Fleet, result *SuggestResult) (map[string][]importer.Addition, error) {
	all := map[string][]importer.Addition{}
	roles := current.rolesByName()
	for i, suggested := range result.Roles {
		if len(suggested.Add) == 0 {
			continue
		}
		role := roles[suggested.Name]
		if role == nil || !deniesAsSuggested(was.Roles[i], role, suggested.Denies()) {
			return nil, diag.Errorf("role %s changed while its calls were read, so nothing was written", suggested.Name).
				Hintf("run fleet suggest again")
		}
		var additions []importer.Addition
		for _, s := range suggested.Add {
			why := fmt.Sprintf("fleet suggest saw %s that needed it, %s.", diag.Count(s.Calls, "call"), suggested.Period)
			additions = append(additions, importer.Addition{List: rule.Allow, Rule: s.Rule, Why: why})
		}
		for _, deny := range suggested.Denies() {
			const why = "This option runs another program or publishes. Run the command without it."
			additions = append(additions, importer.Addition{List: rule.Deny, Rule: deny, Why: why})
		}
		all[role.Name] = slices.DeleteFunc(additions, func(a importer.Addition) bool {
			return slices.Contains(role.List(a.List), a.Rule)
		})
	}
	return all, nil
}

// deniesAsSuggested reports whether a role's denies are still those that the suggestions were made for,
// apart from the suggested ones, which another fleet suggest may have added.
func deniesAsSuggested(was, current *policy.Role, suggested []rule.Rule) bool {
	others := slices.DeleteFunc(slices.Clone(current.Deny), func(r rule.Rule) bool {
		return slices.Contains(suggested, r)
	})
	return slices.Equal(was.Deny, others)
}

// Replay judges each role's recorded calls under the policies before and after a plan.
// A role whose policy does not change is left out.
func Replay(ctx context.Context, f *Fleet, p *plan.Plan, o CallOptions) (map[string]*suggest.Replay, diag.List, error) {
	replays, roles, calls := map[string]*suggest.Replay{}, f.rolesByName(), newRecordedCalls(f, o)
	for _, r := range p.Roles {
		before, after, changed := r.Policies()
		if !changed {
			continue
		}
		replayer := suggest.NewReplayer(before, after, placesOf(roles[r.Role]))
		if _, err := calls.each(ctx, roles[r.Role], replayer.Add); err != nil {
			return nil, nil, err
		}
		replays[r.Role] = replayer.Result()
	}
	return replays, calls.Warnings(), nil
}
