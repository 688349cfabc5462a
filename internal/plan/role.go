package plan

import (
	"bytes"
	"cmp"
	"errors"
	"slices"

	"fleet/internal/confine"
	"fleet/internal/diag"
	"fleet/internal/policy"
	"fleet/internal/policy/change"
	"fleet/internal/settings"
	"fleet/internal/state"
	"fleet/internal/system/safefile"
)

// role plans one file.
func (s Sync) role(role *policy.Role, swap hookSwap, sites sites) *Role {
	r := &Role{Target: state.TargetOf(role), Before: s.Record.Get(role.Dir), OwnsLog: true, Stopped: s.stopped[role.Name]}
	r.Stopped = r.Stopped || s.stopped[r.FormerName()]
	wanted := &state.Written{Policy: role.Policy, Hook: HookOf(role, s.Options), Site: sites.of(role, r.Before), Origin: s.originOf(role, r.Before)}
	found, err := r.Place().Read(settings.MaxSize)
	r.file, r.Owner = found.ID, ownerOf(role, found.DirOwner)
	// Most files are byte for byte what the last sync left, and need no parsing.
	if last := r.Before; err == nil && last != nil && !r.Stopped && last.Holds(wanted) && last.Fingerprint == settings.Fingerprint(found.Data) {
		r.Action, r.After = None, last
		return r
	}
	file, err := s.open(role, r, found, err)
	if err == nil && !s.Force && (r.Before == nil || r.Before.Origin != wanted.Origin || !bytes.Contains(found.Data, []byte(wanted.Hook.Log))) {
		r.rival = s.rivalOf(role, file)
	}
	if r.rival != "" && s.RefuseRivals {
		err = rivalProblem(r)
	}
	if err == nil {
		r.unrecorded = r.Before == nil && file.HasLock(s.Options.Hook)
		r.vanished = r.Before != nil && found.DirOwner == nil
		r.hooksOff = file.DisablesHooks()
		if err = s.planEdits(role, r, file, found.Content, wanted, swap.instead(r.Before)); err != nil {
			err = diag.At(role.Pos, "role %s is not synced: %w", role.Name, err)
		}
	}
	if err != nil {
		r.Fail(err)
	}
	return r
}

// planEdits plans the edits that make file hold what is wanted. approvedHook is set if
// options.hook is a gain over it.
func (s Sync) planEdits(role *policy.Role, r *Role, file settings.File, old safefile.Content, wanted *state.Written, approvedHook string) error {
	// The policy is planned without the stop, which is put back at the end.
	onDisk, site, wasStopped := old, wanted.Site, file.Stopped()
	if wasStopped {
		old, _ = withStop(old, false) // It parsed a moment ago.
		r.Stopped, file = true, reparse(old)
	}
	e, err := edit(file, old, wanted, r.Before, role)
	if err == nil && !old.Equal(e.next) {
		r.digest = digestOf(r.Target, old, e.next)
	}
	if old, moved := s.formerDirs[role.Name]; moved && r.Before == nil {
		e.changes = append(e.changes, movedChange(old, role.Dir))
	}
	if s.Examples {
		r.explain(role, e.states, e.changes)
	}
	if approvedHook != "" {
		e.changes = slices.DeleteFunc(e.changes, func(c change.Change) bool { return c == settings.NewProgram(s.Options.Hook, change.Neutral) })
		e.changes = append(e.changes, settings.NewProgram(s.Options.Hook, change.Widens))
	}
	if err == nil && s.NoWiden && change.AnyWidens(e.changes) {
		r.HeldBack = slices.DeleteFunc(e.changes, func(c change.Change) bool { return c.Effect != change.Widens })
		wanted.Policy, wanted.Hook.Program = e.states.WithoutGains(), cmp.Or(approvedHook, wanted.Hook.Program)
		wanted.Site, wanted.Hook.Guard = site, wanted.Hook.Guard || slices.Contains(r.HeldBack, settings.GuardOff)
		e, err = edit(reparse(old), old, wanted, r.Before, role)
	}
	if err != nil {
		return err
	}
	markNewLock(e.changes, role, old, r.Before)
	r.doubt = e.doubt
	if r.doubt == nil {
		wanted.Fingerprint = settings.Fingerprint(e.next.Data)
	}
	if r.Stopped && !wasStopped {
		restored := stopChange
		restored.Drift = true
		e.changes = append(e.changes, restored)
	}
	if r.Stopped {
		e.next, err = withStop(e.next, true)
	}
	r.Changes, r.After = slices.Concat(r.Changes, e.changes), wanted
	r.setContent(onDisk, e.next)
	return err
}

