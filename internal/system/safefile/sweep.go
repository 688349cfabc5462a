package safefile

import (
	"errors"
	"strings"
)

// Sweep removes the staged copies of the file that a killed process left.
func (p Place) Sweep() error { return ignoreMissing(p.inFolder(openFolder.sweep)) }

func (folder openFolder) sweep() error {
	dir, err := folder.dir.Open(".")
	if err != nil {
		return err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	for _, name := range names {
		if IsStaged(name, folder.name) {
			err = errors.Join(err, folder.dir.Remove(name))
		}
	}
	return err
}

// IsStaged reports whether name is one that renameio gives to a staged copy of a
// file whose name ends in suffix: a dot, the name and a random 63-bit number.
func IsStaged(name, suffix string) bool {
	const fewestDigits = 12 // More than a person's backup has, and all but one in ten million of renameio's.
	stem := strings.TrimRight(name, "0123456789")
	return strings.HasPrefix(stem, ".") && strings.HasSuffix(stem, suffix) && len(name)-len(stem) >= fewestDigits
}
