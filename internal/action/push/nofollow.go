package push

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"fleet/internal/action"
)

// openFolder opens an absolute path for use with [openBelow], and refuses a link in any part of it.
func openFolder(path string) (*os.File, error) {
	root, err := os.OpenFile("/", searchOnly, 0)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return openBelow(root, strings.TrimPrefix(path, "/"), searchOnly|unix.O_DIRECTORY)
}

// openFile opens a regular file below a folder, and refuses a link in any part of its name.
func openFile(folder *os.File, name string) (*os.File, error) {
	// Without O_NONBLOCK, opening a named pipe would wait for a writer.
	file, err := openBelow(folder, name, unix.O_RDONLY|unix.O_NONBLOCK)
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		file.Close()
		return nil, notPlain(file.Name())
	}
	return file, nil
}

// openBelow opens each part of a name relative to the one before, so that there is no moment at which a link could be
// put in the way. [os.Root] will not do, since it follows the links that stay inside it.
func openBelow(folder *os.File, name string, flags int) (*os.File, error) {
	part, rest, isNested := strings.Cut(name, "/")
	path := filepath.Join(folder.Name(), part)
	partFlags := flags
	if isNested {
		partFlags = searchOnly | unix.O_DIRECTORY
	}
	descriptor, err := unix.Openat(int(folder.Fd()), part, partFlags|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if errors.Is(err, unix.ELOOP) || errors.Is(err, unix.ENOTDIR) {
		return nil, notPlain(path)
	}
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	opened := os.NewFile(uintptr(descriptor), path)
	if !isNested {
		return opened, nil
	}
	defer opened.Close()
	return openBelow(opened, rest, flags)
}

func notPlain(path string) error {
	return action.Refusef("%q is a link, or not the kind of file that git keeps there. "+
		"Commits are read only from the checkout's own repository, so make them there", path)
}
