package push

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"fleet/internal/system/flock"
)

// mirror is fleet's own bare copy of a remote, as one push sees it. It is kept between pushes, and holds only what was
// fetched from the remote. Any number of pushes may read it, and one at a time fetches.
type mirror struct {
	git runner
	url string
	// credentials are the variables that give git the token.
	credentials []string
	// branches holds the commit of each of the remote's branches.
	branches map[string]string
	// base is the commit of the base branch. The mirror has all of its history.
	base string
}

// openMirror asks the remote for its branches, and brings the copy of the base up to date.
func (p *Pusher) openMirror(ctx context.Context) (*mirror, error) {
	if !filepath.IsAbs(p.Store) {
		return nil, errors.New("there is no folder for fleet's copy of the remote")
	}
	git, err := p.findGit()
	if err != nil {
		return nil, err
	}
	git.dir = filepath.Join(p.Store, fmt.Sprintf("%x.git", sha256.Sum256([]byte(p.Action.URL+"\x00"+p.Action.Base))))
	m := &mirror{git: git, url: p.Action.URL}
	if m.credentials, err = p.credentials(); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(m.git.dir, 0o700); err != nil {
		return nil, err
	}
	// The folder's time says when the copy was last used, and one that has long gone unused is removed.
	now := time.Now()
	if err := os.Chtimes(m.git.dir, now, now); err != nil {
		return nil, err
	}
	ref := "refs/heads/" + p.Action.Base
	var kept string
	var reading sync.WaitGroup
	reading.Go(func() {
		kept, _ = m.git.output(ctx, "rev-parse", "--verify", ref) // What cannot be read is fetched.
	})
	err = m.listBranches(ctx)
	reading.Wait()
	if err != nil {
		return nil, err
	}
	if m.base = m.branches[p.Action.Base]; m.base == "" {
		return nil, fmt.Errorf("the remote has no branch %s, which the action names as its base", p.Action.Base)
	}
	if kept == m.base {
		return m, nil
	}
	if err := m.fetch(ctx, ref); err != nil {
		return nil, err
	}
	// The base may have moved since it was listed.
	m.base, err = m.git.output(ctx, "rev-parse", "--verify", ref)
	return m, err
}

func (m *mirror) listBranches(ctx context.Context) error {
	listing, err := m.git.with(m.credentials...).output(ctx, "ls-remote", "--heads", "--", m.url)
	if err != nil {
		return explain(err)
	}
	m.branches = map[string]string{}
	for line := range strings.SplitSeq(listing, "\n") {
		if id, branch, ok := strings.Cut(line, "\trefs/heads/"); ok && objectID().MatchString(id) {
			m.branches[branch] = id
		}
	}
	return nil
}

// fetch copies the refs that match a pattern from the remote. It makes the repository if there is none.
func (m *mirror) fetch(ctx context.Context, refs string) error {
	lock, err := m.lock(ctx)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := m.removeStaleLocks(); err != nil {
		return err
	}
	format := "--object-format=sha1"
	if len(m.base) == 2*sha256.Size {
		format = "--object-format=sha256"
	}
	if _, err := m.git.output(ctx, "init", "--quiet", "--bare", "--template=", format); err != nil {
		return err
	}
	_, err = m.git.with(m.credentials...).output(ctx,
		"fetch", "--quiet", "--prune", "--no-tags", "--no-recurse-submodules", "--", m.url, "+"+refs+":"+refs)
	return err
}

// lock waits until no other push fetches. Closing the file lets the next one in.
func (m *mirror) lock(ctx context.Context) (*os.File, error) {
	folder, err := os.Open(m.git.dir)
	if err != nil {
		return nil, err
	}
	if err := flock.Await(ctx, folder); err != nil {
		folder.Close()
		return nil, err
	}
	return folder, nil
}

// removeStaleLocks removes the lock files of a git that was killed, which would fail every later fetch.
func (m *mirror) removeStaleLocks() error {
	return filepath.WalkDir(m.git.dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case path == filepath.Join(m.git.dir, "objects"), path == filepath.Join(m.git.dir, quarantineFolder):
			return filepath.SkipDir
		case strings.HasSuffix(entry.Name(), ".lock"):
			return os.Remove(path)
		}
		return nil
	})
}
