package state

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"fleet/internal/system/flock"
	"fleet/internal/system/safefile"
)

// The folders, in a role's log folder, of what its runs make for their own use and can make again.
const (
	instructionsFolderName = "instructions"
	settingsFolderName     = "settings"
	envFolderName          = "env"
	remotesFolderName      = "remotes"
)

const day = 24 * time.Hour

// keptFor says how long an entry of each such folder outlasts its last use.
var keptFor = map[string]time.Duration{
	instructionsFolderName: day,
	settingsFolderName:     day,
	envFolderName:          30 * day,
	gitFolderName:          30 * day,
	remotesFolderName:      30 * day,
}

// removedSuffix marks an entry that is being removed.
const removedSuffix = ".removed"

// WriteInstructionsOfRun writes the instructions for a run where the role's user can, and returns the file's path.
func (d Dir) WriteInstructionsOfRun(role, text string) (string, error) {
	return writeNamedForContent(filepath.Join(d.Logs(), role, instructionsFolderName), ".md", text)
}

// WriteSettingsOfRun does the same for settings that are too long for a command line.
func (d Dir) WriteSettingsOfRun(role, text string) (string, error) {
	return writeNamedForContent(filepath.Join(d.Logs(), role, settingsFolderName), ".json", text)
}

// WriteEnvFileOfRun does the same for the shell text that goes before each command of a run.
func (d Dir) WriteEnvFileOfRun(role, text string) (string, error) {
	return writeNamedForContent(filepath.Join(d.Logs(), role, envFolderName), ".sh", text)
}

// RemotesFolder returns the folder for fleet's copies of the remotes that a role pushes to. Whoever uses a copy sets
// the time of its folder.
func (d Dir) RemotesFolder(role string) string {
	return filepath.Join(d.Logs(), role, remotesFolderName)
}

// writeNamedForContent names the file for its content, so runs share it and never change one another's.
// The file's time is that of its last use.
func writeNamedForContent(folder, extension, text string) (string, error) {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", err
	}
	// The lock keeps a pruning from removing the file between the look at it and the setting of its time.
	lock, err := flock.LockFolder(folder, flock.Shared)
	if err != nil {
		return "", err
	}
	defer flock.Release(lock)
	sum := sha256.Sum256([]byte(text))
	path := filepath.Join(folder, fmt.Sprintf("%x%s", sum[:12], extension))
	if err := writeIfChanged(path, text, safefile.Fresh{Mode: 0o600}); err != nil {
		return "", err
	}
	now := time.Now()
	return path, os.Chtimes(path, now, now)
}

// PruneRunFiles removes what the role's runs made for their own use, and had long left unused when the oldest of
// its live runs started. What cannot be removed now is left for the next run.
func (d Dir) PruneRunFiles(role string, oldestStart time.Time) {
	for name, duration := range keptFor {
		d.removeUnusedSince(role, name, oldestStart.Add(-duration))
	}
}

// RemoveRemotes removes fleet's copies of the remotes of a role that has left the fleet, as far as this user can.
func (d Dir) RemoveRemotes(role string) {
	d.removeUnusedSince(role, remotesFolderName, time.Now())
}

func (d Dir) removeUnusedSince(role, name string, cutoff time.Time) {
	// The role's user owns the log folder, so no link in it may lead the removal elsewhere.
	logs, err := safefile.OpenDir(filepath.Join(d.Logs(), role))
	if err != nil {
		return
	}
	defer logs.Close()
	folder, err := logs.OpenFile(name, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return
	}
	defer flock.Release(folder)
	if flock.Lock(folder, flock.TryExclusive) != nil {
		return
	}
	entries, _ := fs.ReadDir(logs.FS(), name) // What cannot be listed only stays longer.
	for _, entry := range entries {
		path := filepath.Join(name, entry.Name())
		if strings.HasSuffix(path, removedSuffix) {
			_ = logs.RemoveAll(path)
			continue
		}
		// The rename comes first, so that a kill leaves no half of a repository where a push would use it.
		info, err := logs.Lstat(path)
		if err == nil && info.ModTime().Before(cutoff) && logs.Rename(path, path+removedSuffix) == nil {
			_ = logs.RemoveAll(path + removedSuffix)
		}
	}
}
