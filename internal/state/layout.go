package state

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"fleet/internal/diag"
	"fleet/internal/manifest"
	"fleet/internal/system/safefile"
)

// regularFile is the type of a regular file, as [fs.FileMode.Type] gives it.
const regularFile fs.FileMode = 0

// initLayout gives the directory its fixed entries, and migrates it if it has an older format.
func (s *Store) initLayout() error {
	format, err := s.readFormat()
	if err != nil {
		return err
	}
	err = errors.Join(
		s.require(recordName, regularFile),
		s.require(historyName, fs.ModeDir),
		s.require(logsName, fs.ModeDir),
		s.sweep(".", ignoreName, versionName, recordName, heldName, publicName, verifiedName),
	)
	if err == nil && format == noFormat {
		err = s.markAsState()
	}
	if err != nil {
		return err
	}
	// Each role's user must pass through the log folder, to a folder of its own.
	if s.logs, err = safefile.OpenOrMakeDir(s.Logs(), nil); err != nil {
		return err
	}
	if err := safefile.MakeDir(s.path(historyName), 0o700, nil); err != nil {
		return err
	}
	if err := s.sweep(historyName, pendingSuffix, entrySuffix); err != nil {
		return err
	}
	if format.isOld() {
		if err := s.migrate(format); err != nil {
			s.warnOfFailedMigration(err)
		}
	}
	return nil
}

// markAsState marks a directory that names no format as fleet's. state_dir may name a folder that holds
// other things, so nothing there is overwritten, and none of it is hidden from git.
func (s *Store) markAsState() error {
	entries, err := fs.ReadDir(s.root.FS(), ".")
	if err != nil {
		return err
	}
	holdsOtherThings := false
	for _, entry := range entries {
		if entry.Name() == versionName {
			if err := s.setAside(s.place(versionName), errors.New("it names no format")); err != nil {
				return err
			}
		}
		if !slices.Contains([]string{mutexName, logsName, stoppedName, stoppingName}, entry.Name()) {
			holdsOtherThings = true
		}
	}
	if holdsOtherThings && filepath.Base(string(s.Dir)) != manifest.StateDirName {
		return nil
	}
	return s.place(ignoreName).Write([]byte("*\n"), 0o644)
}

// require sets name aside if it is not of the type that fleet keeps there.
func (s *Store) require(name string, want fs.FileMode) error {
	info, err := os.Stat(s.path(name))
	if _, linkErr := os.Lstat(s.path(name)); err != nil && linkErr == nil {
		suffix := corruptSuffix()
		s.Warnings.Add(diag.Pos{File: s.path(name)}, "a symlink that leads nowhere was set aside as *%s", suffix).
			Hintf("no rule is lost; if its target comes back, put the link back too")
		return s.root.Rename(name, name+suffix)
	}
	if err == nil && info.Mode().Type() != want {
		return s.setAside(s.place(name), errors.New("it is not what fleet keeps there"))
	}
	return nil
}

func (s *Store) setAside(place safefile.Place, why error) error {
	suffix := corruptSuffix()
	s.Warnings.Add(diag.Pos{File: place.Path()}, "corrupt state was set aside as *%s: %w", suffix, why).
		Hintf("no rule is lost; delete it once you have no use for it")
	return place.SetAside(suffix)
}

// sweep removes what a killed process staged in dir.
func (s *Store) sweep(dir string, suffixes ...string) error {
	entries, err := fs.ReadDir(s.root.FS(), dir)
	for _, e := range entries {
		for _, suffix := range suffixes {
			if safefile.IsStaged(e.Name(), suffix) {
				err = errors.Join(err, s.root.Remove(dir+"/"+e.Name()))
			}
		}
	}
	return err
}

func corruptSuffix() string { return ".corrupt-" + time.Now().UTC().Format("20060102T150405Z") }
