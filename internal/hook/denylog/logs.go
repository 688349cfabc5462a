// Package denylog reads the logs that fleet-hook writes, and sums them up.
//
// A role's user can put anything in its own log folder, and a model wrote the
// text of each record, so nothing here is taken on trust.
package denylog

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"fleet/internal/diag"
	"fleet/internal/hook"
	"fleet/internal/manifest"
	"fleet/internal/rule/lazyregexp"
	"fleet/internal/state"
)

// Filter says which records are wanted. The zero value wants all.
type Filter struct {
	// Roles holds globs.
	Roles []string
	Since time.Time
	// Run is the ID of the one run whose records are wanted, or empty.
	Run string
}

// Logs is a set of log files, each as long as it was when it was listed. It is
// good for one call of [Logs.Each] or [Logs.Summarize].
type Logs struct {
	// Warnings names what was passed over in a file that was otherwise read.
	Warnings diag.List
	// Failures names what could not be read. It holds up no other file.
	Failures diag.List
	// Gaps names each reason to think that a refusal is in none of the files.
	Gaps diag.List

	filter Filter
	files  []*file
	// wanted holds each role that has been met, and whether the filter wants it.
	wanted map[string]bool
	// gathered means that a record may stand in more than one file.
	gathered bool
	// following means that the files will be read again, from where they were left.
	following bool
}

// Local lists this host's logs. The folder dir, if there is one, holds a folder
// for each role.
func Local(dir string, filter Filter) *Logs {
	l := &Logs{filter: filter, wanted: map[string]bool{}}
	if _, err := os.Lstat(dir); errors.Is(err, fs.ErrNotExist) {
		return l
	}
	l.noteFullDisk(dir)
	for _, entry := range l.list(dir) {
		if !entry.Type().IsRegular() && l.wants(entry.Name()) {
			l.addFolder(filepath.Join(dir, entry.Name()), entry, entry.Name())
		}
	}
	return l
}

// Gathered lists the .jsonl files at any depth below path, or path itself if it
// is a file.
func Gathered(path string, filter Filter) *Logs {
	l := &Logs{filter: filter, wanted: map[string]bool{}, gathered: true}
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		l.fail(path, errMissing)
	case err != nil:
		l.fail(path, err)
	case info.IsDir():
		l.addFolder(path, fs.FileInfoToDirEntry(info), "")
	case !info.Mode().IsRegular():
		l.fail(path, errStream)
	case isArchive(path):
		l.fail(path, errArchive)
	default:
		l.addFile(path, info, "")
	}
	return l
}

// Roles returns the names that have been met, whether they were wanted or not.
func (l *Logs) Roles() []string { return slices.Sorted(maps.Keys(l.wanted)) }

func (l *Logs) wants(role string) bool {
	wanted, met := l.wanted[role]
	if !met {
		wanted = manifest.Matches(l.filter.Roles, role)
		l.wanted[role] = wanted
	}
	return wanted
}

func (l *Logs) list(dir string) []fs.DirEntry {
	entries, err := os.ReadDir(dir)
	if err != nil {
		l.fail(dir, err)
	}
	return entries
}

func (l *Logs) addFolder(dir string, folder fs.DirEntry, owner string) {
	if !folder.IsDir() {
		l.fail(dir, errUnfit)
		return
	}
	if logs, copied := logsOfStateDir(dir); copied && l.gathered {
		l.addFolder(filepath.Join(dir, logs.Name()), logs, "")
		return
	}
	// A hook may rotate the current log at any moment. So it is pinned before the
	// listing, in which it can have its old name, its new one or both.
	currentPath := filepath.Join(dir, hook.LogName)
	current, pinErr := os.Lstat(currentPath)
	for _, entry := range l.list(dir) {
		switch path := filepath.Join(dir, entry.Name()); {
		case path == currentPath && (pinErr == nil || errors.Is(pinErr, fs.ErrNotExist)):
		case logName().MatchString(entry.Name()):
			if info, err := entry.Info(); err != nil {
				l.fail(path, err)
			} else if pinErr != nil || !os.SameFile(info, current) {
				l.addFile(path, info, owner)
			}
		case entry.Type().IsRegular():
			l.noteOtherFile(path, entry)
		case l.gathered:
			l.addFolder(path, entry, "")
		}
	}
	if pinErr == nil {
		l.addFile(currentPath, current, owner)
	}
}

// logName also fits the names that logrotate gives, such as denials.jsonl.1.
var logName = lazyregexp.New(`\.jsonl([.-][0-9]+)?$`)

// logsOfStateDir finds the logs in a whole copy of a state directory, whose other
// .jsonl files are no logs.
func logsOfStateDir(dir string) (fs.DirEntry, bool) {
	logs, logsErr := os.Lstat(state.Dir(dir).Logs())
	_, recordErr := os.Lstat(state.Dir(dir).RecordFile())
	return fs.FileInfoToDirEntry(logs), logsErr == nil && recordErr == nil
}

func (l *Logs) addFile(path string, info fs.FileInfo, owner string) {
	switch {
	case !info.Mode().IsRegular():
		l.fail(path, errUnfit)
	case info.Size() > maxFile:
		l.fail(path, errTooLarge)
	default:
		l.files = append(l.files, &file{path: path, info: info, owner: owner, cursor: &cursor{}})
	}
}

func (l *Logs) fail(path string, err error) {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = e.Err
	}
	problem := l.Failures.Add(diag.Pos{File: path}, "not read: %w", err)
	switch {
	case errors.Is(err, fs.ErrPermission):
		problem.Hintf("a log is for its role's user alone; run as that user, or as root")
	case errors.Is(err, fs.ErrNotExist):
		problem.Hintf("it was there a moment ago, and has been rotated out or deleted; run the command again")
	}
}
