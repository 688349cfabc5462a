package safefile

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"

	"fleet/internal/diag"
	"fleet/internal/system/unixuser"
)

// ErrUnfit means that what stands at a place is not a file that can be read.
var ErrUnfit = errors.New("cannot be read")

// Content is what a file holds, or that there is none.
type Content struct {
	Exists bool
	Data   []byte
}

// Equal reports whether the two are the same.
func (c Content) Equal(other Content) bool {
	return c.Exists == other.Exists && bytes.Equal(c.Data, other.Data)
}

// Found is what Read saw.
type Found struct {
	Content
	// Mode holds the file's permission bits, or 0 if there is no file.
	Mode fs.FileMode
	// DirOwner is the owner of the place's folder, or nil if that is missing.
	DirOwner *unixuser.Owner
	// ID is the same for two places that lead to one file.
	ID ID
}

// ID identifies a file, made or not, by its nearest folder and its name there.
type ID struct {
	device, inode uint64
	name          string
}

func idOf(folder fs.FileInfo, name string) ID {
	st := folder.Sys().(*syscall.Stat_t)    //nolint:forcetypeassert // It has this type on every Unix.
	return ID{uint64(st.Dev), st.Ino, name} //nolint:unconvert // Dev is narrower on macOS.
}

// Read returns the file's content, of at most limit bytes. A missing file or
// folder is no error.
func (p Place) Read(limit int) (Found, error) { return p.ReadInto(nil, limit) }

// ReadInto is [Place.Read], and puts the content into buffer if it fits there.
func (p Place) ReadInto(buffer []byte, limit int) (Found, error) {
	found := Found{ID: ID{name: p.Path()}}
	top, err := OpenDir(p.Dir)
	if err != nil {
		return found, ignoreMissing(err)
	}
	defer top.Close()
	info, err := top.Stat(".")
	if err != nil {
		return found, withPath(err, p.Dir)
	}
	found.DirOwner = new(unixuser.OwnerOf(info))
	found.ID = idOf(info, p.Name)

	folder, err := p.locate(top)
	if err != nil {
		return found, ignoreMissing(err)
	}
	defer folder.dir.Close()
	found.ID = idOf(folder.info, folder.name)
	found.Content, found.Mode, err = folder.readInto(buffer, limit)
	return found, err
}

// Open opens a regular file, for reading as a stream.
func (p Place) Open() (f *os.File, err error) {
	err = p.inFolder(func(folder openFolder) error {
		f, _, err = folder.open()
		return err
	})
	return f, err
}

func (folder openFolder) open() (*os.File, fs.FileInfo, error) {
	// O_NONBLOCK keeps a FIFO from holding the open.
	f, err := folder.dir.OpenFile(folder.name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, withPath(err, folder.path)
	}
	info, err := f.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = diag.At(diag.Pos{File: folder.path}, "%w: it is not a regular file", ErrUnfit)
	}
	if err != nil {
		f.Close()
		return nil, nil, err
	}
	return f, info, nil
}

func (folder openFolder) read(limit int) (Content, fs.FileMode, error) {
	return folder.readInto(nil, limit)
}

func (folder openFolder) readInto(buffer []byte, limit int) (Content, fs.FileMode, error) {
	f, info, err := folder.open()
	if err != nil {
		return Content{}, 0, ignoreMissing(err)
	}
	defer f.Close()
	if info.Size() > int64(limit) {
		const problem = "%w: it is over the limit of %d MiB"
		return Content{}, 0, diag.At(diag.Pos{File: folder.path}, problem, ErrUnfit, limit>>20)
	}
	// A new buffer is exact, since a plan keeps thousands. The spare byte shows a file that grew.
	size := int(info.Size()) + 1
	if cap(buffer) < size {
		buffer = make([]byte, size)
	}
	data := buffer[:size]
	n, err := io.ReadAtLeast(f, data, max(len(data)-1, 1))
	switch {
	case n == len(data):
		return Content{}, 0, folder.changed()
	case err == nil, errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return Content{true, data[:n]}, info.Mode().Perm(), nil
	}
	return Content{}, 0, err
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
