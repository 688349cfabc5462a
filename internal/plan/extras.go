package plan

import (
	"slices"

	"fleet/internal/jsonedit"
	"fleet/internal/policy"
	"fleet/internal/policy/change"
)

// planExtras plans all that a role has besides its settings, and returns every file of the role.
func (s Sync) planExtras(role *policy.Role, r *Role, settingsFile FileChange) ([]FileChange, error) {
	// The record from the settings may be the shared one of the last sync.
	r.After = new(*r.After)
	r.After.Extras = r.last
	files, err := s.planOtherFiles(role, r)
	if err != nil {
		return nil, err
	}
	servers, err := s.planServers(role, r, settingsFile.Old)
	if err != nil {
		return nil, err
	}
	if err := r.approveServers(&settingsFile); err != nil {
		return nil, err
	}
	s.planRunPolicy(role, r)
	return slices.Concat(files, servers, []FileChange{settingsFile}), nil
}

// isHeld reports whether role comes from a file with a mistake. It then only names the files and the servers
// that it keeps as they were last synced.
func (s Sync) isHeld(role *policy.Role) bool { return s.Manifest.Broken[role.Pos.File] != nil }

// planRunPolicy describes in r the changes that only the record holds.
func (s Sync) planRunPolicy(role *policy.Role, r *Role) {
	wanted := role.RunPolicy()
	changes := change.RunChanges(r.last.Run, wanted)
	if len(changes) > 0 && len(wanted.Actions) > 0 {
		// The description of a new action leaves some of its keys out, so the plan's ID depends on the whole.
		r.addTextToDigest(string(jsonedit.Encode(wanted.Actions)))
	}
	for _, c := range changes {
		r.addTextToDigest(string(c.Op), string(c.Kind), c.Value)
		if s.NoWiden && c.Effect == change.Widens {
			r.HeldBack = append(r.HeldBack, c)
		}
	}
	if s.NoWiden {
		wanted = change.RunWithoutGains(r.last.Run, wanted)
	}
	r.After.Run = wanted
	if len(changes) > 0 || s.NoWiden {
		r.addRunChanges()
	}
}

// addRunChanges describes the step from the run policy of the last sync to that of r.After.
func (r *Role) addRunChanges() {
	if r.After == nil {
		return
	}
	changes := change.RunChanges(r.last.Run, r.After.Run)
	r.Changes = append(r.Changes, changes...)
	r.changesRecord = r.changesRecord || len(changes) > 0
}
