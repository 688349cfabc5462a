package plan

import (
	"bytes"
	"os"

	"fleet/internal/manifest"
	"fleet/internal/policy"
	"fleet/internal/settings"
	"fleet/internal/state"
)

// hookSwap knows when options.hook is a gain. Trying a program proves one answer,
// and it could allow everything else.
type hookSwap struct {
	// program is options.hook, or "" if that is the hook that came with fleet.
	program string
	// usual is what a role with no record is measured from: program, unless some role
	// has another.
	usual string
}

func (s Sync) findHookSwap() hookSwap {
	program := s.Options.Hook
	if !isForeign(program) {
		return hookSwap{}
	}
	for _, role := range s.Manifest.OnHost(s.Options.Host) {
		if approved := s.approvedFor(role); approved != "" && approved != program {
			return hookSwap{program, approved}
		}
	}
	return hookSwap{program, program}
}

// approvedFor returns the program that role may keep, or "" if it has no hook.
func (s Sync) approvedFor(role *policy.Role) string {
	if last := s.Record.Get(role.Dir); last != nil {
		return last.Hook.Program
	}
	found, _ := state.TargetOf(role).Place().Read(settings.MaxSize) // What cannot be read has no hook.
	if program := reparse(found.Content).Hook().Program; program == "" || program == s.Options.Hook {
		return program
	}
	// Nothing shows who registered that one, so it is not kept either.
	return manifest.DefaultHook()
}

// instead returns the program that a role has while a foreign one is held back, or
// "" if there is nothing to hold back.
func (h hookSwap) instead(last *state.Written) string {
	approved := h.usual
	if last != nil {
		approved = last.Hook.Program
	}
	if h.program == "" || approved == h.program {
		return ""
	}
	return approved
}

// isForeign reports whether program is other than a copy of the hook that came with fleet.
func isForeign(program string) bool {
	own := manifest.DefaultHook()
	if program == own {
		return false
	}
	a, errA := os.Stat(own)
	b, errB := os.Stat(program)
	if errA != nil || errB != nil || a.Size() != b.Size() {
		return true
	}
	x, errA := os.ReadFile(own)
	y, errB := os.ReadFile(program)
	return errA != nil || errB != nil || !bytes.Equal(x, y)
}
