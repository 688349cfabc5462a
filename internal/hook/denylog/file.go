package denylog

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"fleet/internal/diag"
)

// maxFile is over a hundred times the size at which a log is rotated.
const maxFile = 1 << 30

var (
	errUnfit = diag.Errorf("it is a symlink or a special file").
			Hintf("no hook makes one or logs to one; find out what put it there, and remove it")
	errMissing = diag.Errorf("there is no such file or folder").
			Hintf("name a folder of gathered logs, or one log")
	errStream = diag.Errorf("it is a pipe or a device").
			Hintf("a log is read twice, to put it in order; save it to a file first")
	errNoLog = diag.Errorf("none of its lines is a log record").
			Hintf("a log is UTF-8, with one JSON record a line, as fleet log --json prints it")
	errTooLarge = diag.Errorf("it is over the limit of %d GiB", maxFile>>30).
			Hintf("move it away, or cut it into .jsonl files with split -l")
)

// file is one log. No more than one is open at a time, however many there are.
type file struct {
	path string
	info fs.FileInfo
	// owner is the role whose folder holds the file, or "" if it was gathered.
	owner string
	// lost means that the file could not be read a second time.
	lost   bool
	cursor *cursor
}

// open opens the very file that was listed, which a hook may since have rotated
// to another name. Whatever has taken its place is not read.
func (f *file) open() (*os.File, error) {
	opened, err := f.openAt(f.path)
	if !os.IsNotExist(err) {
		return opened, err
	}
	dir := filepath.Dir(f.path)
	entries, _ := os.ReadDir(dir) // With none, the file is missing, and err says so.
	for _, entry := range entries {
		if info, infoErr := entry.Info(); infoErr == nil && os.SameFile(info, f.info) {
			return f.openAt(filepath.Join(dir, entry.Name()))
		}
	}
	return nil, err
}

func (f *file) openAt(path string) (*os.File, error) {
	// O_NONBLOCK keeps a FIFO from holding the open.
	opened, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if info, err := opened.Stat(); err != nil || !info.Mode().IsRegular() || !os.SameFile(info, f.info) {
		opened.Close()
		return nil, fs.ErrNotExist
	}
	return opened, nil
}
