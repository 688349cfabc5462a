package plan

import (
	"errors"
	"slices"
	"strings"

	"fleet/internal/change"
	"fleet/internal/diag"
	"fleet/internal/hookcmd"
	"fleet/internal/policy"
	"fleet/internal/safefile"
	"fleet/internal/settings"
	"fleet/internal/state"
)

// role plans one file, and reports whether fleet's lock is on it with no record.
func (s Sync) role(role *policy.Role) (r *Role, unrecorded bool) {
	r = &Role{Target: state.TargetOf(role), Before: s.Record.Get(role.Dir), OwnsLog: true}
	old, file, err := s.read(role, r)
	if err != nil {
		r.Fail(err)
		return r, false
	}
	unrecorded = r.Before == nil && file.Locked(s.Options.Hook)

	wanted := &state.Written{Policy: role.Policy, Hook: HookOf(role, s.Options)}
	e, err := edit(file, old, wanted, r.Before)
	if err == nil && !old.Equal(e.next) {
		r.digest = digestOf(r.Target, old, e.next)
	}
	if err == nil && s.NoWiden && change.AnyWidens(e.changes) {
		r.HeldBack = slices.DeleteFunc(e.changes, func(c change.Change) bool { return c.Effect != change.Widens })
		wanted.Policy = e.states.WithoutGains()
		e, err = edit(reparse(old), old, wanted, r.Before)
	}
	if err != nil {
		r.Fail(diag.At(role.Pos, "role %s: %w", role.Name, err).Hintf("give it fewer rules and settings"))
		return r, false
	}
	r.Changes, r.After = slices.Concat(r.Changes, e.changes), wanted
	r.become(old, e.next)
	return r, unrecorded
}

// read returns what the role's file holds, and the file to edit: an empty one if
// it is missing or, under Force, unfit.
func (s Sync) read(role *policy.Role, r *Role) (safefile.Content, settings.File, error) {
	found, err := r.Place().Read(settings.MaxSize)
	r.SetAside = errors.Is(err, safefile.ErrUnfit)
	if err != nil && !r.SetAside {
		return found.Content, settings.File{}, diag.Errorf("role %s cannot be synced: %w", role.Name, err).
			Hintf("%s", hintOr(err, "check the role's dir, and run fleet as the folder's owner or as root"))
	}
	if _, below := s.Manifest.Below(role.Dir); found.DirOwner == nil && !below {
		return found.Content, settings.File{}, diag.At(role.Pos, "role %s: its folder %s does not exist", role.Name, role.Dir).
			Hintf("mend dir, or create the folder; fleet creates folders only below the manifest's")
	}
	r.file, r.Owner = found.ID, ownerOf(role, found.DirOwner)

	var file settings.File
	if err == nil {
		file, err = settings.Parse(r.Place().Path(), found.Data)
	}
	switch {
	case err == nil:
		return found.Content, file, nil
	case !s.Force:
		return found.Content, file, diag.Errorf("%w; role %s is not locked down", err, role.Name).
			Hintf("mend the file, or fleet sync --force %s writes a clean one and keeps the old bytes", role.Name)
	}
	r.Changes = []change.Change{{Op: change.Modify, Kind: change.File, Value: "replace the broken file with a clean one", Drift: r.Before != nil}}
	return found.Content, settings.Empty(), nil
}

func hintOr(err error, fallback string) string {
	if hint := diag.HintOf(err); hint != "" {
		return hint
	}
	return fallback
}

// reparse starts again from the old bytes, or from nothing if they are broken.
func reparse(old safefile.Content) settings.File {
	if file, err := settings.Parse("", old.Data); err == nil {
		return file
	}
	return settings.Empty()
}

// edited is the outcome of bringing a file to what is wanted.
type edited struct {
	next    safefile.Content
	changes []change.Change
	states  change.States
}

var errTooLarge = errors.New("its settings file would be over the size limit")

func edit(file settings.File, old safefile.Content, wanted, last *state.Written) (edited, error) {
	e := edited{next: old, states: change.States{Wanted: wanted.Policy}}
	if len(file.Repairs) > 0 {
		value := "repair: take out " + strings.Join(file.Repairs, " and ")
		e.changes = append(e.changes, change.Change{Op: change.Modify, Kind: change.File, Value: value, Drift: last != nil})
	}
	var lastPolicy policy.Policy
	var lastHook *hookcmd.Hook
	if last != nil {
		lastPolicy, lastHook, e.states.LastWritten = last.Policy, &last.Hook, &last.Policy
	}
	e.states.OnDisk = file.Policy(wanted.Policy, lastPolicy)
	e.changes = slices.Concat(e.changes, file.Lock(wanted.Hook, lastHook), e.states.Changes())
	if file.Set(wanted.Policy, lastPolicy); !file.Changed() {
		return e, nil
	}
	data, err := file.Bytes()
	if len(data) > settings.MaxSize {
		err = errTooLarge
	}
	e.next = safefile.Content{Exists: true, Data: data}
	return e, err
}
