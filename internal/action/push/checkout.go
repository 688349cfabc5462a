package push

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"fleet/internal/action"
	"fleet/internal/rule/lazyregexp"
	"fleet/internal/system/git"
)

const (
	// maxPacks is twenty times the number at which git repacks by itself.
	maxPacks = 1000
	// maxRefSize is well above the longest name of a ref.
	maxRefSize = 4096
	// maxPackedRefsSize has room for millions of refs.
	maxPackedRefsSize = 1 << 29
)

var objectID = lazyregexp.New(`^([0-9a-f]{40}|[0-9a-f]{64})$`)

// checkout holds the open files of the agent's repository. They are that repository's own, but their content may be
// anything, and may change at any time.
type checkout struct {
	// head is the commit to publish.
	head string
	// common is the folder that holds the objects and the branches.
	common *os.File
	// packs holds each pack and its index, in turn.
	packs []*os.File
}

func openCheckout(repo git.Repository) (*checkout, error) {
	common, err := openFolder(repo.CommonDir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, action.Refusef("the launch folder %q has no git repository that fleet may read", repo.Top)
	}
	if err != nil {
		return nil, err
	}
	c := &checkout{common: common}
	c.head, err = c.readHead(repo.GitDir)
	if err == nil {
		err = c.openPacks()
	}
	if err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

func (c *checkout) close() {
	c.common.Close()
	for _, file := range c.packs {
		file.Close()
	}
}

// readHead returns the commit that HEAD names, by itself or through a branch.
func (c *checkout) readHead(gitDir string) (string, error) {
	folder, err := openFolder(gitDir)
	if err != nil {
		return "", err
	}
	defer folder.Close()
	value, err := readRef(folder, "HEAD")
	if err != nil {
		return "", err
	}
	if value == "ref: refs/heads/.invalid" {
		return "", action.Refusef("fleet reads no reftable. The checkout must be cloned with --ref-format=files")
	}
	if branch, ok := strings.CutPrefix(value, "ref: refs/heads/"); ok && fs.ValidPath(branch) {
		value, err = readRef(c.common, "refs/heads/"+branch)
		if errors.Is(err, fs.ErrNotExist) {
			value, err = c.readPackedRef("refs/heads/" + branch)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
	}
	if !objectID().MatchString(value) {
		return "", action.Refusef("HEAD names no commit. Switch to a branch and commit your work")
	}
	return value, nil
}

func readRef(folder *os.File, name string) (string, error) {
	file, err := openFile(folder, name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxRefSize))
	return strings.TrimSpace(string(text)), err
}

// readPackedRef returns the value of a ref in packed-refs, or "" if it is not there.
func (c *checkout) readPackedRef(name string) (string, error) {
	file, err := openFile(c.common, "packed-refs")
	if err != nil {
		return "", err
	}
	defer file.Close()
	lines := bufio.NewScanner(io.LimitReader(file, maxPackedRefsSize))
	for lines.Scan() {
		if id, ref, _ := strings.Cut(lines.Text(), " "); ref == name {
			return id, nil
		}
	}
	return "", lines.Err()
}

func (c *checkout) openPacks() error {
	folder, err := openBelow(c.common, "objects/pack", unix.O_RDONLY|unix.O_DIRECTORY)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer folder.Close()
	names, err := folder.Readdirnames(-1)
	if err != nil {
		return err
	}
	for _, name := range names {
		stem, isPack := strings.CutSuffix(name, ".pack")
		if !isPack {
			continue
		}
		if len(c.packs) == 2*maxPacks {
			return action.Refusef("the checkout has more than %d packs. Run git repack -a -d", maxPacks)
		}
		// A pack that git is just writing or removing lacks one of its files.
		if err := c.openPack(folder, stem); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (c *checkout) openPack(folder *os.File, stem string) error {
	pack, err := openFile(folder, stem+".pack")
	if err != nil {
		return err
	}
	index, err := openFile(folder, stem+".idx")
	if err != nil {
		pack.Close()
		return err
	}
	c.packs = append(c.packs, pack, index)
	return nil
}

// openLoose opens the file of an object that is in no pack.
func (c *checkout) openLoose(id string) (*os.File, error) {
	return openFile(c.common, "objects/"+id[:2]+"/"+id[2:])
}
