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
	program string
	// foreign means that program is not the one that came with fleet.
	foreign bool
	// usual is what a role with no record is measured from: program, unless some role
	// has another.
	usual string
}

func (s Sync) hookSwap() hookSwap {
	swap := hookSwap{program: s.Options.Hook, foreign: isForeign(s.Options.Hook), usual: s.Options.Hook}
	if !swap.foreign {
		return swap
	}
	for _, role := range s.Manifest.OnHost(s.Options.Host) {
		if other := s.otherProgram(role); other != "" {
			swap.usual = other
			break
		}
	}
	return swap
}

// otherProgram returns "" if role has options.hook or no hook, and otherwise the
// program that stands in for options.hook there.
func (s Sync) otherProgram(role *policy.Role) string {
	if last := s.Record.Get(role.Dir); last != nil {
		if last.Hook.Program == s.Options.Hook {
			return ""
		}
		return last.Hook.Program
	}
	found, _ := state.TargetOf(role).Place().Read(settings.MaxSize) // What cannot be read has no hook.
	if program := reparse(found.Content).HookProgram(); program == "" || program == s.Options.Hook {
		return ""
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
	if !h.foreign || approved == h.program {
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
