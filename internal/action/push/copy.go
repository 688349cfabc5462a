package push

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"fleet/internal/action"
)

// The limits on what one push may add to the remote.
const (
	maxObjects   = 1_000_000
	maxTotalSize = 4 << 30
)

// copier walks from a commit to all that it needs, and stops at what the mirror has.
type copier struct {
	quarantine *quarantine
	source     *checkout
	// known answers for the mirror.
	known *catalog
	// packed answers for the checkout's packs. It is nil until an object is not found loose.
	packed *catalog
	pack   *packWriter
	// totalSize is that of the objects in the pack, uncompressed.
	totalSize int
}

// copyObjects has git verify and store the objects that the walk finds.
func (q *quarantine) copyObjects(ctx context.Context, source *checkout) error {
	if len(source.head) != len(q.mirror.base) {
		return action.Refusef("the checkout and the remote use different hash functions, so they share no history")
	}
	known, err := q.mirror.git.openCatalog(ctx, "--batch-check")
	if err != nil {
		return err
	}
	defer known.close()
	pack, err := newPackWriter(q.folder.Name())
	if err != nil {
		return err
	}
	defer pack.file.Close()

	c := copier{quarantine: q, source: source, known: known, pack: pack}
	err = c.walk(ctx)
	if c.packed != nil {
		c.packed.close()
	}
	if err != nil || pack.count == 0 {
		return err
	}
	if err := pack.finish(newHash(source.head)); err != nil {
		return err
	}
	// The quarantine need not outlive a crash, so git need not wait for the disk.
	unsynced := q.git.with("GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=core.fsync", "GIT_CONFIG_VALUE_0=none")
	if _, err := unsynced.filter(ctx, pack.file, "index-pack", "--stdin", "--strict"); err != nil {
		return action.Refusef("the commits are not well formed. Make them again without this fault: %v", err)
	}
	return nil
}

// walk goes one step further from HEAD in each round, so that the mirror is asked about many objects at once.
func (c *copier) walk(ctx context.Context) error {
	head := c.source.head
	seen := map[string]bool{head: true}
	for pending := []string{head}; len(pending) > 0; {
		lacking, err := c.known.lacking(pending)
		if err != nil {
			return err
		}
		pending = nil
		for _, id := range lacking {
			found, err := c.copy(ctx, id)
			if err != nil {
				return err
			}
			for _, link := range found.links(len(head)) {
				if !seen[link] {
					seen[link] = true
					pending = append(pending, link)
				}
			}
		}
	}
	return nil
}

// copy adds one of the checkout's objects to the pack, and returns it.
func (c *copier) copy(ctx context.Context, id string) (object, error) {
	found, err := c.read(ctx, id)
	if err != nil {
		return object{}, err
	}
	if id == c.source.head && found.kind != "commit" {
		return object{}, action.Refusef("HEAD is a %.20s, and only commits are pushed. Switch to a branch", found.kind)
	}
	c.totalSize += len(found.content)
	if c.pack.count == maxObjects || c.totalSize > maxTotalSize {
		return object{}, action.Refusef("the commits hold more than %d objects or %d GiB. Push fewer at a time",
			maxObjects, maxTotalSize>>30)
	}
	return found, c.pack.add(found)
}

// read returns the checkout's object, once its content has proved to have that id.
func (c *copier) read(ctx context.Context, id string) (object, error) {
	var found object
	file, err := c.source.openLoose(id)
	switch {
	case err == nil:
		defer file.Close()
		found, err = readLoose(id, file)
	case errors.Is(err, fs.ErrNotExist):
		found, err = c.readPacked(ctx, id)
	}
	if err == nil && !found.hasID(id) {
		err = damaged(id)
	}
	return found, err
}

func (c *copier) readPacked(ctx context.Context, id string) (object, error) {
	if c.packed == nil {
		var err error
		if c.packed, err = c.openPacked(ctx); err != nil {
			return object{}, err
		}
	}
	return c.packed.read(id)
}

// openPacked shows git the packs that are open already, and nothing else of the checkout. Git reaches them through
// the descriptors that it inherits, so it resolves no path that the agent could change.
func (c *copier) openPacked(ctx context.Context) (*catalog, error) {
	const firstInherited = 3
	view, err := os.MkdirTemp(c.quarantine.folder.Name(), "view")
	if err != nil {
		return nil, err
	}
	if err := os.Mkdir(filepath.Join(view, "pack"), 0o700); err != nil {
		return nil, err
	}
	for i, file := range c.source.packs {
		link := filepath.Join(view, "pack", fmt.Sprintf("pack-%d%s", i/2, filepath.Ext(file.Name())))
		if err := os.Symlink(fmt.Sprintf("/dev/fd/%d", firstInherited+i), link); err != nil {
			return nil, err
		}
	}
	return c.quarantine.git.with("GIT_OBJECT_DIRECTORY="+view).openCatalog(ctx, "--batch", c.source.packs...)
}
