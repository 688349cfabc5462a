package state

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"fleet/internal/diag"
)

// An entry is pending from before its first file is replaced until the record is
// saved. So a pending entry with the mutex free is that of a killed process.
const (
	entrySuffix   = ".jsonl.gz"
	pendingSuffix = ".pending.gz"
)

// entryFile is an entry's number, and its path below the state directory.
type entryFile struct {
	id   int
	name string
}

func entryName(id int, suffix string) string {
	return fmt.Sprintf("%s/%06d%s", historyName, id, suffix)
}

// entryFiles lists the entries, oldest first.
func (d Dir) entryFiles() ([]entryFile, error) { return d.numberedFiles(historyName) }

func (d Dir) numberedFiles(folder string) ([]entryFile, error) {
	entries, err := os.ReadDir(d.path(folder))
	if errors.Is(err, fs.ErrNotExist) || (folder == auditName && errors.Is(err, syscall.ENOTDIR)) {
		return nil, nil
	}
	var files []entryFile
	for _, e := range entries {
		number, suffix, _ := strings.Cut(e.Name(), ".")
		id, numberErr := strconv.Atoi(number)
		isEntry := "."+suffix == entrySuffix || "."+suffix == pendingSuffix
		if numberErr == nil && isEntry {
			files = append(files, entryFile{id: id, name: folder + "/" + e.Name()})
		}
	}
	slices.SortFunc(files, func(a, b entryFile) int { return a.id - b.id })
	return files, err
}

func (d Dir) pendingName() string {
	files, _ := d.entryFiles() // Whoever cannot list the history is told so by the record.
	if last := len(files) - 1; last >= 0 && strings.HasSuffix(files[last].name, pendingSuffix) {
		return files[last].name
	}
	return ""
}

// History returns the entries' headers, newest first, and a problem for each
// entry that cannot be read.
func (d Dir) History() ([]Header, diag.List, error) {
	if _, err := d.readFormat(); err != nil {
		return nil, nil, err
	}
	files, err := d.entryFiles()
	if err != nil {
		return nil, nil, unreadableHistory(err)
	}
	headers := []Header{}
	var damaged diag.List
	for _, f := range slices.Backward(files) {
		var h Header
		if err := d.decode(f.name, &h, nil); err != nil {
			damaged = append(damaged, d.corruptEntry(f, err))
			continue
		}
		h.Interrupted = h.Interrupted || strings.HasSuffix(f.name, pendingSuffix)
		headers = append(headers, h)
	}
	return headers, damaged, nil
}

func unreadableHistory(why error) error {
	return diag.Errorf("cannot read the history: %w", why).Hintf("only the user who runs fleet sync can read it")
}

// Unfinished returns the newest entry if it is an interrupted run of the same
// command on the same manifest as h, and otherwise nil.
func (d Dir) Unfinished(h Header) *Entry {
	var last Header
	files, _ := d.entryFiles()
	if len(files) == 0 || d.decode(files[len(files)-1].name, &last, nil) != nil {
		return nil
	}
	if !last.Interrupted || last.Command != h.Command || last.ManifestHash != h.ManifestHash {
		return nil
	}
	entry, _ := d.Entry(last.ID) // A corrupt one has nothing to take over.
	return entry
}

// Entry returns the entry numbered id, or the newest if id is 0.
func (d Dir) Entry(id int) (*Entry, error) {
	files, err := d.entryFiles()
	if err != nil {
		return nil, err
	}
	if len(files) == 0 {
		return nil, diag.Errorf("the history in %s is empty", d).
			Hintf("if the fleet keeps its state elsewhere, give --state-dir")
	}
	i := slices.IndexFunc(files, func(f entryFile) bool { return f.id == id })
	if id == 0 {
		i = len(files) - 1
	}
	if i < 0 {
		return nil, diag.Errorf("the history has no entry %d", id).Hintf("fleet history lists them")
	}
	e, err := d.readEntry(files[i].name)
	if err != nil {
		return nil, d.corruptEntry(files[i], err)
	}
	return e, nil
}

func (d Dir) corruptEntry(f entryFile, err error) *diag.Problem {
	if errors.Is(err, fs.ErrPermission) {
		return diag.Errorf("cannot read history entry %d: %w", f.id, err).Hintf("run as the user who made it")
	}
	return diag.At(diag.Pos{File: d.path(f.name)}, "history entry %d is corrupt: %w", f.id, err).
		Hintf("it cannot be rolled back; the other entries can")
}
