package fleet

import (
	"cmp"
	"context"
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
	all, err := probeRoles(ctx, f, o, func(p verify.Prober, role *policy.Role) (verify.Report, error) {
		return p.Verify(ctx, role)
	})
	if err != nil {
		return nil, err
	}
	result := &VerifyResult{Warnings: f.stopWarningsFor(f.Roles)}
	var records []state.Verification
	for _, p := range all {
		role := VerifiedRole{Name: p.role.Name, Status: p.result.Status(), Report: p.result}
		if p.err != nil {
			role.Status = verify.Unknown
			role.Error = p.err.Error()
		}
		result.Version = cmp.Or(result.Version, role.Version)
		result.Roles = append(result.Roles, role)
		records = append(records, state.Verification{
			Dir:     p.role.Dir,
			Version: role.Version,
			Policy:  state.IdentifyPolicy(p.role.Policy, p.role.GuardsMode()).With(synced.Extras(p.role.Dir)),
			Passed:  role.Status == verify.Pass,
		})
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

func recordVerified(ctx context.Context, dir state.Dir, records []state.Verification) error {
	store, err := dir.Acquire(ctx, state.Wait{Limit: 30 * time.Second, Notify: func(string) {}})
	if err != nil {
		return err
	}
	defer store.Close()
	return store.SaveVerified(records)
}
