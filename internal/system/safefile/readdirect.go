package safefile

import (
	"io/fs"
	"syscall"

	"golang.org/x/sys/unix"

	"fleet/internal/system/unixuser"
)

// O_NONBLOCK keeps a FIFO from holding an open.
const (
	fileFlags   = unix.O_RDONLY | unix.O_CLOEXEC | unix.O_NONBLOCK | unix.O_NOFOLLOW
	folderFlags = unix.O_RDONLY | unix.O_CLOEXEC | unix.O_NONBLOCK | unix.O_DIRECTORY
)

// readDirect reads a regular file that is reached without a symlink. Every command reads one for each role, and an
// os.Root takes twice as long over it. In any other case ok is false, and the way through an os.Root says why.
func (p Place) readDirect(buffer []byte, limit int) (found Found, ok bool) {
	names := split(p.Name)
	if len(names) == 0 {
		return found, false
	}
	name := names[len(names)-1]
	top, ok := openDirDirect(p.Dir)
	if !ok {
		return found, false
	}
	var topInfo, folderInfo unix.Stat_t
	topErr := unix.Fstat(top, &topInfo)
	folder, ok := descend(top, names[:len(names)-1])
	if !ok {
		return found, false
	}
	defer syscall.Close(folder)
	if topErr != nil || unix.Fstat(folder, &folderInfo) != nil {
		return found, false
	}
	data, info, ok := readAt(folder, name, buffer, limit)
	return Found{
		Content:  Content{Exists: true, Data: data},
		Mode:     fs.FileMode(info.Mode).Perm(),
		DirOwner: &unixuser.Owner{UID: int(topInfo.Uid), GID: int(topInfo.Gid)},
		//nolint:unconvert // Dev is narrower on macOS.
		ID: ID{device: uint64(folderInfo.Dev), inode: folderInfo.Ino, name: name},
	}, ok
}

// openDirDirect is [OpenDir] for a bare descriptor.
func openDirDirect(dir string) (fd int, ok bool) {
	var names []string
	var err error
	if unixuser.IsRoot() {
		if dir, names, err = walkRootOwned(dir); err != nil {
			return -1, false
		}
	}
	if fd, err = unix.Open(dir, folderFlags, 0); err != nil {
		return -1, false
	}
	return descend(fd, names)
}

// descend opens each folder of names in turn, and never a symlink. It closes every folder but the one that it returns.
func descend(folder int, names []string) (fd int, ok bool) {
	for _, name := range names {
		if name == ".." {
			syscall.Close(folder)
			return -1, false
		}
		child, err := unix.Openat(folder, name, folderFlags|unix.O_NOFOLLOW, 0)
		syscall.Close(folder)
		if err != nil {
			return -1, false
		}
		folder = child
	}
	return folder, true
}

// readAt reads the whole of a regular file of at most limit bytes, into buffer if it fits there.
func readAt(folder int, name string, buffer []byte, limit int) (data []byte, info unix.Stat_t, ok bool) {
	file, err := unix.Openat(folder, name, fileFlags, 0)
	if err != nil {
		return nil, info, false
	}
	defer syscall.Close(file)
	if unix.Fstat(file, &info) != nil || info.Mode&unix.S_IFMT != unix.S_IFREG || info.Size > int64(limit) {
		return nil, info, false
	}
	// A new buffer is exact, since a plan keeps thousands. The spare byte shows a file that grew.
	size := int(info.Size)
	if cap(buffer) <= size {
		buffer = make([]byte, size+1)
	}
	if n, err := unix.Read(file, buffer[:size+1]); err != nil || n != size {
		return nil, info, false
	}
	return buffer[:size], info, true
}

// IsUpToDate reports whether path is a regular file that has the text, and the mode and user of want.
func IsUpToDate(path, text string, want Fresh) bool {
	data, info, ok := readAt(unix.AT_FDCWD, path, nil, len(text))
	owner := unixuser.Owner{UID: int(info.Uid)}
	hasOwner := owner.IsSelf()
	if want.Owner != nil {
		hasOwner = owner.UID == want.Owner.UID
	}
	return ok && hasOwner && fs.FileMode(info.Mode&^unix.S_IFMT) == want.Mode && string(data) == text
}
