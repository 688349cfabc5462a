package state

import (
	"crypto/rand"
	"os"
	"slices"
	"strings"
)

// A batch is how a stop lists its roles on a full disk, where a file can be made but can hold nothing. Each role gets
// the empty file "+ID+ROLE" beside the marks. None of them counts until the empty file "+ID" commits them all.
// No role's name can hold the prefix.
const batchPrefix = "+"

// writeStopBatch stops all the roles, or none if it fails.
func (d Dir) writeStopBatch(roles []string) error {
	commit := batchPrefix + rand.Text()
	var names []string
	for _, role := range roles {
		names = append(names, commit+batchPrefix+role)
	}
	names = append(names, commit)
	err := d.writeMarks(names...)
	if err == nil {
		return nil
	}
	for _, name := range slices.Backward(names) {
		_ = os.Remove(d.path(stoppedName + "/" + name)) // This only makes room for plain marks.
	}
	return err
}

// readStopBatches returns the roles of the committed batches, and the names of their files with the commits last.
// It leaves out a batch with no commit, which a stop may still be writing.
func (d Dir) readStopBatches() (files, roles []string, err error) {
	names, err := d.namesIn(stoppedName)
	commits := slices.DeleteFunc(names, func(name string) bool { return strings.LastIndex(name, batchPrefix) != 0 })
	if err != nil || len(commits) == 0 {
		return nil, nil, err
	}
	// Only a listing that starts after the commit is sure to hold the whole batch.
	names, err = d.namesIn(stoppedName)
	for _, commit := range commits {
		for _, name := range names {
			if role, found := strings.CutPrefix(name, commit+batchPrefix); found && role != "" && isFileName(role) {
				files = append(files, name)
				roles = append(roles, role)
			}
		}
	}
	return append(files, commits...), roles, err
}

// settleStopBatches turns the committed batches into marks.
func (s *Store) settleStopBatches() error {
	files, roles, err := s.readStopBatches()
	if err != nil {
		return err
	}
	if err := s.writeMarks(roles...); err != nil {
		return err
	}
	for _, name := range files {
		if err := s.root.RemoveAll(stoppedName + "/" + name); err != nil {
			return err
		}
	}
	return nil
}
