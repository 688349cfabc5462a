package denylog

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"time"

	"fleet/internal/hook"
	"fleet/internal/state"
)

// LastRefusal returns the time of a role's newest record, or nil. It reads only the end of one file.
func LastRefusal(dir state.Dir, role string) *time.Time {
	folder := filepath.Dir(dir.LogFile(role))
	entries, _ := os.ReadDir(folder) // A role with no folder has no refusal.
	// The current log sorts after the rotated ones, which sort by age.
	for _, entry := range slices.Backward(entries) {
		info, err := entry.Info()
		if err != nil || !logName().MatchString(entry.Name()) {
			continue
		}
		log := &file{path: filepath.Join(folder, entry.Name()), info: info}
		if last := log.lastTime(); last != nil {
			return last
		}
	}
	return nil
}

func (f *file) lastTime() *time.Time {
	opened, err := f.open()
	if err != nil {
		return nil
	}
	defer opened.Close()
	tail := make([]byte, min(f.info.Size(), 2*hook.MaxLine))
	n, _ := opened.ReadAt(tail, f.info.Size()-int64(len(tail))) // What was read is enough.
	var e Entry
	for _, line := range slices.Backward(bytes.Split(tail[:n], []byte("\n"))) {
		if e.decode(line) {
			return new(e.At.UTC())
		}
	}
	return nil
}
