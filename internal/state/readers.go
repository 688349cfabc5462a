package state

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"fleet/internal/system/realpath"
	"fleet/internal/system/safefile"
	"fleet/internal/system/unixuser"
)

// The bits of a mode that let other users read a file, and pass through a folder. Shifted left by three, they are
// the group's bits.
const (
	othersRead   fs.FileMode = 0o004
	othersSearch fs.FileMode = 0o001
)

// writeForReaders writes shown, which is a part of the record r, for the users who can read r's manifest.
// Nobody else may see it, since it repeats the manifest's text, such as an action's command. Nobody else needs it
// either, since a run has to read the manifest too.
func (s *Store) writeForReaders(name string, shown, r *Record) error {
	data, err := s.encodeRecord(shown)
	if err != nil {
		return err
	}
	err = s.place(name).WriteAs(data, s.readersOf(r))
	if errors.Is(err, fs.ErrPermission) {
		// Only root and a group's members can give a file to that group.
		return s.place(name).Write(data, 0o600)
	}
	return err
}

// hasOtherReaders reports whether the manifest was opened or closed after [Store.writeForReaders] wrote a file.
func (s *Store) hasOtherReaders(name string, r *Record) bool {
	info, err := os.Lstat(s.path(name))
	if err != nil {
		return false
	}
	want := s.readersOf(r)
	return info.Mode() != want.Mode || (want.Owner != nil && *want.Owner != unixuser.OwnerOf(info))
}

// readersOf returns the mode and the owner that open a file to those who can read the record's manifests.
func (s *Store) readersOf(r *Record) safefile.Fresh {
	seen := map[string]bool{"": true}
	for _, target := range r.Targets() {
		manifest := r.Get(target.Dir).Origin.Manifest
		if seen[manifest] {
			continue
		}
		seen[manifest] = true
		if readers, isClosed := s.readersOfFile(realpath.Of(s.Expand(manifest))); isClosed {
			return readers
		}
	}
	return safefile.Fresh{Mode: 0o644}
}

// readersOfFile looks at a file, and at each folder above it that does not guard the state directory too.
func (s *Store) readersOfFile(path string) (readers safefile.Fresh, isClosed bool) {
	stateDir := realpath.Of(string(s.Dir))
	needed := othersRead
	for path != filepath.Dir(path) && !realpath.Within(path, stateDir) {
		if info, err := os.Stat(path); err == nil && info.Mode()&needed == 0 {
			return readersBehind(info, needed), true
		}
		path = filepath.Dir(path)
		needed = othersSearch
	}
	return safefile.Fresh{}, false
}

// readersBehind returns the readers that a file or a folder lets in, where other users lack the needed bit.
func readersBehind(info fs.FileInfo, needed fs.FileMode) safefile.Fresh {
	owner := unixuser.OwnerOf(info)
	switch {
	case info.Mode()&(needed<<3) != 0:
		// The manifest's owner does not get the file, and so cannot change what the group's runs take for synced.
		return safefile.Fresh{Mode: 0o640, Owner: &unixuser.Owner{UID: os.Geteuid(), GID: owner.GID}}
	case unixuser.IsRoot():
		return safefile.Fresh{Mode: 0o600, Owner: &owner}
	}
	return safefile.Fresh{Mode: 0o600}
}
