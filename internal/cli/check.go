package cli

import (
	"context"

	"github.com/spf13/cobra"

	"fleet/internal/check"
	"fleet/internal/diag"
	"fleet/internal/fleet"
)

type checkFlags struct{ strict, manifestOnly, json bool }

func checkCommand(a *app) *cobra.Command {
	var flags checkFlags
	cmd := &cobra.Command{
		Use:   "check [ROLE...]",
		Short: "Find dead rules, and whatever widens a role from outside the manifest",
		Long: `Find rules that do nothing or too much, and whatever widens or disarms a role
from outside the manifest: other settings files, agents, skills and hooks. It
writes nothing and starts no agent. ROLE may be a glob.

With --manifest-only, it judges the roles of every host from the manifest alone,
and runs no program. Use that in CI, where nothing is synced.

An error means that a role is not locked down as the manifest says, and exits 1.
A file that cannot be read exits 2. To live with a finding, give a role or
defaults its code and your reason, as in accept: {plugin: we wrote it}.`,
		Example: `  fleet check
  fleet check 'docs-*' --strict
  fleet check --manifest-only`,
		ValidArgsFunction: a.completeRoles,
		RunE: func(cmd *cobra.Command, args []string) error {
			return runCheck(cmd.Context(), a, args, flags)
		},
	}
	cmd.Flags().BoolVar(&flags.strict, "strict", false, "exit 1 for warnings too")
	cmd.Flags().BoolVar(&flags.manifestOnly, "manifest-only", false,
		"report only the findings that need no synced host")
	cmd.Flags().BoolVar(&flags.json, "json", false, "print JSON")
	return cmd
}

func runCheck(ctx context.Context, a *app, globs []string, flags checkFlags) error {
	checkRoles := checkHost
	if flags.manifestOnly {
		checkRoles = checkManifest
	}
	f, report, err := checkRoles(ctx, a, globs)
	if err != nil {
		return err
	}
	if flags.json {
		err = a.printJSON(checkJSON{
			Findings:  findingsJSON(report.Findings),
			Accepted:  findingsJSON(report.Accepted),
			Undecided: report.Undecided,
		})
	} else {
		printReport(a, report, f)
	}
	switch {
	case err != nil:
		return err
	case !report.Finished():
		return errUnfinished
	case report.Fails(flags.strict):
		return errFound
	}
	return nil
}

func checkHost(ctx context.Context, a *app, globs []string) (*fleet.Fleet, *check.Report, error) {
	f, err := a.open(globs)
	if err != nil {
		return nil, nil, err
	}
	a.warn(f.HostWarnings()...)
	report, err := fleet.Check(ctx, f)
	return f, report, err
}

func checkManifest(ctx context.Context, a *app, globs []string) (*fleet.Fleet, *check.Report, error) {
	f, err := a.open(nil)
	if err != nil {
		return nil, nil, err
	}
	if err := f.SelectOnEveryHost(globs); err != nil {
		return nil, nil, err
	}
	report, err := fleet.CheckManifest(ctx, f)
	return f, report, err
}

var errUnfinished = diag.Errorf("not every file could be read, so there may be more to find").
	Hintf("start with the findings marked %s", check.Unreadable)

// checkJSON is what --json prints for a check. Programs rely on every field.
type checkJSON struct {
	Findings []findingJSON `json:"findings"`
	Accepted []findingJSON `json:"accepted"`
	// Undecided counts the expect cases that are left to verify.
	Undecided int `json:"undecided,omitempty"`
}

type findingJSON struct {
	Code     check.Code     `json:"code"`
	Severity check.Severity `json:"severity"`
	Roles    []string       `json:"roles"`
	File     string         `json:"file"`
	Line     int            `json:"line"`
	Message  string         `json:"message"`
	Hint     string         `json:"hint"`
	Reason   string         `json:"reason,omitempty"`
}

func findingsJSON(findings []check.Finding) []findingJSON {
	out := make([]findingJSON, len(findings))
	for i, f := range findings {
		out[i] = findingJSON{
			Code:     f.Code,
			Severity: f.Severity,
			Roles:    orEmpty(f.Roles),
			File:     f.Pos.File,
			Line:     f.Pos.Line,
			Message:  f.Message,
			Hint:     f.Hint,
			Reason:   f.Reason,
		}
	}
	return out
}

// orEmpty keeps a list with nothing in it from being written as null.
func orEmpty[T any](list []T) []T { return append([]T{}, list...) }
