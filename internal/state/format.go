package state

import (
	"strconv"
	"strings"

	"fleet/internal/diag"
)

// Version is the format of the state directory.
const Version = 2

// format is the number in the version file of a state directory.
//
// Whatever is read from an older directory passes through the methods below, so no other code meets an old shape.
// [Store.migrate] stores what they give. Read the format before the file that it applies to, since a migration
// may finish in between.
type format int

// noFormat is the format of a new directory, and of one whose version file is lost or damaged.
const noFormat format = 0

// readFormat returns the format of the directory. It refuses that of a later fleet, which this one could damage.
func (d Dir) readFormat() (format, error) {
	const maxSize = 64
	found, _ := d.place(versionName).Read(maxSize) // One that cannot be read is set aside by the next sync.
	version, _ := strconv.Atoi(strings.TrimSpace(string(found.Data)))
	if version > Version {
		pos := diag.Pos{File: d.path(versionName)}
		return format(version), diag.At(pos, "the state has format %d, and this fleet reads %d", version, Version).
			Hintf("upgrade fleet, or name another folder with --state-dir")
	}
	return format(max(version, 0)), nil
}

func (f format) isOld() bool { return f < Version }

// upgradeRecord brings a record that was read in format f to the present format.
func (f format) upgradeRecord(r *Record) {
	if !f.isOld() {
		return
	}
	r.unpublished = ExtrasOf(nil)
	for _, line := range r.byDir {
		upgradeWritten(line.Written)
	}
}

// upgradeEntry brings an entry that was read in format f to the present format.
func (f format) upgradeEntry(e *Entry) {
	if !f.isOld() {
		return
	}
	for _, change := range e.Changes {
		upgradeWritten(change.Before)
		upgradeWritten(change.After)
	}
}

// upgradeVerified brings the text of verified.json from format f to the present format.
func (f format) upgradeVerified(text []byte) []byte {
	if !f.isOld() {
		return text
	}
	return upgradeVerified(text)
}
