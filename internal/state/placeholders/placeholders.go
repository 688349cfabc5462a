// Package placeholders removes the empty files that Claude Code's sandbox leaves behind when it is killed.
//
// A confined run writes a note of where they may appear, and holds a lock on the note while it lives. A file is
// removed only if a dead run's note covers it, it was not there before that run, and it is empty and read-only.
// Removing one that a sandbox is using would let a command create the real file, so those stay.
package placeholders

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"fleet/internal/jsonedit"
	"fleet/internal/state"
	"fleet/internal/system/flock"
	"fleet/internal/system/git"
	"fleet/internal/system/realpath"
)

const folderName = "placeholders"

// Places says where the sandbox of one run may put placeholders.
type Places struct {
	Paths []string `json:"paths"`
	// Folders may get placeholders of any name.
	Folders []string `json:"folders"`
	// Repository is the git folder in which the run pins control files, or "".
	Repository string `json:"repository,omitempty"`
}

// note is what a run writes down before it starts.
type note struct {
	Places
	// Spared lists the user's own files that look like placeholders.
	Spared []string `json:"spared"`

	path  string
	alive bool
}

// Watch is a live run's hold on its placeholders.
type Watch struct {
	dir  state.Dir
	role string
	file *os.File
}

// Begin clears up after the role's dead runs, and writes the note of a new one.
func Begin(dir state.Dir, role string, places Places) (*Watch, error) {
	Sweep(dir, role)
	own := note{Places: places}
	if found := own.leftovers(); len(found) > 0 {
		for _, other := range readAllNotes(dir) {
			found = slices.DeleteFunc(found, other.claims)
		}
		own.Spared = found
	}
	folder := folderOf(dir, role)
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(filepath.Join(folder, rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	// A note counts only once it can be parsed, so the lock comes first.
	if err = flock.Lock(file, flock.Exclusive); err == nil {
		_, err = file.Write(jsonedit.Encode(own))
	}
	if err != nil {
		return nil, errors.Join(err, file.Close(), os.Remove(file.Name()))
	}
	return &Watch{dir: dir, role: role, file: file}, nil
}

// End clears up after the run, whose Claude Code must have ended.
func (w *Watch) End() {
	_ = w.file.Close() // The note was written whole at the start.
	Sweep(w.dir, w.role)
}

// Sweep removes what the role's dead runs left. The role's user writes the notes, so only that user may call it.
// What cannot be removed now is left for the next sweep.
func Sweep(dir state.Dir, role string) {
	for _, n := range readNotes(folderOf(dir, role)) {
		if !n.alive && n.clear(dir) {
			_ = os.Remove(n.path) // Another sweep may have removed it.
		}
	}
}

// clear removes the note's leftovers, and reports whether none remains.
func (n note) clear(dir state.Dir) bool {
	if n.Repository != "" {
		git.Unpin(n.Repository)
	}
	leftovers := n.leftovers()
	if len(leftovers) == 0 {
		return true
	}
	notes := readAllNotes(dir)
	mounted := mountPoints()
	for _, path := range leftovers {
		isUsedBy := func(other note) bool { return other.alive && other.covers(path) }
		if !mounted[path] && !slices.ContainsFunc(notes, isUsedBy) {
			_ = os.Remove(path) // What remains is counted below.
		}
	}
	return len(n.leftovers()) == 0
}

func (n note) covers(path string) bool {
	return slices.Contains(n.Paths, path) || slices.Contains(n.Folders, filepath.Dir(path))
}

// claims reports whether a placeholder at path would be this run's.
func (n note) claims(path string) bool { return n.covers(path) && !slices.Contains(n.Spared, path) }

// leftovers returns the placeholders that stand in the note's places now.
func (n note) leftovers() []string {
	paths := slices.Clone(n.Paths)
	for _, folder := range n.Folders {
		entries, _ := os.ReadDir(folder) // A missing folder holds none.
		for _, entry := range entries {
			paths = append(paths, filepath.Join(folder, entry.Name()))
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool { return !isPlaceholder(path) || !n.claims(path) })
}

// isPlaceholder reports whether path is an empty, read-only file that is reached through no symlink.
func isPlaceholder(path string) bool {
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	return info.Size() == 0 && info.Mode().Perm()&0o333 == 0 && realpath.Of(path) == path
}

func folderOf(dir state.Dir, role string) string { return filepath.Join(dir.Logs(), role, folderName) }

// readAllNotes returns the notes of every role, as far as this user may read them. Roles can share a folder.
func readAllNotes(dir state.Dir) []note {
	var notes []note
	roles, _ := os.ReadDir(dir.Logs()) // The caller's own note is then all that is known.
	for _, role := range roles {
		notes = append(notes, readNotes(folderOf(dir, role.Name()))...)
	}
	return notes
}

func readNotes(folder string) []note {
	var notes []note
	entries, _ := os.ReadDir(folder) // A role that never ran confined has no such folder.
	for _, entry := range entries {
		if n, err := readNote(filepath.Join(folder, entry.Name())); err == nil {
			notes = append(notes, n)
		}
	}
	return notes
}

func readNote(path string) (note, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return note{}, err
	}
	defer file.Close()
	n := note{path: path}
	if err := json.NewDecoder(file).Decode(&n); err != nil {
		return note{}, err
	}
	n.alive = flock.IsHeld(file)
	return n, nil
}

// mountEscapes undoes the kernel's way of writing a path in a table of mounts.
var mountEscapes = strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)

// mountPoints returns the paths on which some visible process has a mount. That finds the
// sandbox of a Claude Code that fleet did not start.
func mountPoints() map[string]bool {
	const mountPointField = 4
	points := map[string]bool{}
	tables, _ := filepath.Glob("/proc/[0-9]*/mountinfo") // The pattern is well formed.
	for _, table := range tables {
		text, _ := os.ReadFile(table) // The process may have ended.
		for line := range strings.Lines(string(text)) {
			if fields := strings.Split(line, " "); len(fields) > mountPointField {
				points[mountEscapes.Replace(fields[mountPointField])] = true
			}
		}
	}
	return points
}
