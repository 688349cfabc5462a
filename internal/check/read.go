package check

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"

	"fleet/internal/claude"
	"fleet/internal/diag"
	"fleet/internal/jsonedit"
	"fleet/internal/settings"
)

// absent reports whether err means that there is nothing for Claude Code to load.
func absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ELOOP)
}

// readFile returns nothing for a file that is absent, and never opens a FIFO.
func readFile(path string) ([]byte, error) {
	switch info, err := os.Stat(path); {
	case absent(err):
		return nil, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file")
	case info.Size() > settings.MaxSize:
		return nil, fmt.Errorf("it is over the limit of %d MiB", settings.MaxSize>>20)
	}
	return claude.ReadFile(path)
}

// readJSON returns nil for a file that is absent or empty.
func readJSON(path string) (*jsonedit.Doc, error) {
	data, err := readFile(path)
	if err != nil || len(data) == 0 {
		return nil, err
	}
	return jsonedit.Parse(path, data)
}

// unreadable is the finding for a file or folder that could hide anything.
func unreadable(path string, err error) Cause {
	pos, hint := inFile(path), "mend it, or move it away"
	if p, ok := errors.AsType[*diag.Problem](err); ok && p.Pos.File == path {
		pos, err = p.Pos, p.Err
	}
	if e, ok := errors.AsType[*fs.PathError](err); ok && e.Path == path {
		err = e.Err
	}
	if errors.Is(err, fs.ErrPermission) {
		hint = "run fleet as the role's user, or as root"
	}
	return cause(Unreadable, pos, "cannot be checked: %s", err).hint("%s", cmp.Or(diag.HintOf(err), hint))
}

// rootCause leaves out the wrapping, which names a role or a file a second time.
func rootCause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}
