package plan

import (
	"bytes"
	"cmp"
	"os"

	"fleet/internal/manifest"
	"fleet/internal/settings"
	"fleet/internal/state"
)

// hookSwap knows when options.hook is a gain. Trying a program proves one answer,
// and it could allow everything else.
type hookSwap struct {
	program string
	// foreign means that program is not the one that came with fleet.
	foreign bool
	// usual is what a role that never had a hook is measured from: program if any
	// role has it, or else another role's.
	usual string
}

func swapOf(program string, record *state.Record) hookSwap {
	swap := hookSwap{program: program, foreign: isForeign(program)}
	if !swap.foreign {
		return swap
	}
	for _, t := range record.Targets() {
		if swap.usual = record.Get(t.Dir).Hook.Program; swap.usual == program {
			break
		}
	}
	return swap
}

// instead returns the program that a role has while a foreign one is held back, or
// "" if there is nothing to hold back.
func (h hookSwap) instead(last *state.Written, file settings.File) string {
	if !h.foreign {
		return ""
	}
	approved := h.usual
	if last != nil {
		approved = last.Hook.Program
	} else if onDisk := file.HookProgram(h.program); onDisk == h.program {
		approved = onDisk
	} else if onDisk != "" {
		// Nothing shows who wrote that one, so it does not stay either.
		approved = cmp.Or(h.usual, manifest.DefaultHook())
	}
	if approved == h.program {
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
