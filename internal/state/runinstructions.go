package state

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"fleet/internal/system/safefile"
)

// instructionsKeptFor is how long a file of instructions outlasts its last use. A build reads it as it starts.
const instructionsKeptFor = 24 * time.Hour

// WriteInstructionsOfRun writes the instructions for a run where the role's user can, and returns the file's path.
// The file is named for its content, so runs share it and never change one another's.
func (d Dir) WriteInstructionsOfRun(role, text string) (string, error) {
	folder := filepath.Join(d.Logs(), role, "instructions")
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", err
	}
	sum := sha256.Sum256([]byte(text))
	path := filepath.Join(folder, fmt.Sprintf("%x.md", sum[:12]))
	if err := writeIfChanged(path, text, safefile.Fresh{Mode: 0o600}); err != nil {
		return "", err
	}
	now := time.Now()
	if err := os.Chtimes(path, now, now); err != nil {
		return "", err
	}
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && now.Sub(info.ModTime()) > instructionsKeptFor {
			_ = os.Remove(filepath.Join(folder, entry.Name())) // Another run may have removed it.
		}
	}
	return path, err
}
