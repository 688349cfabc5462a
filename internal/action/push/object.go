package push

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"

	"fleet/internal/action"
)

// maxObjectSize is above what the large hosts take for one file.
const maxObjectSize = 256 << 20

// The modes of a tree's entries that are not plain files.
const (
	modeLink      = "120000"
	modeSubmodule = "160000"
)

// errMissing means that an object is not where it was looked for.
var errMissing = errors.New("neither the checkout nor the remote has the object")

// object is a commit, a tree or a blob.
type object struct {
	kind    string
	content []byte
}

// newHash returns the hash function that makes ids like this one.
func newHash(id string) hash.Hash {
	if len(id) == 2*sha256.Size {
		return sha256.New()
	}
	return sha1.New()
}

func (o object) hasID(id string) bool {
	sum := newHash(id)
	fmt.Fprintf(sum, "%s %d\x00", o.kind, len(o.content))
	sum.Write(o.content)
	return hex.EncodeToString(sum.Sum(nil)) == id
}

// links returns the ids of the objects that this one needs. It stops at anything malformed, which git refuses later.
func (o object) links(idLength int) []string {
	var ids []string
	switch o.kind {
	case "commit":
		for line := range bytes.SplitSeq(o.content, []byte("\n")) {
			key, id, _ := strings.Cut(string(line), " ")
			if (key != "tree" && key != "parent") || !objectID().MatchString(id) {
				break
			}
			ids = append(ids, id)
		}
	case "tree":
		size := idLength / 2
		for rest := o.content; ; rest = rest[size:] {
			var modeAndName []byte
			if modeAndName, rest, _ = bytes.Cut(rest, []byte{0}); len(rest) < size {
				break
			}
			if !bytes.HasPrefix(modeAndName, []byte(modeSubmodule+" ")) {
				ids = append(ids, hex.EncodeToString(rest[:size]))
			}
		}
	}
	return ids
}

// readObject reads the content that follows a header, such as "blob 12".
func readObject(id, header string, from io.Reader) (object, error) {
	var (
		kind string
		size uint64
	)
	if _, err := fmt.Sscanf(header, "%s %d", &kind, &size); err != nil {
		return object{}, damaged(id)
	}
	if size > maxObjectSize {
		return object{}, action.Refusef("the object %s is larger than %d MiB. Take that file out of every commit; "+
			"git log --find-object=%[1]s shows them", id, maxObjectSize>>20)
	}
	content := make([]byte, size)
	if _, err := io.ReadFull(from, content); err != nil {
		return object{}, damaged(id)
	}
	return object{kind: kind, content: content}, nil
}

// readLoose reads an object from a file of its own.
func readLoose(id string, file io.Reader) (object, error) {
	// Compression never doubles the size, and a file of empty blocks must not be read for ever.
	inflated, err := zlib.NewReader(io.LimitReader(file, 2*maxObjectSize))
	if err != nil {
		return object{}, damaged(id)
	}
	buffered := bufio.NewReader(inflated)
	header, err := buffered.ReadSlice(0)
	if err != nil {
		return object{}, damaged(id)
	}
	return readObject(id, strings.TrimSuffix(string(header), "\x00"), buffered)
}

func damaged(id string) error {
	return action.Refusef("the checkout's object %s is damaged, or is not what its id says. Make that commit again", id)
}

// maxQuestions is how many ids fit in the smallest pipe, so that asking never waits for answers to be read.
const maxQuestions = 50

// catalog is a running git cat-file, which answers for one object after the other.
type catalog struct {
	cmd       *exec.Cmd
	questions io.WriteCloser
	answers   *bufio.Reader
	stop      context.CancelFunc
}

// openCatalog starts git with --batch, for read, or with --batch-check, for lacking. Git inherits the given files.
func (r runner) openCatalog(ctx context.Context, mode string, files ...*os.File) (*catalog, error) {
	ctx, stop := context.WithCancel(ctx)
	cmd := r.command(ctx, "cat-file", mode+"=%(objecttype) %(objectsize)")
	cmd.ExtraFiles = files
	questions, inErr := cmd.StdinPipe()
	answers, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		stop()
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		stop()
		return nil, err
	}
	return &catalog{cmd: cmd, questions: questions, answers: bufio.NewReader(answers), stop: stop}, nil
}

func (c *catalog) close() {
	c.stop()
	_ = c.cmd.Wait() // Each answer was checked as it came.
}

func (c *catalog) ask(ids ...string) error {
	if _, err := fmt.Fprintln(c.questions, strings.Join(ids, "\n")); err != nil {
		return fmt.Errorf("git could not be asked for the object %s: %w", ids[0], err)
	}
	return nil
}

// lacking returns those of the objects that git does not have.
func (c *catalog) lacking(ids []string) ([]string, error) {
	var lacking []string
	for batch := range slices.Chunk(ids, maxQuestions) {
		if err := c.ask(batch...); err != nil {
			return nil, err
		}
		for _, id := range batch {
			_, err := c.header(id)
			if errors.Is(err, errMissing) {
				lacking = append(lacking, id)
			} else if err != nil {
				return nil, err
			}
		}
	}
	return lacking, nil
}

// header reads the next answer, which is about id. It returns the object's kind and size, or errMissing.
func (c *catalog) header(id string) (string, error) {
	line, err := c.answers.ReadString('\n')
	if err != nil {
		return "", fmt.Errorf("git could not read the object %s: %w", id, err)
	}
	if line == id+" missing\n" {
		return "", fmt.Errorf("%w %s", errMissing, id)
	}
	return line, nil
}

func (c *catalog) read(id string) (object, error) {
	if err := c.ask(id); err != nil {
		return object{}, err
	}
	header, err := c.header(id)
	if err != nil {
		return object{}, err
	}
	found, err := readObject(id, header, c.answers)
	if err != nil {
		return object{}, err
	}
	_, err = c.answers.Discard(len("\n"))
	return found, err
}
