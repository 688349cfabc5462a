package plan

import (
	"cmp"
	"errors"

	"fleet/internal/change"
	"fleet/internal/diag"
	"fleet/internal/hookcmd"
	"fleet/internal/safefile"
	"fleet/internal/settings"
	"fleet/internal/state"
)

var (
	stops   = change.Change{Op: change.Add, Kind: change.Lock, Value: "stopped: every call is refused", Effect: change.Narrows}
	resumes = change.Change{Op: change.Remove, Kind: change.Lock, Value: "stopped: every call is refused", Effect: change.Widens}
)

// Stop plans to stop each target, or to resume it. It needs no manifest. hookOf gives the
// hook for a role that was never synced.
func Stop(targets []state.Target, record *state.Record, hookOf func(role string) hookcmd.Hook, stop bool) *Plan {
	p := &Plan{Warnings: record.Warnings}
	for _, t := range targets {
		r := &Role{Target: t, Before: record.Get(t.Dir), After: record.Get(t.Dir), Stopped: stop}
		if err := r.planStop(hookOf(t.Role)); err != nil {
			r.Fail(diag.Errorf("role %s: %w", t.Role, err))
		}
		p.Roles = append(p.Roles, r)
	}
	return p
}

func (r *Role) planStop(hook hookcmd.Hook) error {
	found, err := r.Place().Read(settings.MaxSize)
	r.SetAside, r.Owner = r.Stopped && errors.Is(err, safefile.ErrUnfit), found.DirOwner
	if err != nil && !r.SetAside {
		return err
	}
	next := found.Content
	// A deny does nothing in a file that Claude Code drops, so such a file is made anew.
	if r.Stopped && (found.DirOwner != nil || r.SetAside) && !locked(next, r.Before) {
		wanted := *cmp.Or(r.Before, &state.Written{Hook: hook})
		e, err := edit(settings.Empty(), safefile.Content{}, &wanted, nil, nil)
		if err != nil {
			return err
		}
		next = e.next
	}
	if next, err = withStop(next, r.Stopped); err != nil {
		return err
	}
	r.Changes = []change.Change{map[bool]change.Change{true: stops, false: resumes}[r.Stopped]}
	r.setContent(found.Content, next)
	return nil
}

// withStop returns the content with or without the stop. A file that is missing or broken stays as it is.
func withStop(c safefile.Content, stopped bool) (safefile.Content, error) {
	file := reparse(c)
	if file.Hook().Program == "" || file.Stopped() == stopped {
		return c, nil
	}
	file.SetStopped(stopped)
	data, err := file.Bytes()
	return safefile.Content{Exists: true, Data: data}, err
}
