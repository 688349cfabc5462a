package push

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"fleet/internal/action"
	"fleet/internal/system/flock"
)

// quarantineFolder is the folder of a mirror that holds its quarantines.
const quarantineFolder = "quarantine"

// quarantine is a folder of objects that lives for one push, and that borrows from the mirror. Commits that were
// refused thus never reach the mirror, where a secret in them would stay and another run could name them.
type quarantine struct {
	mirror *mirror
	// folder is locked for as long as the push lasts.
	folder *os.File
	// git sees the objects of both the quarantine and the mirror.
	git runner
}

func (m *mirror) newQuarantine() (*quarantine, error) {
	parent := filepath.Join(m.git.dir, quarantineFolder)
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return nil, err
	}
	// This lock keeps a new quarantine from being taken for an abandoned one before it has a lock of its own.
	parentLock, err := flock.LockFolder(parent, flock.Exclusive)
	if err != nil {
		return nil, err
	}
	defer parentLock.Close()
	if err := removeAbandoned(parent); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(parent, "")
	if err != nil {
		return nil, err
	}
	folder, err := flock.LockFolder(dir, flock.Exclusive)
	if err != nil {
		return nil, err
	}
	q := &quarantine{mirror: m, folder: folder, git: m.git.with("GIT_OBJECT_DIRECTORY=" + dir)}
	err = os.Mkdir(filepath.Join(dir, "info"), 0o700)
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, "info", "alternates"), []byte("../../objects\n"), 0o600)
	}
	if err != nil {
		q.discard()
		return nil, err
	}
	return q, nil
}

// removeAbandoned removes the quarantines of pushes that were killed.
func removeAbandoned(parent string) error {
	entries, err := os.ReadDir(parent)
	for _, entry := range entries {
		path := filepath.Join(parent, entry.Name())
		if folder, lockErr := flock.LockFolder(path, flock.TryExclusive); lockErr == nil {
			err = errors.Join(err, os.RemoveAll(path))
			folder.Close()
		}
	}
	return err
}

func (q *quarantine) discard() {
	_ = os.RemoveAll(q.folder.Name()) // The next push removes what is left.
	q.folder.Close()
}

// takeIn copies in every object that the checkout's HEAD needs and the mirror lacks.
func (q *quarantine) takeIn(ctx context.Context, source *checkout) error {
	err := q.copyObjects(ctx, source)
	if errors.Is(err, errMissing) {
		// A shallow or partial clone may rest on another branch than the base.
		if err := q.mirror.fetch(ctx, "refs/heads/*"); err != nil {
			return err
		}
		err = q.copyObjects(ctx, source)
	}
	if errors.Is(err, errMissing) {
		return action.Refusef("%v. Objects that the checkout borrows from another repository are not read. "+
			"Make your commits in this checkout, on top of the remote's history", err)
	}
	return err
}

// publish moves a branch of the remote forward to a commit. The remote refuses anything else.
func (q *quarantine) publish(ctx context.Context, commit, branch string) error {
	_, err := q.git.with(q.mirror.credentials...).output(ctx,
		"push", "--quiet", "--no-verify", "--no-follow-tags", "--no-signed", "--recurse-submodules=no",
		"--", q.mirror.url, fmt.Sprintf("%s:refs/heads/%s", commit, branch))
	return explain(err)
}
