package plan

import (
	"fleet/internal/diag"
	"fleet/internal/settings"
	"fleet/internal/state"
)

// Forget plans to drop roles from the record. With unlock, it also takes fleet's keys out of
// their settings, and removes the other files and the servers that fleet wrote and nobody edited.
func Forget(removed []RemovedRole, record *state.Record, unlock bool) *Plan {
	p := &Plan{Warnings: record.Warnings}
	for _, role := range removed {
		r := &Role{Target: role.Target, Action: None, Before: record.Get(role.Dir)}
		r.last = state.ExtrasOf(r.Before)
		p.Roles = append(p.Roles, r)
		if !unlock {
			continue
		}
		if err := r.planUnlock(); err != nil {
			r.Fail(diag.Errorf("role %s cannot be unlocked: %w", role.Role, err).
				Hintf("mend the file, or forget the role without --unlock"))
		}
	}
	return p
}

func (r *Role) planUnlock() error {
	settingsFile, err := r.unlockSettings()
	if err != nil {
		return err
	}
	others, err := r.observeFiles(nil)
	if err != nil {
		return err
	}
	files, err := r.removeServers()
	if err != nil {
		return err
	}
	files = append(files, settingsFile)
	for _, states := range others {
		if describes(states.last, states.onDisk) {
			r.Changes = append(r.Changes, states.compare())
			files = append(files, states.render())
		}
	}
	r.setFiles(files...)
	return nil
}

func (r *Role) unlockSettings() (FileChange, error) {
	now, err := r.Place().Read(settings.MaxSize)
	if err != nil || !now.Exists {
		return FileChange{}, err
	}
	file, err := settings.Parse(r.Place().Path(), now.Data)
	if err != nil {
		return FileChange{}, err
	}
	file.SetSettings(nil, sandboxOf(r.Before).Settings)
	file.ApproveServers(nil, r.last.Approved)
	file.Unlock(r.Before.Policy, r.Before.Hook.Program)
	next, err := contentOf(file)
	if err != nil {
		return FileChange{}, err
	}
	r.Changes = r.settingsChanges(now.Content, next, true)
	return settingsChange(now, next), nil
}
