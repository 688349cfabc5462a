package manifest

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"unicode/utf8"

	"fleet/internal/diag"
	"fleet/internal/system/realpath"
)

const (
	// FileName is the name that Find looks for.
	FileName = "manifest.yaml"
	// MaxSize is the most that a manifest and its included files may hold together.
	MaxSize = 32 << 20
)

// Source is where a manifest is.
type Source struct {
	// Name is the path as messages show it.
	Name string
	// Dir is what relative paths start from: absolute, with symlinks resolved,
	// so that a role has one path however the operator came to its folder.
	Dir string
	// Files is where included files are read. Nil means the disk.
	Files Files
}

// At returns the source for the manifest at path, which need not exist yet.
func At(path string) (Source, error) {
	dir, err := filepath.Abs(filepath.Dir(path))
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return Source{}, diag.At(diag.Pos{File: path}, "cannot open its folder: %w", err).
			Hintf("check the path given to --manifest")
	}
	if !utf8.ValidString(dir) {
		const message = "its folder %q is not UTF-8, so no settings file can name it"
		return Source{}, diag.At(diag.Pos{File: path}, message, dir).
			Hintf("rename the folder")
	}
	return Source{Name: path, Dir: dir}, nil
}

// ErrNotFound means that Find found no manifest.
var ErrNotFound = errors.New("no " + FileName + " in this folder or any above it")

// Find returns the nearest manifest, from the current folder upward.
func Find() (Source, error) {
	dir, err := os.Getwd()
	if err != nil {
		return Source{}, err
	}
	for name := FileName; ; name = filepath.Join("..", name) {
		if _, err := os.Lstat(filepath.Join(dir, FileName)); err == nil {
			src, err := At(filepath.Join(dir, FileName))
			// From inside a symlinked folder, ".." is not the way back.
			if realpath.Same(filepath.Dir(name), dir) {
				src.Name = name
			}
			return src, err
		}
		if dir == filepath.Dir(dir) {
			return Source{}, diag.Errorf("%w", ErrNotFound).
				Hintf("name one with -f, or start one with fleet init or fleet import DIR")
		}
		dir = filepath.Dir(dir)
	}
}

// Path returns the manifest's absolute path.
func (src Source) Path() string { return filepath.Join(src.Dir, filepath.Base(src.Name)) }

// Read returns the manifest's text. It may come from a pipe.
func (src Source) Read() ([]byte, error) {
	// O_NONBLOCK keeps a FIFO with no writer from holding the open.
	f, err := os.OpenFile(src.Name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	var data []byte
	if err == nil {
		defer f.Close()
		data, err = io.ReadAll(io.LimitReader(f, MaxSize+1))
	}
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, diag.At(diag.Pos{File: src.Name}, "%w", e.Err).
			Hintf("name a manifest that you can read, or start one with fleet init")
	}
	if info, statErr := os.Lstat(src.Name); statErr == nil && len(data) == 0 && info.Mode()&fs.ModeNamedPipe != 0 {
		return nil, diag.At(diag.Pos{File: src.Name}, "it is a FIFO, and nothing is writing to it").
			Hintf("put a file in its place")
	}
	if len(data) > MaxSize {
		return nil, diag.At(diag.Pos{File: src.Name}, "the manifest is over the limit of %d MiB", MaxSize>>20).
			Hintf("move the rules that roles share into profiles")
	}
	return data, err
}

// Resolve makes a path from the manifest absolute.
func (src Source) Resolve(path string) (string, error) {
	if path == "~" || strings.HasPrefix(path, "~/") {
		home, err := os.UserHomeDir()
		return filepath.Join(home, path[1:]), err
	}
	if strings.HasPrefix(path, "~") {
		return "", errors.New("only ~/ stands for a home folder")
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path), nil
	}
	return filepath.Join(src.Dir, path), nil
}

// Below returns path relative to the manifest's folder, if it is below it.
func (src Source) Below(path string) (string, bool) {
	rel, err := filepath.Rel(src.Dir, path)
	return rel, err == nil && filepath.IsLocal(rel)
}
