package safefile

import (
	"errors"
	"os"
	"slices"
	"strings"
	"syscall"
)

// ReadAmong is [Place.Read] for one of several files that change together, whose names below p.Dir are given.
// Where one of them swaps a file for a folder or the reverse, the one that is not there yet counts as missing.
func (p Place) ReadAmong(names []string, limit int) (Found, error) {
	found, err := p.Read(limit)
	isAbove := func(name string) bool { return strings.HasPrefix(p.Name, name+"/") }
	isBelow := func(name string) bool { return strings.HasPrefix(name, p.Name+"/") }
	switch {
	case errors.Is(err, syscall.ENOTDIR) && slices.ContainsFunc(names, isAbove):
		return found, nil
	case errors.Is(err, ErrUnfit) && slices.ContainsFunc(names, isBelow):
		if info, statErr := os.Lstat(p.Path()); statErr == nil && info.IsDir() {
			return found, nil
		}
	}
	return found, err
}
