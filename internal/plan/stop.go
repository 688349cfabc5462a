package plan

import (
	"cmp"
	"errors"

	"fleet/internal/diag"
	"fleet/internal/hook/hookcmd"
	"fleet/internal/policy/change"
	"fleet/internal/settings"
	"fleet/internal/state"
	"fleet/internal/system/safefile"
)

var (
	stopChange   = change.Change{Op: change.Add, Kind: change.Lock, Value: "stopped: every call is refused", Effect: change.Narrows}
	resumeChange = change.Change{Op: change.Remove, Kind: change.Lock, Value: "stopped: every call is refused", Effect: change.Widens}
)

// Stop plans to stop each target, or to resume it. It needs no manifest. hookOf gives the
// hook for a role that was never synced.
func Stop(targets []state.Target, record *state.Record, hookOf func(role string) hookcmd.Hook, stop bool) *Plan {
	p := &Plan{Warnings: record.Warnings}
	for _, t := range targets {
		r := &Role{Target: t, Before: record.Get(t.Dir), After: record.Get(t.Dir), Stopped: stop}
		var err error
		if stop {
			err = r.planStop(hookOf(t.Role))
		} else {
			err = r.planResume()
		}
		if err != nil {
			r.Fail(diag.Errorf("role %s: %w", t.Role, err))
		}
		p.Roles = append(p.Roles, r)
	}
	return p
}

func (r *Role) planStop(hook hookcmd.Hook) error {
	found, err := r.Place().Read(settings.MaxSize)
	r.SetAside, r.Owner = errors.Is(err, safefile.ErrUnfit), found.DirOwner
	gone := found.DirOwner == nil && !r.SetAside
	switch {
	case err != nil && !r.SetAside:
		return err
	case gone && r.Before != nil:
		return diag.Errorf("its folder is gone, so an agent in a moved copy is not stopped").Hintf("put %s back, and stop the role again", r.Dir)
	}
	old, next := found.Content, found.Content
	r.Changes = []change.Change{stopChange}
	if !gone && !stoppable(old, r.Before) {
		if next, err = r.lockForStop(old, *cmp.Or(r.Before, &state.Written{Hook: hook})); err != nil {
			return err
		}
	}
	if r.SetAside {
		old = safefile.Content{}
		r.Changes = append(r.Changes, r.brokenFileChange(false))
	}
	if next, err = withStop(next, true); err != nil {
		return err
	}
	r.setContent(old, next)
	return nil
}

func (r *Role) planResume() error {
	found, err := r.Place().Read(settings.MaxSize)
	if err != nil {
		return err
	}
	next, err := withStop(found.Content, false)
	if err != nil {
		return err
	}
	r.Changes, r.Owner = []change.Change{resumeChange}, found.DirOwner
	r.setContent(found.Content, next)
	return nil
}

// stoppable reports whether [withStop] would make the content refuse every call. A file can
// be locked although its hook's line was edited, and no stop is recognised in such a file.
func stoppable(c safefile.Content, last *state.Written) bool {
	return locked(c, last) && reparse(c).Hook().Program != ""
}

// lockForStop adds the lock to a file and keeps the rest. A deny does nothing in a file that
// Claude Code drops, so such a file is set aside, and the last sync's is made anew.
func (r *Role) lockForStop(old safefile.Content, last state.Written) (safefile.Content, error) {
	if file, err := settings.Parse("", old.Data); old.Exists && err == nil && file.Dropped() == nil {
		file.Lock(last.Hook, nil)
		return contentOf(file)
	}
	r.SetAside = r.SetAside || old.Exists
	e, err := edit(settings.Empty(), safefile.Content{}, &last, nil, nil)
	return e.next, err
}

// withStop returns the content with or without the stop. A file that is missing or broken stays as it is.
func withStop(c safefile.Content, stopped bool) (safefile.Content, error) {
	file := reparse(c)
	if file.Hook().Program == "" || file.Stopped() == stopped {
		return c, nil
	}
	file.SetStopped(stopped)
	return contentOf(file)
}
