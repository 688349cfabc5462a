package plan

import (
	"cmp"
	"slices"
	"sync"

	"fleet/internal/diag"
	"fleet/internal/policy"
	"fleet/internal/policy/change"
	"fleet/internal/settings"
	"fleet/internal/state"
	"fleet/internal/system/safefile"
)

// A role is planned in four stages. Each returns a new value, and leaves what is wanted as it is.
//
//	observe    reads the role's files (observe.go, files.go, servers.go)
//	compare    lists how they differ from what is wanted
//	hold back  takes the gains out of what is wanted, under NoWiden
//	render     makes the new bytes (render.go)

// planRole plans the sync of one role. A failure is in the result.
func (s Sync) planRole(role *policy.Role) *Role {
	r := &Role{Target: state.TargetOf(role), Before: s.Record.Get(role.Dir), OwnsLog: true}
	r.last = s.Record.Extras(role.Dir)
	r.Stopped = s.stopped[role.Name] || s.stopped[r.FormerName()]
	settingsFile, err := s.planSettings(role, r)
	if err != nil {
		r.Fail(err)
		return r
	}
	files, err := s.planExtras(role, r, settingsFile)
	if err != nil {
		r.Fail(notSynced(role, err))
		return r
	}
	r.setFiles(files...)
	if len(r.Files) == 0 {
		spareBuffers.Put(new(settingsFile.Old.Data))
	}
	return r
}

// spareBuffers holds the memory of settings files that no plan keeps, for the next role to read into.
var spareBuffers = sync.Pool{New: func() any { return new([]byte) }}

func notSynced(role *policy.Role, err error) error {
	return diag.At(role.Pos, "role %s is not synced: %w", role.Name, err)
}

// planSettings returns the change to the role's settings file, and describes it in r.
func (s Sync) planSettings(role *policy.Role, r *Role) (FileChange, error) {
	wanted := &state.Written{
		Policy: policyWithApprovals(role),
		Hook:   HookOf(role, s.Options),
		Site:   s.sites.of(role, r.Before),
		Origin: s.originOf(role, r.Before),
	}
	buffer, _ := spareBuffers.Get().(*[]byte)
	found, readErr := r.Place().ReadInto(*buffer, settings.MaxSize)
	r.settingsID = found.ID
	r.Owner = ownerOf(role, found.DirOwner)
	if readErr == nil && !r.Stopped && isAsLastSynced(found, wanted, r.Before) {
		r.After = r.Before
		return settingsChange(found, found.Content), nil
	}

	seen, err := s.observe(role, r.Before, found, readErr)
	if err != nil {
		return FileChange{}, err
	}
	hasNoFolderYet := found.DirOwner == nil && r.Before == nil
	r.StopInEffect = seen.stopped || (r.Stopped && hasNoFolderYet)
	r.caveats = s.caveatsOf(role, seen, wanted, r.Before)
	if r.caveats.rival != "" && s.RefuseRivals {
		return FileChange{}, rivalProblem(r)
	}
	r.Stopped = r.Stopped || seen.stopped
	next, err := s.reconcile(role, r, seen, wanted)
	if err != nil {
		return FileChange{}, notSynced(role, err)
	}
	file := settingsChange(found, next)
	file.SetAside = seen.setAside
	return file, nil
}

// isAsLastSynced reports whether a settings file is byte for byte what the last sync left, and the same
// is still wanted. Most files are, and then need no parsing.
func isAsLastSynced(found safefile.Found, wanted, last *state.Written) bool {
	return last != nil && last.SameSettings(wanted) && isUntouched(found.Content, last)
}

// isUntouched reports whether a settings file is byte for byte what last describes, which may be nil.
func isUntouched(content safefile.Content, last *state.Written) bool {
	return last != nil && last.Fingerprint == settings.Fingerprint(content.Data)
}

// reconcile returns the new content of a settings file that was observed, and describes the change in r.
func (s Sync) reconcile(role *policy.Role, r *Role, seen observed, wanted *state.Written) (safefile.Content, error) {
	states := s.withPublicOpenings(statesOf(seen.file, wanted, r.Before, role), r)
	next, err := render(seen.file, seen.content, wanted, r.Before)
	if err != nil {
		return safefile.Content{}, err
	}
	r.addToDigest(FileChange{Path: policy.SettingsFile, Old: seen.content, New: next.content})
	for _, c := range confinementChanges(r.Before, wanted) {
		r.addTextToDigest(string(c.Op), string(c.Kind), c.Value)
	}
	changes := s.compare(role, r.Before, states, next)
	if s.Examples {
		r.explain(role, states, changes)
	}
	if s.NoWiden && change.AnyWidens(changes) {
		r.HeldBack = slices.DeleteFunc(changes, func(c change.Change) bool { return c.Effect != change.Widens })
		approved := holdBack(*wanted, states, r.HeldBack, s.hookSwap.instead(r.Before))
		file := reparse(seen.content)
		states = s.withPublicOpenings(statesOf(file, approved, r.Before, role), r)
		if next, err = render(file, seen.content, approved, r.Before); err != nil {
			return safefile.Content{}, err
		}
		changes = next.changesAround(states.Changes())
	}
	markNewLock(changes, role, seen.content, r.Before)

	r.Changes = slices.Concat(seen.repairs, changes)
	r.After = next.record
	r.changesRecord = len(confinementChanges(r.Before, r.After)) > 0
	r.caveats.doubt = next.doubt
	if next.doubt == nil {
		r.After.Fingerprint = settings.Fingerprint(next.content.Data)
	}
	if !r.Stopped {
		return next.content, nil
	}
	if !seen.stopped {
		restored := stopChange
		restored.Drift = true
		r.Changes = append(r.Changes, restored)
	}
	return withStop(next.content, true)
}

// statesOf returns the three states of a role's policy. role is nil where its folder is not to be looked at.
func statesOf(file settings.File, wanted, last *state.Written, role *policy.Role) change.States {
	states := change.States{Wanted: wanted.Policy, Place: placeOf(role)}
	var lastPolicy policy.Policy
	if last != nil {
		lastPolicy = last.Policy
		states.LastWritten = &last.Policy
	}
	states.OnDisk = file.Policy(wanted.Policy, lastPolicy)
	states.OnDisk.Confine = confinementOnDisk(file, wanted, lastPolicy)
	states.SandboxLosses = sandboxLosses(file, wanted, states)
	return states
}

// compare lists every change that the whole of what is wanted would bring.
func (s Sync) compare(role *policy.Role, last *state.Written, states change.States, next rendered) []change.Change {
	changes := next.changesAround(states.Changes())
	if formerDir, moved := s.formerDirs[role.Name]; moved && last == nil {
		changes = append(changes, movedChange(formerDir, role.Dir))
	}
	if s.hookSwap.instead(last) != "" {
		harmless := settings.NewProgram(s.Options.Hook, change.Neutral)
		changes = slices.DeleteFunc(changes, func(c change.Change) bool { return c == harmless })
		changes = append(changes, settings.NewProgram(s.Options.Hook, change.Widens))
	}
	return changes
}

// holdBack returns what is wanted, less the gains. approvedHook is "" unless the hook program is one of them.
func holdBack(wanted state.Written, states change.States, gains []change.Change, approvedHook string) *state.Written {
	wanted.Policy = states.WithoutGains()
	wanted.Hook.Program = cmp.Or(approvedHook, wanted.Hook.Program)
	if slices.Contains(gains, settings.GuardOff) {
		wanted.Hook.Guard = true
	}
	return &wanted
}
