package fleet

import (
	"cmp"
	"context"
	"os"
	"slices"

	"fleet/internal/diag"
	"fleet/internal/manifest"
	"fleet/internal/plan"
	"fleet/internal/policy"
	"fleet/internal/policy/change"
	"fleet/internal/settings"
	"fleet/internal/state"
)

// requireSynced gives the run the policy and the hook that the role's file holds. The file may lack
// a gain that awaits review, and a new part of the lock that the run passes itself.
func (r *Run) requireSynced(ctx context.Context) error {
	name := r.Role.Name
	if r.Role.Retired {
		return diag.At(r.Role.Pos, "%s is retired, so it was not started", name).
			Hintf("take out retired: true, and run fleet sync")
	}
	record, err := r.fleet.currentRecord()
	if err != nil {
		return err
	}
	lastSynced := cmp.Or(record.Get(r.Role.Dir), &state.Written{})
	if err := manifest.CheckSettingsAtStart(r.Role, lastSynced.Policy); err != nil {
		return err
	}
	r.settings, _ = os.ReadFile(r.Role.SettingsPath()) // The plan says what is wrong with the file.
	planned, err := r.planWithoutGains(ctx, record)
	if err != nil {
		return err
	}
	const syncHint = "read fleet diff %s, then run fleet sync %[1]s"
	needsSync := func(c change.Change) bool { return !settings.SuppliedAtLaunch(c) }
	switch {
	case planned.Stopped:
		return diag.Errorf("%s is stopped, so it was not started", name).
			Hintf("run fleet history to see who stopped it, and fleet resume %s to let it run again", name)
	case planned.Action == plan.Create, slices.ContainsFunc(planned.Changes, needsSync):
		return diag.Errorf("%s is out of sync, so it was not started", name).Hintf(syncHint, name)
	case planned.HoldsBack():
		gains := diag.Count(len(planned.HeldBack), "gain")
		r.Warnings.Add(diag.Pos{}, "%s starts with what was synced, without %s in the manifest", name, gains).
			Hintf(syncHint, name)
	}
	r.Role = r.Role.As(planned.After.Run.Identity)
	r.Policy = planned.After.Policy
	r.Hook = planned.After.Hook
	r.site = planned.After.Site
	r.requireVerified = planned.After.Run.RequireVerified
	r.extras = record.Extras(r.Role.Dir)
	r.recordStamp = record.Stamp()
	r.checkoutInstructions = planned.After.Run.CheckoutInstructions
	r.limits = planned.After.Run.Limits
	return nil
}

// planWithoutGains returns what a sync with --no-widen would do to the role.
func (r *Run) planWithoutGains(ctx context.Context, record *state.Record) (*plan.Role, error) {
	request := planner(r.fleet, record)
	request.Roles = []*policy.Role{r.Role}
	request.NoWiden = true
	p, err := request.Plan(ctx)
	if err != nil {
		return nil, err
	}
	return p.Roles[0], p.Err()
}
