package safefile

import (
	"errors"
	"io/fs"
	"syscall"

	"fleet/internal/diag"
)

// Step is one thing that a write does to the disk, in the words of its error.
type Step string

// The steps, in the order that a write takes them.
const (
	Mkdir    Step = "create the folder"
	Stage    Step = "stage a new copy of"
	Fill     Step = "write"
	Own      Step = "set the owner and mode of"
	SyncFile Step = "flush"
	Rename   Step = "replace"
	SyncDir  Step = "flush the folder of"
)

// Fault is the one seam for faults. Tests set it; an error from it stands in for
// the step failing.
var Fault func(s Step, path string) error

func step(s Step, path string, do func() error) error {
	var err error
	if Fault != nil {
		err = Fault(s, path)
	}
	if err == nil {
		err = do()
	}
	if err == nil {
		return nil
	}
	// The library's own message would name a temporary file.
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		err = errno
	}
	problem := diag.Errorf("cannot %s %s: %w", s, path, err)
	switch {
	case errors.Is(err, fs.ErrPermission):
		return problem.Hintf("run fleet as the user who owns it and its folder, or as root")
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return problem.Hintf("free some space, then run the command again")
	}
	return problem.Hintf("mend the cause, then run the command again")
}
