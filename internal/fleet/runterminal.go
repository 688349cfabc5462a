package fleet

import (
	"os"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// saveTerminal returns a function that undoes the raw mode in which a killed Claude Code leaves the terminal.
// It does nothing if there is no terminal, or if another job has it by then.
func saveTerminal() (restore func()) {
	input := int(os.Stdin.Fd())
	saved, err := term.GetState(input)
	if err != nil {
		return func() {}
	}
	return func() {
		foreground, err := unix.IoctlGetInt(input, unix.TIOCGPGRP)
		if group, _ := unix.Getpgid(0); err == nil && foreground == group {
			_ = term.Restore(input, saved) // The terminal may have gone.
		}
	}
}
