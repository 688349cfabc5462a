package fleet

import (
	"context"
	"fmt"
	"slices"

	"fleet/internal/check"
	"fleet/internal/claude"
	"fleet/internal/confine"
	"fleet/internal/diag"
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
	// Sandbox is what holds the role's commands if it is offered Bash, and is nil otherwise.
	Sandbox *confine.Reach `json:"sandbox,omitempty"`
}

// why returns the reason that is written beside an entry which some calls needed.
func (r SuggestedRole) why(calls int) string {
	return fmt.Sprintf("fleet suggest saw %s that needed it, %s.", diag.Count(calls, "call"), r.Period)
}

// Suggest finds the rules that each selected role's recorded calls need, and the allows that none used.
func Suggest(ctx context.Context, f *Fleet, o CallOptions) (*SuggestResult, error) {
	result := &SuggestResult{Roles: []SuggestedRole{}}
	trial := check.NewTrial(f.Manifest, f.Options)
	calls := newRecordedCalls(f, o)
	for _, role := range f.Roles {
		suggester := f.suggester(trial, role)
		period, err := calls.each(ctx, role, suggester.Add)
		if err != nil {
			return nil, err
		}
		report, err := f.reportOn(ctx, trial, role, suggester)
		if err != nil {
			return nil, err
		}
		known := period.Transcripts > 0 && period.Calls > 0
		if !known {
			report.Unused = []rule.Rule{}
		}
		suggested := SuggestedRole{
			Name:         role.Name,
			Report:       report,
			Period:       period,
			UnusedKnown:  known,
			NeedsConfine: len(report.Add) > 0 && trial.WouldBeUnconfined(role, report.Allows()),
		}
		if slices.Contains(report.Allows(), suggest.AnyCommand) {
			suggested.Sandbox = confine.ReachOf(role.Policy)
			suggested.Sandbox.Domains = confine.Hosts(role.Policy)
		}
		result.Roles = append(result.Roles, suggested)
	}
	result.Warnings = calls.Warnings()
	result.fromOthers = len(o.Transcripts) > 0
	return result, nil
}

// suggester returns a suggester for role. It offers no rule that is above the ceiling, or that check would report.
func (f *Fleet) suggester(trial *check.Trial, role *policy.Role) *suggest.Suggester {
	objection := func(allow rule.Rule) string {
		if why := f.Manifest.Require.Outside(allow); why != "" {
			return why
		}
		if findings := trial.IfAllowed(role, allow); len(findings) > 0 {
			return fmt.Sprintf("fleet check would report %s as %s", allow, findings[0].Code)
		}
		return ""
	}
	return suggest.New(suggest.Role{Role: role, Place: placesOf(role), Objection: objection})
}

// placesOf describes each folder that the role may have been started in.
func placesOf(role *policy.Role) func(project string) rule.Place {
	home := claude.PlaceOf(role).Home
	return func(project string) rule.Place { return claude.PlaceAt(project, home) }
}
