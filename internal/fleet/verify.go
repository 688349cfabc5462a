package fleet

import (
	"cmp"
	"context"
	"slices"
	"time"

	"fleet/internal/diag"
	"fleet/internal/policy"
	"fleet/internal/state"
	"fleet/internal/verify"
)

// VerifyResult is what Verify found. Programs rely on every JSON field.
type VerifyResult struct {
	// Version is that of the build, or "" if it never answered.
	Version  string         `json:"version"`
	Roles    []VerifiedRole `json:"roles"`
	Warnings diag.List      `json:"-"`
}

// VerifiedRole is how one role fared.
type VerifiedRole struct {
	Name   string        `json:"name"`
	Status verify.Status `json:"status"`
	Error  string        `json:"error"`
	verify.Report
}

// Names returns the names of the roles that have status.
func (v *VerifyResult) Names(status verify.Status) (names []string) {
	for _, role := range v.Roles {
		if role.Status == status {
			names = append(names, role.Name)
		}
	}
	return names
}

// Verify asks a real build whether each selected role is locked down, and records the
// passes. An error beside a result means that some check could not be made.
func Verify(ctx context.Context, f *Fleet, o ProbeOptions) (*VerifyResult, error) {
	// This is read first, so that a sync in the meantime cannot lend the pass to other files.
	synced, err := f.State().ReadRecord()
	if err != nil {
		synced = &state.Record{} // The verdicts need no record, and a pass then counts for no files or servers.
	}
	policyOf := func(role *policy.Role) state.PolicyID {
		return state.IdentifyPolicy(role.Policy, role.GuardsMode()).With(synced.Extras(role.Dir))
	}
	passes := f.State().Verified()
	all, err := probeRoles(ctx, f, o, func(p verify.Prober, role *policy.Role) (judgedRole, error) {
		return judgeRole(ctx, p, role, passes.Builds(role.Dir, policyOf(role)))
	})
	if err != nil {
		return nil, err
	}
	result := &VerifyResult{Warnings: f.stopWarningsFor(f.Roles)}
	var records []state.Verification
	for _, p := range all {
		role := VerifiedRole{Name: p.role.Name, Status: p.result.report.Status(), Report: p.result.report}
		if p.err != nil {
			role.Status = verify.Unknown
			role.Error = p.err.Error()
		}
		result.Version = cmp.Or(result.Version, role.Version)
		result.Roles = append(result.Roles, role)
		records = append(records, state.Verification{
			Dir:     p.role.Dir,
			Version: role.Version,
			Policy:  policyOf(p.role),
			Passed:  role.Status == verify.Pass || p.result.stillPassesAsRun,
		})
		if p.result.stillPassesAsRun {
			result.Warnings.Add(diag.Pos{}, "%s still passes as fleet run starts it, so it keeps its pass", role.Name).
				Hintf("if only fleet run starts it, use fleet verify --as-run")
		}
	}
	if result.Version != "" {
		// The verdicts stand without the record, so its failure is only a warning.
		if err := recordVerified(ctx, f.State(), records); err != nil {
			result.Warnings.Add(diag.Pos{}, "fleet run will not know of this result: %w", err)
		}
	}
	if err := probeErrors(all); err != nil {
		return result, err
	}
	if names := result.Names(verify.Unknown); names != nil {
		return result, diag.Errorf("not every check could be made for %s", diag.Names(names))
	}
	return result, nil
}

// judgedRole is what a build said of one role.
type judgedRole struct {
	report verify.Report
	// stillPassesAsRun means that the role failed only for a plain start, which its pass does not have to cover.
	stillPassesAsRun bool
}

// judgeRole verifies a role that has passed on some builds. Under require.verified a lost pass halts the role's runs,
// so a failure for a plain start, as in an untrusted folder, is followed by a look at the role as run starts it.
func judgeRole(ctx context.Context, prober verify.Prober, role *policy.Role, passedOn []string) (judgedRole, error) {
	report, err := prober.Verify(ctx, role)
	judged := judgedRole{report: report}
	if err != nil || report.Status() == verify.Pass {
		return judged, err
	}
	isPlainStart := !prober.AsRun && prober.Dir == ""
	if isPlainStart && role.RequireVerified && slices.Contains(passedOn, report.Version) {
		prober.AsRun = true
		asRun, err := prober.Verify(ctx, role)
		judged.stillPassesAsRun = err == nil && asRun.Status() == verify.Pass
	}
	return judged, nil
}

func recordVerified(ctx context.Context, dir state.Dir, records []state.Verification) error {
	store, err := dir.Acquire(ctx, state.Wait{Limit: 30 * time.Second, Notify: func(string) {}})
	if err != nil {
		return err
	}
	defer store.Close()
	return store.SaveVerified(records)
}
