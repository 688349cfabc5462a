package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"unicode"
	"unicode/utf8"
)

// The limits on the sources of instructions, skills, agents and commands.
const (
	// MaxSourceSize is the most bytes that one file may have.
	MaxSourceSize = 16 << 20
	// MaxSkillFiles is the most files and folders that one skill may hold.
	MaxSkillFiles = 2000
	// MaxSourcesSize is the most bytes that all the sources of a manifest may have together.
	MaxSourcesSize = 256 << 20
	// maxLinks is how many symlinks one path may pass through, as on Linux.
	maxLinks = 40
)

var (
	errOutside  = errors.New("leads outside the manifest's folder")
	errLinkLoop = errors.New("leads into a loop of symlinks")
	errPrivate  = errors.New("leads into git's or fleet's own files")
	errTooMany  = fmt.Errorf("is over the limit of %d files and folders", MaxSkillFiles)
	errTooMuch  = fmt.Errorf("takes the sources over the limit of %d MiB together", MaxSourcesSize>>20)
)

// library reads the sources below a manifest's folder, each only once. It resolves symlinks itself,
// so that the disk and a revision of git give the same answers. Its paths are relative to that folder.
type library struct {
	files Files
	dir   string
	// private holds the folders that no source may be in.
	private []string
	nodes   map[string]lookup
	size    int
	// bundles holds what each entry of the manifest gave.
	bundles map[bundleKey]loadedBundle
}

type lookup struct {
	node Node
	err  error
}

// sourceFile is a regular file that was found in the library.
type sourceFile struct {
	Node
	// name is the path by which it was reached, and realName is that path with symlinks resolved.
	name, realName string
}

func newLibrary(src Source, stateDir string) *library {
	lib := &library{
		files:   cmp.Or[Files](src.Files, disk{}),
		dir:     src.Dir,
		private: []string{".fleet"},
		nodes:   map[string]lookup{},
		bundles: map[bundleKey]loadedBundle{},
	}
	if name, below := src.Below(stateDir); below {
		lib.private = append(lib.private, name)
	}
	return lib
}

// contents returns the data of each file that was read, by its absolute path.
func (lib *library) contents() map[string][]byte {
	contents := map[string][]byte{}
	for name, found := range lib.nodes {
		if found.err == nil && found.node.Mode.IsRegular() {
			contents[filepath.Join(lib.dir, name)] = found.node.Data
		}
	}
	return contents
}

// SourcesMayHaveChanged reports whether reading the manifest again could give other sources.
func (m *Manifest) SourcesMayHaveChanged() bool {
	for _, found := range m.top.library.nodes {
		if found.node.isStale() {
			return true
		}
	}
	return false
}

// lookup returns what stands at a path with no symlink above it.
func (lib *library) lookup(name string) (Node, error) {
	if found, known := lib.nodes[name]; known {
		return found.node, found.err
	}
	isName := func(private string) bool { return strings.EqualFold(name, private) }
	if strings.EqualFold(path.Base(name), ".git") || slices.ContainsFunc(lib.private, isName) {
		return Node{}, errPrivate
	}
	node, err := lib.files.Lookup(lib.dir, name)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		err = errors.New("does not exist")
	case errors.Is(err, errTooLarge), len(node.Data) > MaxSourceSize:
		err = errTooLarge
	case err != nil:
		err = fmt.Errorf("cannot be read: %w", err)
	case lib.size+len(node.Data) > MaxSourcesSize:
		err = errTooMuch
	}
	if err != nil {
		node = Node{}
	}
	lib.size += len(node.Data)
	lib.nodes[name] = lookup{node: node, err: err}
	return node, err
}

// resolve follows the symlinks in name, and fails as soon as one leaves the manifest's folder.
func (lib *library) resolve(name string) (sourceFile, error) {
	reached := "."
	rest := strings.Split(name, "/")
	for links := 0; len(rest) > 0; {
		next := path.Join(reached, rest[0])
		rest = rest[1:]
		if !filepath.IsLocal(next) {
			return sourceFile{}, errOutside
		}
		node, err := lib.lookup(next)
		if err != nil {
			return sourceFile{}, err
		}
		if node.Mode&fs.ModeSymlink == 0 {
			reached = next
			continue
		}
		links++
		if links > maxLinks {
			return sourceFile{}, errLinkLoop
		}
		target := string(node.Data)
		if below, inside := strings.CutPrefix(target, lib.dir+"/"); inside {
			reached = "."
			target = below
		} else if path.IsAbs(target) {
			return sourceFile{}, errOutside
		}
		rest = append(strings.Split(target, "/"), rest...)
	}
	node, err := lib.lookup(reached)
	return sourceFile{Node: node, name: name, realName: reached}, err
}

// open returns the regular file or the folder at name. Its error is a sentence that starts with name.
func (lib *library) open(name string) (sourceFile, error) {
	if !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return sourceFile{}, fmt.Errorf("%q has a control character in its name, or the name is not UTF-8", name)
	}
	file, err := lib.resolve(name)
	if err != nil {
		return file, fmt.Errorf("%s %w", name, err)
	}
	if !file.Mode.IsRegular() && !file.Mode.IsDir() {
		return file, fmt.Errorf("%s is not a regular file or a folder", name)
	}
	return file, nil
}

// skippedNames are what other programs leave in a skill's folder.
var skippedNames = []string{".git", ".DS_Store", "__pycache__"}

// walk collects the files of one skill.
type walk struct {
	*library
	top     string
	found   []sourceFile
	visited int
}

// filesBelow returns the files in a folder and in all the folders below it.
func (lib *library) filesBelow(folder sourceFile) ([]sourceFile, error) {
	w := walk{library: lib, top: folder.name}
	err := w.visit(folder, nil)
	return w.found, err
}

// visit adds the files below folder. above holds the real names of the folders that led to it.
func (w *walk) visit(folder sourceFile, above []string) error {
	if slices.Contains(above, folder.realName) {
		return fmt.Errorf("%s %w", folder.name, errLinkLoop)
	}
	if len(above) > MaxDepth {
		return fmt.Errorf("%s is over the limit of %d levels of folders", w.top, MaxDepth)
	}
	w.visited += len(folder.Names)
	if w.visited > MaxSkillFiles {
		return fmt.Errorf("%s %w", w.top, errTooMany)
	}
	for _, name := range folder.Names {
		if slices.Contains(skippedNames, name) {
			continue
		}
		file, err := w.open(path.Join(folder.name, name))
		if err != nil {
			return err
		}
		if !file.Mode.IsDir() {
			w.found = append(w.found, file)
		} else if err := w.visit(file, append(above, folder.realName)); err != nil {
			return err
		}
	}
	return nil
}
