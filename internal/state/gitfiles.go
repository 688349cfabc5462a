package state

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"

	"fleet/internal/confine"
	"fleet/internal/system/safefile"
	"fleet/internal/system/unixuser"
)

// gitFolderName is the folder of git files, both in the state directory and in a role's log folder.
const gitFolderName = "git"

// GitFolder returns the folder that holds the git files for a plain start of each confined role.
func (d Dir) GitFolder() string { return d.path(gitFolderName) }

// WriteGitFiles writes the git files for a plain start of the role, unless they are up to date.
// Only the role's user can read them. A nil owner means the user who runs fleet.
func (s *Store) WriteGitFiles(role string, owner *unixuser.Owner, files confine.GitFiles) error {
	// The files are copies of the user's own, which may be private.
	private := safefile.Fresh{Mode: 0o600}
	if unixuser.IsRoot() {
		private.Owner = owner
	}
	config, ignore := confine.GitFilePaths(s.GitFolder(), role)
	return errors.Join(writeIfChanged(config, files.Config, private), writeIfChanged(ignore, files.Ignore, private))
}

// WriteGitFilesOfRun writes the git files for a run where the role's user can, and returns the site with their paths.
func (d Dir) WriteGitFilesOfRun(role string, site confine.Site, files confine.GitFiles) (confine.Site, error) {
	folder := filepath.Join(d.Logs(), role, gitFolderName)
	var configErr, ignoreErr error
	site.GitConfigFile, configErr = writeNamedForContent(folder, ".gitconfig", files.Config)
	site.IgnoreFile, ignoreErr = writeNamedForContent(folder, ".gitignore", files.Ignore)
	// The copies stand in for all of the user's own files.
	site.UserGitFiles = nil
	return site, errors.Join(configErr, ignoreErr)
}

// writeIfChanged writes the file unless it already has the text, the mode and the owner.
func writeIfChanged(path, text string, want safefile.Fresh) error {
	if isUpToDate(path, text, want) {
		return nil
	}
	folder := filepath.Dir(path)
	if err := safefile.MakeDir(folder, 0o755, nil); err != nil {
		return err
	}
	return safefile.Place{Dir: folder, Name: filepath.Base(path)}.WriteAs([]byte(text), want)
}

func isUpToDate(path, text string, want safefile.Fresh) bool {
	// O_NONBLOCK keeps a FIFO from holding the open.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer file.Close()
	owner := os.Geteuid()
	if want.Owner != nil {
		owner = want.Owner.UID
	}
	info, err := file.Stat()
	if err != nil || info.Mode() != want.Mode || unixuser.OwnerOf(info).UID != owner {
		return false
	}
	data := make([]byte, len(text))
	_, err = io.ReadFull(file, data)
	return err == nil && info.Size() == int64(len(text)) && string(data) == text
}
