package fleet

import (
	"context"
	"slices"

	"fleet/internal/check"
	"fleet/internal/diag"
	"fleet/internal/policy"
)

// ShowResult is what bears on a role besides its rules.
type ShowResult struct {
	// Outside holds what widens or disarms the role. Accepting a finding does not take it away.
	Outside []check.Finding
	// Finished is false if a file that might do so could not be read.
	Finished bool
	Warnings diag.List
}

// Show looks at the files around a role. It runs no program.
func Show(ctx context.Context, f *Fleet, role *policy.Role) (ShowResult, error) {
	report, err := check.Outside(ctx, role, f.Manifest, f.Options)
	if err != nil {
		return ShowResult{}, err
	}
	return ShowResult{
		Outside:  slices.Concat(report.Findings, report.Accepted),
		Finished: report.Finished(),
		Warnings: f.stopWarningsFor([]*policy.Role{role}),
	}, nil
}
