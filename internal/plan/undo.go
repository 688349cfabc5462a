package plan

import (
	"errors"

	"fleet/internal/diag"
	"fleet/internal/policy"
	"fleet/internal/policy/change"
	"fleet/internal/settings"
	"fleet/internal/state"
	"fleet/internal/system/safefile"
)

var unlockChange = change.Change{Op: change.Remove, Kind: change.Lock, Value: "the role is no longer locked down", Effect: change.Widens}

// Rollback plans to put back the bytes from before entry. It needs no manifest.
// Without force it leaves a file that was edited since, or that it would unlock.
// It resumes no role, and brings back a stop only if the entry ended it by unlocking the role.
func Rollback(entry *state.Entry, record *state.Record, stopped map[string]bool, force bool) *Plan {
	p := &Plan{Warnings: record.Warnings}
	for _, f := range entry.Files {
		r := &Role{Target: f.Target, Before: record.Get(f.Dir), After: f.Before}
		r.Stopped = stopped[r.Role] || stopped[r.FormerName()]
		if err := r.restore(entry.ID, f, force); err != nil {
			r.Fail(err)
		}
		p.Roles = append(p.Roles, r)
	}
	return p
}

func (r *Role) restore(id int, f state.File, force bool) error {
	now, err := r.Place().Read(settings.MaxSize)
	if err != nil {
		return diag.Errorf("role %s cannot be rolled back: %w", r.Role, err)
	}
	regainsStop := f.After == nil && !locked(now.Content, f.Before) && reparse(f.OldContent()).Stopped()
	r.Stopped = r.Stopped || regainsStop || reparse(now.Content).Stopped()
	old, errOld := withStop(f.OldContent(), r.Stopped)
	toggled, errNow := withStop(now.Content, !reparse(now.Content).Stopped())
	if err := errors.Join(errOld, errNow); err != nil {
		return err
	}
	unlocking := locked(now.Content, r.Before) && !locked(old, f.Before)
	switch {
	case r.Stopped && !stoppable(old, f.Before):
		return diag.Errorf("role %s is not rolled back: it is stopped, and the old file cannot hold the stop", r.Role).Hintf("run fleet resume %s first", r.Role)
	case force || now.Equal(old):
	case state.Hash(now.Content) != f.NewHash && state.Hash(toggled) != f.NewHash:
		return diag.Errorf("role %s is not rolled back: %s was changed after entry %d", r.Role, r.Place().Path(), id).
			Hintf("fleet rollback %d --force overwrites it, and keeps what it holds now in the history", id)
	case unlocking:
		return diag.Errorf("role %s is not rolled back: that would unlock it", r.Role).
			Hintf("fleet rollback %d --force does so; to lock a role with nothing allowed, set retired: true", id)
	}
	r.Owner = now.DirOwner
	r.describe(now.Content, old, unlocking)
	if regainsStop {
		r.Changes = append(r.Changes, stopChange)
	}
	r.setContent(now.Content, old)
	return nil
}

// describe sets the changes for going from one file's bytes to another's.
func (r *Role) describe(from, to safefile.Content, unlocking bool) {
	var owned []policy.Policy
	for _, w := range []*state.Written{r.Before, r.After} {
		if w != nil {
			owned = append(owned, w.Policy)
		}
	}
	if unlocking {
		r.Changes = []change.Change{unlockChange}
	}
	states := change.States{OnDisk: reparse(from).Policy(owned...), Wanted: reparse(to).Policy(owned...)}
	if r.Before != nil {
		states.OnDisk.Confine = r.Before.Policy.Confine
	}
	if r.After != nil {
		states.Wanted.Confine = r.After.Policy.Confine
	}
	r.Changes = append(r.Changes, states.Changes()...)
	if len(r.Changes) == 0 {
		r.Changes = []change.Change{{Op: change.Modify, Kind: change.File, Value: "put back the old bytes"}}
	}
}

// Forget plans to drop roles from the record and, with unlock, to take fleet's
// keys out of their files.
func Forget(removed []RemovedRole, record *state.Record, unlock bool) *Plan {
	p := &Plan{Warnings: record.Warnings}
	for _, t := range removed {
		r := &Role{Target: t.Target, Action: None, Before: record.Get(t.Dir)}
		if unlock {
			if err := r.unlock(); err != nil {
				r.Fail(diag.Errorf("role %s cannot be unlocked: %w", t.Role, err).Hintf("mend the file, or forget the role without --unlock"))
			}
		}
		p.Roles = append(p.Roles, r)
	}
	return p
}

func (r *Role) unlock() error {
	now, err := r.Place().Read(settings.MaxSize)
	if err != nil || !now.Exists {
		return err
	}
	file, err := settings.Parse(r.Place().Path(), now.Data)
	if err != nil {
		return err
	}
	file.SetSettings(nil, sandboxOf(r.Before).Settings)
	file.Unlock(r.Before.Policy, r.Before.Hook.Program)
	next, err := contentOf(file)
	if err != nil {
		return err
	}
	r.describe(now.Content, next, true)
	r.setContent(now.Content, next)
	return nil
}
