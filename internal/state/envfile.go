package state

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"fleet/internal/system/safefile"
)

// WriteEnvFileOfRun writes the shell text that goes before each command of a run, and returns its path. The file is
// named for its content, so runs share it and never change one another's.
func (d Dir) WriteEnvFileOfRun(role, text string) (string, error) {
	folder := filepath.Join(d.Logs(), role, "env")
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", err
	}
	sum := sha256.Sum256([]byte(text))
	path := filepath.Join(folder, fmt.Sprintf("%x.sh", sum[:12]))
	return path, writeIfChanged(path, text, safefile.Fresh{Mode: 0o600})
}