// open turns what reading gave into the file to edit: an empty one if it is
// missing or, under Force, unfit.
func (s Sync) open(role *policy.Role, r *Role, found safefile.Found, err error) (settings.File, error) {
	r.SetAside = errors.Is(err, safefile.ErrUnfit)
	if err != nil && !r.SetAside {
		return settings.File{}, diag.Errorf("role %s cannot be synced: %w", role.Name, err).
			Hintf("%s", cmp.Or(diag.HintOf(err), "check the role's dir, and run fleet as the folder's owner or as root"))
	}
	if _, below := s.Manifest.Below(role.Dir); found.DirOwner == nil && !below {
		return settings.File{}, diag.At(role.Pos, "role %s: its folder %s does not exist", role.Name, role.Dir).
			Hintf("mend dir, or create the folder; fleet creates folders only below the manifest's")
	}
	var file settings.File
	if err == nil {
		file, err = settings.Parse(r.Place().Path(), found.Data)
	}
	if err == nil {
		err = droppedForOthersKeys(file, found.Content, role, r.Before)
	}
	if err == nil && s.leavesNoRoom(role, found.Content, r.Before) {
		err = diag.At(diag.Pos{File: r.Place().Path()}, "it is so close to the limit of %d MiB that the lock does not fit", settings.MaxSize>>20)
	}
	switch {
	case err == nil:
		return file, nil
	case !s.Force:
		return file, diag.Errorf("%w; role %s is not locked down", err, role.Name).
			Hintf("mend the file, or fleet sync --force %s writes a clean one and keeps the old bytes", role.Name)
	}
	r.Changes = []change.Change{r.brokenFileChange(r.Before != nil)}
	return settings.Empty(), nil
}

// brokenFileChange says what becomes of a file that cannot be edited.
func (r *Role) brokenFileChange(drift bool) change.Change {
	value := "replace it with a clean one"
	if r.SetAside {
		value = "rename it to *.before-fleet-TIME"
	}
	return change.Change{Op: change.Modify, Kind: change.File, Value: "broken: " + value, Drift: drift}
}

// leavesNoRoom reports whether what is wanted would fit into an empty file, and not into the old one.
func (s Sync) leavesNoRoom(role *policy.Role, old safefile.Content, last *state.Written) bool {
	fits := func(into safefile.Content) bool {
		_, err := edit(reparse(into), into, &state.Written{Policy: role.Policy, Hook: HookOf(role, s.Options), Site: &confine.Site{}}, last, role)
		return !errors.Is(err, errTooLarge)
	}
	return len(old.Data) > settings.MaxSize/2 && !fits(old) && fits(safefile.Content{})
}

// droppedForOthersKeys fails if Claude Code would drop the file for something that
// a sync would leave in it.
func droppedForOthersKeys(file settings.File, old safefile.Content, role *policy.Role, last *state.Written) error {
	problem := file.Dropped()
	if problem == nil {
		return nil
	}
	if _, err := edit(reparse(old), old, &state.Written{Policy: role.Policy, Site: &confine.Site{}}, last, role); err == nil {
		return nil
	}
	return problem
}

// FormerName returns the name that the role's folder was last synced under, if that was another.
func (r *Role) FormerName() string {
	if r.Before == nil || r.Before.Hook.Role == r.Role {
		return ""
	}
	return r.Before.Hook.Role
}
