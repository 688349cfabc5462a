// Package state keeps fleet's own files: the mutex, the record of what was last
// written, the history and the folders that hooks log to.
//
// No rule lives only here. Whatever is missing or damaged is reported and done
// without, so that the state can never stand between a role and its lock.
package state

import (
	"path/filepath"

	"fleet/internal/hook"
	"fleet/internal/system/safefile"
)

const (
	ignoreName  = ".gitignore"
	versionName = "version"
	mutexName   = "lock"
	recordName  = "written.jsonl"
	heldName    = "held.jsonl"
	auditName   = "audit"
	historyName = "history"
	logsName    = "log"
)

// Dir is the absolute path of a state directory, which need not exist. Its methods need no mutex: they read,
// or write a stop's marks or the files of one run. [Dir.Acquire] gives the [Store] that writes everything else.
type Dir string

// Logs returns the folder that holds each role's log folder.
func (d Dir) Logs() string { return d.path(logsName) }

// DirOfLog returns the state directory that a path from [Dir.LogFile] lies in.
func DirOfLog(log string) Dir { return Dir(filepath.Dir(filepath.Dir(filepath.Dir(log)))) }

// RecordFile returns the file that says what was last written.
func (d Dir) RecordFile() string { return d.path(recordName) }

// LogFile returns the file that the role's hook appends to.
func (d Dir) LogFile(role string) string { return filepath.Join(d.Logs(), role, hook.LogName) }

func (d Dir) path(name string) string { return filepath.Join(string(d), name) }

func (d Dir) place(name string) safefile.Place { return safefile.Place{Dir: string(d), Name: name} }

// Shorten makes a path relative if it is beside the state directory, so
// that a fleet which is moved or copied whole acts on its own roles.
func (d Dir) Shorten(dir string) string {
	if rel, err := filepath.Rel(filepath.Dir(string(d)), dir); err == nil && filepath.IsLocal(rel) {
		return rel
	}
	return dir
}

// Expand undoes [Dir.Shorten].
func (d Dir) Expand(dir string) string {
	if filepath.IsAbs(dir) {
		return dir
	}
	return filepath.Join(filepath.Dir(string(d)), dir)
}
