package cli

import (
	"cmp"
	"context"
	"time"

	"github.com/spf13/cobra"

	"fleet/internal/diag"
	"fleet/internal/policy"
	"fleet/internal/state"
	"fleet/internal/verify"
)

type verifyFlags struct {
	probeFlags
	verbose bool
}

// verifyJSON is what verify found. Programs rely on every field.
type verifyJSON struct {
	Version string         `json:"version"`
	Roles   []verifiedRole `json:"roles"`
}

type verifiedRole struct {
	Name   string        `json:"name"`
	Status verify.Status `json:"status"`
	Error  string        `json:"error"`
	verify.Report
}

func (a *app) verifyCommand() *cobra.Command {
	var flags verifyFlags
	cmd := &cobra.Command{
		Use:   "verify [ROLE...]",
		Short: "Ask a real Claude Code whether each role is locked down",
		Long: `Ask a real Claude Code whether it loads each role's rules, refuses and logs an
unlisted call, and gives each expect case its verdict. The model is scripted, so
this needs no account. No probed call takes effect. ROLE may be a glob.

Exits 1 if a check failed, and 2 if one could not be made.`,
		Example: `  fleet verify
  fleet verify release --verbose
  fleet verify --claude ./next/claude    # before an upgrade`,
		ValidArgsFunction: a.completeRoles,
		RunE:              func(cmd *cobra.Command, args []string) error { return a.runVerify(cmd.Context(), args, flags) },
	}
	flags.addTo(cmd)
	cmd.Flags().BoolVarP(&flags.verbose, "verbose", "v", false, "list the checks that passed too")
	return cmd
}

func (a *app) runVerify(ctx context.Context, globs []string, flags verifyFlags) error {
	f, err := a.load(globs)
	if err != nil {
		return err
	}
	all, err := probeRoles(ctx, a, f, flags.probeFlags, func(p verify.Prober, role *policy.Role) (verify.Report, error) {
		return p.Verify(ctx, role)
	})
	if err != nil {
		return err
	}
	var out verifyJSON
	var results []state.Verification
	for _, p := range all {
		role := verifiedRole{p.role.Name, p.result.Status(), errorText(p.err), p.result}
		if p.err != nil {
			role.Status = verify.Unknown
		}
		out.Version, out.Roles = cmp.Or(out.Version, role.Version), append(out.Roles, role)
		results = append(results, state.Verification{Dir: p.role.Dir, Version: role.Version, Passed: role.Status == verify.Pass})
	}
	if flags.json {
		err = a.printJSON(out)
	} else if out.Version != "" {
		a.printVerified(out, flags.verbose)
	}
	if out.Version != "" {
		a.recordVerified(ctx, f.state(), results)
	}
	return cmp.Or(err, probeErrors(all), out.verdict())
}

// names returns the roles that have status.
func (v verifyJSON) names(status verify.Status) (names []string) {
	for _, role := range v.Roles {
		if role.Status == status {
			names = append(names, role.Name)
		}
	}
	return names
}

func (v verifyJSON) verdict() error {
	if names := v.names(verify.Unknown); names != nil {
		return diag.Errorf("not every check could be made for %s", diag.Names(names))
	}
	if v.names(verify.Fail) != nil {
		return errFound
	}
	return nil
}

// recordVerified only warns if it fails, since the verdicts stand without it.
func (a *app) recordVerified(ctx context.Context, dir state.Dir, results []state.Verification) {
	store, err := dir.Lock(ctx, state.Wait{Limit: 30 * time.Second, Notify: func(string) {}})
	if err == nil {
		defer store.Close()
		err = store.SaveVerified(results)
	}
	if err != nil {
		a.warn(diag.Errorf("fleet run will not know of this result: %w", err))
	}
}
