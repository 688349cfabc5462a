package state

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"fleet/internal/diag"
	"fleet/internal/manifest"
	"fleet/internal/system/safefile"
)

// Store is a state directory whose mutex this process holds.
type Store struct {
	Dir
	// Warnings says what was damaged and has been set aside.
	Warnings diag.List

	root, logs *os.Root
	mutex      *os.File
	// unsettledStops says why a list of stops could not be turned into marks. The list still counts.
	unsettledStops error
}

// Wait says how long to wait for the mutex, and whom to tell.
type Wait struct {
	Limit  time.Duration
	Notify func(holder string)
}

// Acquire creates the state directory if need be, and holds its mutex until Close or the
// end of the process.
func (d Dir) Acquire(ctx context.Context, wait Wait) (*Store, error) {
	s := &Store{Dir: d}
	err := s.open()
	if err == nil {
		err = s.acquire(ctx, wait)
	}
	if err == nil {
		err = s.initLayout()
	}
	if err == nil {
		s.unsettledStops = s.settleStops()
		return s, nil
	}
	s.Close()
	if diag.HintOf(err) == "" {
		err = diag.Errorf("cannot use the state directory %s: %w", d, err).
			Hintf("it must be a folder that you can write; --state-dir names another")
	}
	return nil, err
}

// Close releases the mutex.
func (s *Store) Close() {
	s.mutex.Close()
	for _, root := range []*os.Root{s.root, s.logs} {
		if root != nil {
			root.Close()
		}
	}
}

func (s *Store) open() error {
	// Under any other name, a file is more likely a slip in state_dir than fleet's to move.
	info, err := os.Lstat(string(s.Dir))
	if err == nil && info.Mode().IsRegular() && info.Name() == manifest.StateDirName {
		place := safefile.Place{Dir: filepath.Dir(string(s.Dir)), Name: info.Name()}
		if err := s.setAside(place, errors.New("it is not a folder")); err != nil {
			return err
		}
	}
	s.root, err = safefile.OpenOrMakeDir(string(s.Dir), nil)
	if err == nil {
		err = s.require(mutexName, regularFile)
	}
	if err == nil {
		s.mutex, err = s.root.OpenFile(mutexName, os.O_RDWR|os.O_CREATE, 0o600)
	}
	return err
}

// acquire takes a POSIX lock rather than a flock, because the kernel says who holds
// one. So nothing is written, and no stale name can outlive a killed process.
func (s *Store) acquire(ctx context.Context, wait Wait) error {
	deadline := time.Now().Add(wait.Limit)
	const retryInterval = 20 * time.Millisecond
	told := ""
	for ; ; time.Sleep(retryInterval) {
		lock := syscall.Flock_t{Type: syscall.F_WRLCK}
		err := syscall.FcntlFlock(s.mutex.Fd(), syscall.F_SETLK, &lock)
		if !errors.Is(err, syscall.EAGAIN) && !errors.Is(err, syscall.EACCES) {
			return err
		}
		if err := syscall.FcntlFlock(s.mutex.Fd(), syscall.F_GETLK, &lock); err != nil {
			return err
		}
		if lock.Type == syscall.F_UNLCK {
			continue
		}
		holder := fmt.Sprintf("process %d holds the lock %s", lock.Pid, s.path(mutexName))
		if ctx.Err() != nil || time.Now().After(deadline) {
			return diag.Errorf("%s, and did not release it in time", holder).
				Hintf("ps -fp %d shows it, and the lock ends with it; --lock-timeout waits longer", lock.Pid)
		}
		if holder != told {
			wait.Notify(holder)
			told = holder
		}
	}
}
