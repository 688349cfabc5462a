package state

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"fleet/internal/system/safefile"
)

// startFilesKeptFor is how long a file for a run outlasts its last use. A build reads it as it starts.
const startFilesKeptFor = 24 * time.Hour

// WriteInstructionsOfRun writes the instructions for a run where the role's user can, and returns the file's path.
func (d Dir) WriteInstructionsOfRun(role, text string) (string, error) {
	return writeStartFile(filepath.Join(d.Logs(), role, "instructions"), ".md", text)
}

// WriteSettingsOfRun does the same for settings that are too long for a command line.
func (d Dir) WriteSettingsOfRun(role, text string) (string, error) {
	return writeStartFile(filepath.Join(d.Logs(), role, "settings"), ".json", text)
}

// WriteEnvFileOfRun writes the shell text that goes before each command of a run, and returns its path.
// The file is never removed, since a run may need it for as long as it lives.
func (d Dir) WriteEnvFileOfRun(role, text string) (string, error) {
	return writeNamedForContent(filepath.Join(d.Logs(), role, "env"), ".sh", text)
}

// writeNamedForContent names the file for its content, so runs share it and never change one another's.
func writeNamedForContent(folder, extension, text string) (string, error) {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", err
	}
	sum := sha256.Sum256([]byte(text))
	path := filepath.Join(folder, fmt.Sprintf("%x%s", sum[:12], extension))
	return path, writeIfChanged(path, text, safefile.Fresh{Mode: 0o600})
}

// writeStartFile writes a file that a build reads as it starts, and removes those that have long gone unused.
func writeStartFile(folder, extension, text string) (string, error) {
	path, err := writeNamedForContent(folder, extension, text)
	if err != nil {
		return "", err
	}
	now := time.Now()
	if err := os.Chtimes(path, now, now); err != nil {
		return "", err
	}
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && now.Sub(info.ModTime()) > startFilesKeptFor {
			_ = os.Remove(filepath.Join(folder, entry.Name())) // Another run may have removed it.
		}
	}
	return path, err
}
