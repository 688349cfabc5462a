package state

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"fleet/internal/confine"
	"fleet/internal/system/safefile"
)

// gitFolderName is the folder of git files, both in the state directory and in a role's log folder.
const gitFolderName = "git"

// GitFolder returns the folder that holds the git files for a plain start of each confined role.
func (d Dir) GitFolder() string { return d.path(gitFolderName) }

// WriteGitFiles writes the git files for a plain start of the role, unless they are up to date.
func (s *Store) WriteGitFiles(role string, files confine.GitFiles) error {
	if err := safefile.MakeDir(s.GitFolder(), 0o755, nil); err != nil {
		return err
	}
	return writeGitFiles(s.GitFolder(), role, files)
}

// WriteGitFilesOfRun writes the git files for a run where the role's user can, and returns the site with their paths.
// They are named for their content, so runs share them and never change one another's.
func (d Dir) WriteGitFilesOfRun(role string, site confine.Site, files confine.GitFiles) (confine.Site, error) {
	folder := filepath.Join(d.Logs(), role, gitFolderName)
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return site, err
	}
	sum := sha256.Sum256([]byte(files.Config + "\x00" + files.Ignore))
	name := fmt.Sprintf("%x", sum[:12])
	site.GitConfigFile, site.IgnoreFile = confine.GitFilePaths(folder, name)
	return site, writeGitFiles(folder, name, files)
}

func writeGitFiles(folder, name string, files confine.GitFiles) error {
	config, ignore := confine.GitFilePaths(folder, name)
	return errors.Join(writeIfChanged(config, files.Config), writeIfChanged(ignore, files.Ignore))
}

func writeIfChanged(path, text string) error {
	place := safefile.Place{Dir: filepath.Dir(path), Name: filepath.Base(path)}
	if found, err := place.Read(len(text)); err == nil && found.Exists && string(found.Data) == text {
		return nil
	}
	return place.Write([]byte(text), 0o644)
}
