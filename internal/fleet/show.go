package fleet

import (
	"context"
	"slices"

	"fleet/internal/check"
	"fleet/internal/confine"
	"fleet/internal/diag"
	"fleet/internal/policy"
	"fleet/internal/rule"
	"fleet/internal/rule/lint"
)

// ShowResult is what bears on a role besides its rules.
type ShowResult struct {
	// Outside holds what widens or disarms the role. Accepting a finding does not take it away.
	Outside []check.Finding
	// Finished is false if a file that might do so could not be read.
	Finished bool
	// RunsCode is an allow with which the role can run code that it or a stranger wrote, if it has one.
	RunsCode rule.Rule
	// CodeIsConfined means that such code runs in the sandbox.
	CodeIsConfined bool
	Warnings       diag.List
}

// Show looks at the files around a role. It runs no program.
func Show(ctx context.Context, f *Fleet, role *policy.Role) (ShowResult, error) {
	report, err := check.Outside(ctx, role, f.Manifest, f.Options)
	if err != nil {
		return ShowResult{}, err
	}
	runsCode, _ := new(lint.CodeFinder).Find(role.Allow, role.Deny)
	return ShowResult{
		Outside:        slices.Concat(report.Findings, report.Accepted),
		Finished:       report.Finished(),
		RunsCode:       runsCode,
		CodeIsConfined: confine.Holds(role.Policy, runsCode),
		Warnings:       f.stopWarningsFor([]*policy.Role{role}),
	}, nil
}
