package fleet

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"fleet/internal/diag"
	"fleet/internal/manifest"
	"fleet/internal/system/flock"
	"fleet/internal/system/realpath"
	"fleet/internal/system/safefile"
)

// manifestLockWait is how long a command waits for another that edits the manifest.
const manifestLockWait = time.Minute

// lockManifest makes other commands that edit the manifest wait until the returned file is closed.
// A command must take the lock before it reads the text that it will edit.
//
// The lock is on the top file's folder, since an edit replaces the file, and the state directory may not exist yet.
func lockManifest(src manifest.Source) (*os.File, error) {
	pos := diag.Pos{File: src.Name}
	dir := filepath.Dir(realpath.Of(src.Path()))
	if err := os.MkdirAll(dir, 0o755); err != nil { //nolint:gosec // Roles of other users live below it.
		return nil, diag.At(pos, "cannot open the manifest's folder: %w", err)
	}
	folder, err := os.Open(dir)
	if err != nil {
		return nil, diag.At(pos, "cannot lock the manifest: %w", err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), manifestLockWait)
	defer cancel()
	if err := flock.Await(ctx, folder); err != nil {
		folder.Close()
		return nil, diag.At(pos, "cannot lock the manifest, so nothing was written: %w", err).
			Hintf("if another command is editing it, try again when that has ended")
	}
	return folder, nil
}

// lockManifestOf locks the manifest that c names, or the one that would be created in the current folder.
func lockManifestOf(c Config) (*os.File, error) {
	src, err := c.source()
	if errors.Is(err, manifest.ErrNotFound) {
		src, err = manifest.At(manifest.FileName)
	}
	if err != nil {
		return nil, err
	}
	return lockManifest(src)
}

// writeManifest replaces the text old, which is nil for no file.
func writeManifest(path string, old, text []byte) error {
	place := safefile.Place{Dir: filepath.Dir(path), Name: filepath.Base(path), Follow: true}
	before := safefile.Content{Exists: old != nil, Data: old}
	return place.Swap(before, safefile.Content{Exists: true, Data: text}, safefile.Fresh{Mode: 0o644})
}
