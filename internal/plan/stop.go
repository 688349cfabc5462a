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

const stopText = "stopped: every call is refused"

var (
	stopChange   = change.Change{Op: change.Add, Kind: change.Lock, Value: stopText, Effect: change.Narrows}
	resumeChange = change.Change{Op: change.Remove, Kind: change.Lock, Value: stopText, Effect: change.Widens}
)

// Stops plans to stop roles, or to resume them. It needs no manifest.
type Stops struct {
	Targets []state.Target
	Record  *state.Record
	// WasStopped holds the roles that the state marked as stopped before this command.
	WasStopped map[string]bool
}

// Stop plans to stop each target. hookOf gives the hook for a role that was never synced.
func (s Stops) Stop(hookOf func(role string) hookcmd.Hook) *Plan {
	p := s.plan(true, func(r *Role) error { return r.planStop(hookOf(r.Role)) })
	p.Urgent = true
	return p
}

// Resume plans to resume each target.
func (s Stops) Resume() *Plan { return s.plan(false, (*Role).planResume) }

func (s Stops) plan(stop bool, planRole func(*Role) error) *Plan {
	p := &Plan{Warnings: s.Record.Warnings}
	for _, t := range s.Targets {
		r := &Role{Target: t, Before: s.Record.Get(t.Dir), After: s.Record.Get(t.Dir), Stopped: stop}
		// The mark may be all that changes, as for a role that has no folder yet.
		r.changesRecord = s.WasStopped[t.Role] != stop
		if err := planRole(r); err != nil {
			r.Fail(diag.Errorf("role %s: %w", t.Role, err))
		}
		p.Roles = append(p.Roles, r)
	}
	return p
}

func (r *Role) planStop(hook hookcmd.Hook) error {
	found, err := r.Place().Read(settings.MaxSize)
	unfit := errors.Is(err, safefile.ErrUnfit)
	if err != nil && !unfit {
		return err
	}
	gone := found.DirOwner == nil && !unfit
	if gone && r.Before != nil {
		return diag.Errorf("its folder is gone, so an agent in a moved copy is not stopped").
			Hintf("put %s back, and stop the role again", r.Dir)
	}
	file := settingsChange(found, found.Content)
	file.SetAside = unfit
	if !gone && !stoppable(found.Content, r.Before) {
		if err := lockForStop(&file, cmp.Or(r.Before, &state.Written{Hook: hook})); err != nil {
			return err
		}
	}
	r.Owner = found.DirOwner
	r.Changes = []change.Change{stopChange}
	if file.SetAside {
		file.Old = safefile.Content{}
		r.Changes = append(r.Changes, brokenFileChange(true))
	}
	if file.New, err = withStop(file.New, true); err != nil {
		return err
	}
	r.setFiles(file)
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
	r.Changes = []change.Change{resumeChange}
	r.Owner = found.DirOwner
	r.setFiles(settingsChange(found, next))
	return nil
}

// stoppable reports whether [withStop] would make the content refuse every call. A file can
// be locked although its hook's line was edited, and no stop is recognised in such a file.
func stoppable(c safefile.Content, last *state.Written) bool {
	return locked(c, last) && reparse(c).Hook().Program != ""
}

// lockForStop adds the lock to a settings file and keeps the rest. A deny does nothing in a file that
// Claude Code drops, so such a file is set aside, and that of the last sync is written again.
func lockForStop(file *FileChange, last *state.Written) error {
	parsed, err := settings.Parse("", file.Old.Data)
	if file.Old.Exists && err == nil && parsed.Dropped() == nil {
		parsed.Lock(last.Hook, nil)
		file.New, err = contentOf(parsed)
		return err
	}
	file.SetAside = file.SetAside || file.Old.Exists
	next, err := renderNew(last)
	file.New = next.content
	return err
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
