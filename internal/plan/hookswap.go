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
	// usual is what a role with no record is measured from: program if any role has
	// it or none has a hook, and otherwise what stands in for it.
	usual string
}

func (s Sync) hookSwap() hookSwap {
	swap := hookSwap{program: s.Options.Hook, foreign: isForeign(s.Options.Hook)}
	if !swap.foreign {
		return swap
	}
	for _, t := range s.Record.Targets() {
		if swap.usual = s.Record.Get(t.Dir).Hook.Program; swap.usual == swap.program {
			break
		}
	}
	if swap.usual == "" {
		swap.usual = usualOnDisk(s.Manifest.Roles, swap.program)
	}
	return swap
}

// usualOnDisk asks the files, for a fleet whose state is lost or has moved.
func usualOnDisk(roles []*policy.Role, program string) string {
	usual := program
	for _, role := range roles {
		found, _ := state.TargetOf(role).Place().Read(settings.MaxSize) // What cannot be read has no hook.
		switch reparse(found.Content).HookProgram(program) {
		case program:
			return program
		case "":
		default:
			// Nothing shows who registered that one, so it is not kept either.
			usual = manifest.DefaultHook()
		}
	}
	return usual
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
