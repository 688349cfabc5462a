package state

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"fleet/internal/diag"
	"fleet/internal/system/safefile"
)

// migrate brings the directory to the present format.
//
// Each file is read as any reader would read it, and is replaced whole. The version file is written last. So after a
// kill at any step the directory still reads the same, and the next command that writes starts again.
// A damaged file is left as it is, for the code that reports damage.
func (s *Store) migrate(from format) error {
	for _, name := range []string{recordName, heldName} {
		if err := s.migrateRecord(from, name); err != nil {
			return err
		}
	}
	if err := s.migrateVerified(from); err != nil {
		return err
	}
	entries, err := s.entryFiles()
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := s.migrateEntry(entry); err != nil {
			return err
		}
	}
	return s.place(versionName).Write(fmt.Appendln(nil, Version), 0o644)
}

// warnOfFailedMigration lets a command go on without the migration, so that a full disk cannot prevent a stop.
func (s *Store) warnOfFailedMigration(why error) {
	s.Warnings.Add(diag.Pos{File: string(s.Dir)}, "the state could not be migrated to format %d: %w", Version, why).
		Hintf("nothing is lost, and the next command that writes tries again")
}

func (s *Store) migrateRecord(from format, name string) error {
	record := newRecord()
	if err := s.decodeRecord(name, record); err != nil {
		return unlessDamaged(err)
	}
	from.upgradeRecord(record)
	if name == recordName && len(record.byDir) > 0 {
		if err := s.savePublic(record); err != nil {
			return err
		}
	}
	data, err := s.encodeRecord(record)
	if err != nil {
		return err
	}
	return s.rewrite(name, data)
}

func (s *Store) migrateVerified(from format) error {
	found, err := s.place(verifiedName).Read(maxVerifiedSize)
	if err != nil {
		return unlessDamaged(err)
	}
	return s.rewrite(verifiedName, from.upgradeVerified(found.Data))
}

// migrateEntry also gives a finished entry its audit file, which the first release did not keep.
func (s *Store) migrateEntry(file entryFile) error {
	entry, err := s.readEntry(file.name)
	if err != nil {
		return unlessDamaged(err)
	}
	data, err := s.encode(entry)
	if err != nil {
		return err
	}
	if err := s.rewrite(file.name, data); err != nil {
		return err
	}
	if _, err := s.root.Lstat(auditFile(file.id)); err == nil || strings.HasSuffix(file.name, pendingSuffix) {
		return nil
	}
	return s.writeAudit(entry)
}

// rewrite replaces the content of a file that exists, and keeps its mode and its owner.
func (s *Store) rewrite(name string, data []byte) error {
	place := s.place(name)
	found, err := place.Read(maxRecord)
	next := safefile.Content{Exists: true, Data: data}
	if err != nil || !found.Exists || string(found.Data) == string(data) {
		return err
	}
	return place.Swap(found.Content, next, safefile.Fresh{})
}

// unlessDamaged returns an error from reading a file only if the file may be sound, and readable another time.
func unlessDamaged(err error) error {
	if _, isSystemError := errors.AsType[*fs.PathError](err); isSystemError && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
