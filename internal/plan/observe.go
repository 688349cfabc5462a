package plan

import (
	"bytes"
	"cmp"
	"errors"
	"sync"

	"fleet/internal/claude"
	"fleet/internal/confine"
	"fleet/internal/diag"
	"fleet/internal/policy"
	"fleet/internal/policy/change"
	"fleet/internal/rule"
	"fleet/internal/settings"
	"fleet/internal/state"
	"fleet/internal/system/safefile"
)

// observed is a role's settings file, as a sync finds it.
type observed struct {
	// content is what the file holds, without the stop. The policy is planned as if there were none.
	content safefile.Content
	// file is the parsed content. It is empty if the file is missing, or is broken and will be replaced.
	file settings.File
	// stopped means that the file holds the stop.
	stopped bool
	// folderExists is false if the role's folder has yet to be made.
	folderExists bool
	// setAside means that what stands there cannot be read, and must be renamed.
	setAside bool
	// repairs says what becomes of a broken file.
	repairs []change.Change
}

// observe parses the result of reading a role's settings. It fails if the file cannot be edited, unless s.Force is set.
func (s Sync) observe(role *policy.Role, last *state.Written, found safefile.Found, readErr error) (observed, error) {
	seen := observed{
		content:      found.Content,
		folderExists: found.DirOwner != nil,
		setAside:     errors.Is(readErr, safefile.ErrUnfit),
	}
	if readErr != nil && !seen.setAside {
		const hint = "check the role's dir, and run fleet as the folder's owner or as root"
		return seen, diag.Errorf("role %s cannot be synced: %w", role.Name, readErr).
			Hintf("%s", cmp.Or(diag.HintOf(readErr), hint))
	}
	if _, below := s.Manifest.Below(role.Dir); !seen.folderExists && !below {
		return seen, diag.At(role.Pos, "role %s: its folder %s does not exist", role.Name, role.Dir).
			Hintf("mend dir, or create the folder; fleet creates folders only below the manifest's")
	}
	err := readErr
	if err == nil {
		seen.file, err = s.parseEditable(role, found.Content, last)
	}
	if err != nil {
		if !s.Force {
			return seen, diag.Errorf("%w; role %s is not locked down", err, role.Name).
				Hintf("mend the file, or fleet sync --force %s writes a clean one and keeps the old bytes", role.Name)
		}
		repair := brokenFileChange(seen.setAside)
		repair.Drift = last != nil
		seen.repairs = []change.Change{repair}
		seen.file = settings.Empty()
	}
	if seen.file.Stopped() {
		seen.stopped = true
		seen.content, _ = withStop(seen.content, false) // It parsed a moment ago.
		seen.file = reparse(seen.content)
	}
	return seen, nil
}

// parseEditable parses a settings file. It fails if Claude Code would not load the file after a sync.
func (s Sync) parseEditable(role *policy.Role, old safefile.Content, last *state.Written) (settings.File, error) {
	path := state.TargetOf(role).Place().Path()
	file, err := settings.Parse(path, old.Data)
	if err != nil {
		return file, err
	}
	if problem := file.Dropped(); problem != nil {
		// The sync mends the problem if it lies in a key that fleet writes.
		if _, err := renderOver(old, &state.Written{Policy: role.Policy, Site: &confine.Site{}}, last); err != nil {
			return file, problem
		}
	}
	if s.leavesNoRoom(role, old, last) {
		const problem = "it is so close to the limit of %d MiB that the lock does not fit"
		return file, diag.At(diag.Pos{File: path}, problem, settings.MaxSize>>20)
	}
	return file, nil
}

// leavesNoRoom reports whether what is wanted would fit into an empty file, and not into the old one.
func (s Sync) leavesNoRoom(role *policy.Role, old safefile.Content, last *state.Written) bool {
	if len(old.Data) <= settings.MaxSize/2 {
		return false
	}
	wanted := &state.Written{Policy: role.Policy, Hook: HookOf(role, s.Options), Site: &confine.Site{}}
	_, overOld := renderOver(old, wanted, last)
	_, overNothing := renderOver(safefile.Content{}, wanted, last)
	return errors.Is(overOld, errTooLarge) && !errors.Is(overNothing, errTooLarge)
}

// caveatsOf returns what is worth a warning in a file that was observed.
func (s Sync) caveatsOf(role *policy.Role, seen observed, wanted, last *state.Written) caveats {
	syncedFromHere := last != nil && last.Origin == wanted.Origin &&
		bytes.Contains(seen.content.Data, []byte(wanted.Hook.Log))
	var rival string
	if !s.Force && !syncedFromHere {
		rival = s.rivalOf(role, seen.file)
	}
	if rival != "" && s.RefuseRivals {
		return caveats{rival: rival}
	}
	return caveats{
		rival:      rival,
		unrecorded: last == nil && seen.file.HasLock(s.Options.Hook),
		vanished:   last != nil && !seen.folderExists,
		hooksOff:   seen.file.DisablesHooks(),
	}
}

// brokenFileChange says what becomes of a file that cannot be edited.
func brokenFileChange(setAside bool) change.Change {
	value := "replace it with a clean one"
	if setAside {
		value = "rename it to *.before-fleet-TIME"
	}
	return change.Change{Op: change.Modify, Kind: change.File, Value: "broken: " + value}
}

// placeOf puts off the look at a role's folder until a change needs it. With no role there is no folder to see.
func placeOf(role *policy.Role) func() rule.Place {
	if role == nil {
		return nil
	}
	return sync.OnceValue(func() rule.Place { return claude.PlaceOf(role) })
}
