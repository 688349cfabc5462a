// Package flock takes advisory locks on files and folders. A lock lasts until its file is closed, so it never
// outlives a process that was killed.
package flock

import (
	"context"
	"errors"
	"os"
	"syscall"
	"time"
)

// retryInterval is how often [Await] tries again.
const retryInterval = 10 * time.Millisecond

// Mode says which lock to take, and whether to wait for it.
type Mode int

const (
	// Shared waits until nobody holds an exclusive lock.
	Shared Mode = syscall.LOCK_SH
	// Exclusive waits until nobody holds any lock.
	Exclusive Mode = syscall.LOCK_EX
	// TryExclusive fails with [syscall.EWOULDBLOCK] where Exclusive would wait.
	TryExclusive Mode = syscall.LOCK_EX | syscall.LOCK_NB
)

// Lock locks an open file or folder.
func Lock(file *os.File, mode Mode) error { return syscall.Flock(int(file.Fd()), int(mode)) }

// LockFolder opens a folder and locks it.
func LockFolder(path string, mode Mode) (*os.File, error) {
	folder, err := os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	if err := Lock(folder, mode); err != nil {
		folder.Close()
		return nil, err
	}
	return folder, nil
}

// Await takes an exclusive lock, or fails with [syscall.EWOULDBLOCK] once ctx is done. It polls, because nothing
// can cancel a wait in the kernel.
func Await(ctx context.Context, file *os.File) error {
	for {
		err := Lock(file, TryExclusive)
		if !errors.Is(err, syscall.EWOULDBLOCK) || ctx.Err() != nil {
			return err
		}
		time.Sleep(retryInterval)
	}
}

// IsHeld reports whether another holds an exclusive lock on the file, and says yes if it cannot tell. It asks by
// taking a shared lock, so that two who ask never take each other for the holder.
func IsHeld(file *os.File) bool { return Lock(file, syscall.LOCK_SH|syscall.LOCK_NB) != nil }

// Release unlocks a file and closes it. To close it is not enough if the lock must be free at once, since a child
// that is being started shares the descriptor.
func Release(file *os.File) {
	_ = Lock(file, syscall.LOCK_UN) // It cannot fail on an open file.
	file.Close()
}
