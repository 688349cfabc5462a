package fleet

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"github.com/hashicorp/go-multierror"

	"fleet/internal/diag"
	"fleet/internal/hook/hookcmd"
	"fleet/internal/manifest"
	"fleet/internal/plan"
	"fleet/internal/policy"
	"fleet/internal/state"
	"fleet/internal/system/git"
	"fleet/internal/system/unixuser"
)

// SyncOptions say how to sync.
type SyncOptions struct {
	WriteOptions
	// PlanID, unless it is nil, is the ID that the plan must still have. An empty ID
	// is most likely a script's unset variable, so it does not mean "any plan".
	PlanID *string
	// NoWiden holds back every change that widens.
	NoWiden bool
	// Force replaces broken settings files, and goes ahead without a working hook.
	Force bool
}

// Sync writes the settings file of each selected role.
func Sync(ctx context.Context, f *Fleet, o SyncOptions) (WriteResult, error) {
	result := WriteResult{Source: f.Manifest.Source}
	if !o.NoWiden {
		if err := tryHook(ctx, f.Options.Hook, o.Force, &result.Warnings); err != nil {
			return result, err
		}
	}
	w, current, err := openWriterAndReopen(ctx, f, o.WriteOptions)
	if err != nil {
		return result, multierror.Append(err, notDone("synced", manifest.Names(f.Roles)))
	}
	defer w.close()
	warnings, mistakes := current.problemsSince(f)
	result.Warnings = slices.Concat(warnings, current.HostWarnings(), result.Warnings)
	if !o.NoWiden && current.Options.Hook != f.Options.Hook {
		if err := tryHook(ctx, current.Options.Hook, o.Force, &result.Warnings); err != nil {
			return result, err
		}
	}
	result, err = syncUnderMutex(ctx, w, current, o, result)
	if mistakes != nil {
		err = multierror.Append(mistakes, err)
	}
	return result, err
}

// syncUnderMutex plans and applies a sync, and adds the outcome to result.
func syncUnderMutex(ctx context.Context, w *writer, f *Fleet, o SyncOptions, result WriteResult) (WriteResult, error) {
	request := planner(f, w.record)
	request.Force = o.Force
	request.NoWiden = o.NoWiden
	request.RefuseRivals = true
	p, err := request.Plan(ctx)
	if err != nil {
		return result, err
	}
	if o.PlanID != nil && *o.PlanID != p.ID {
		return result, diag.Errorf("the plan is no longer %q, so nothing was changed", *o.PlanID).
			Hintf("the manifest or a settings file changed; read fleet diff again, with the same roles and flags")
	}
	// Trying a hook runs it. Under --no-widen a new hook may be held back, so only those in the plan are tried.
	if o.NoWiden {
		if err := tryPlannedHooks(ctx, p, f.Options.Hook, o.Force, &result.Warnings); err != nil {
			return result, err
		}
	}
	p.Warnings = append(p.Warnings, trackedFileWarnings(ctx, p, f.Manifest.Source)...)
	p.Warnings = append(p.Warnings, f.renamedStopWarnings(p)...)
	markLeft(w.record, f.Manifest, p.Removed)

	header := state.Header{Command: "sync", Host: f.Options.Host, ManifestHash: f.Manifest.Hash}
	if p.Writes() {
		header.Commit, header.Dirty = commitOf(ctx, f.Manifest)
	}
	err = w.apply(ctx, p, header, "synced", &result)
	result.Warnings = append(result.Warnings, publishHeld(w, f.Manifest)...)
	result.Warnings = append(result.Warnings, accessWarnings(p, f.Options.Hook)...)
	return result, err
}

// tryHook fails if the hook program does not work. With force, it only warns.
func tryHook(ctx context.Context, program string, force bool, warnings *diag.List) error {
	err := hookcmd.Try(ctx, program)
	if err == nil || !force {
		return err
	}
	warnings.Add(diag.Pos{}, "%w; going ahead, and a missing hook's calls are refused but not logged", err)
	return nil
}

// tryPlannedHooks tries each program that the plan registers. It only warns of one
// that stands in for the wanted program, since its fault must hold up no new deny.
func tryPlannedHooks(ctx context.Context, p *plan.Plan, wanted string, force bool, warnings *diag.List) error {
	for _, program := range p.Programs() {
		if program == wanted {
			if err := tryHook(ctx, program, force, warnings); err != nil {
				return err
			}
		} else if err := hookcmd.Try(ctx, program); err != nil {
			const message = "%w; roles keep it while the new one is held back, so their refusals may go unlogged"
			warnings.Add(diag.Pos{}, message, err).
				Hintf("put it back, or read fleet diff and sync without --no-widen")
		}
	}
	return nil
}

// trackedFileWarnings names the settings files that git tracks, each at its first sync only.
func trackedFileWarnings(ctx context.Context, p *plan.Plan, src manifest.Source) diag.List {
	var dirs, tracked []string
	for _, r := range p.Roles {
		if r.Action == plan.Update && r.Before == nil {
			dirs = append(dirs, r.Dir)
		}
	}
	var failure error
	for i, answer := range git.StatusOf(ctx, dirs, policy.SettingsFile) {
		failure = cmp.Or(failure, answer.Err)
		if answer.Status == git.Tracked {
			tracked = append(tracked, ShortPath(src, filepath.Join(dirs[i], policy.SettingsFile)))
		}
	}
	var warnings diag.List
	if failure != nil {
		warnings.Add(diag.Pos{}, "cannot tell whether git tracks the settings files: %w", failure).
			Hintf("if it does, a stash, reset or checkout undoes the lock; " +
				"fleet check, run as the repository's owner, tells")
	}
	if len(tracked) > 0 {
		const message = "git tracks %s, so a stash, reset or checkout would undo the lock"
		warnings.Add(diag.Pos{}, message, diag.Names(tracked)).
			Hintf("git rm --cached each one, and add **/%s to .gitignore", policy.SettingsFile)
	}
	return warnings
}

// accessWarnings tells root what a role's user cannot read or run. It goes by file modes,
// and an ACL may grant more, so it does not fail the sync.
func accessWarnings(p *plan.Plan, program string) diag.List {
	var access unixuser.Access
	lacking := func(want unixuser.Right, path func(*plan.Role) string) []string {
		return p.Names(func(r *plan.Role) bool {
			ofAnotherUser := r.Owner != nil && !r.Owner.IsSelf()
			return unixuser.IsRoot() && !r.Failed() && ofAnotherUser && !access.Permits(*r.Owner, want, path(r))
		})
	}
	var warnings diag.List
	if names := lacking(unixuser.Read, func(r *plan.Role) string { return r.Place().Path() }); len(names) > 0 {
		const message = "not locked down, since the role's user cannot read its settings: %s"
		warnings.Add(diag.Pos{}, message, diag.Names(names)).
			Hintf("give the file, and the folders above it, an owner or a mode that lets that user in")
	}
	if names := lacking(unixuser.Execute, func(*plan.Role) string { return program }); len(names) > 0 {
		const message = "refusals will not be logged, since the role's user cannot run %s: %s"
		warnings.Add(diag.Pos{}, message, program, diag.Names(names)).
			Hintf("install it where every user can, such as /usr/local/bin")
	}
	return warnings
}
