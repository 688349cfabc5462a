package flock_test

import (
	"context"
	"errors"
	"os"
	"syscall"
	"testing"

	"fleet/internal/system/flock"
)

func open(t *testing.T, dir string) *os.File {
	t.Helper()
	folder, err := os.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { folder.Close() })
	return folder
}

func TestAwaitWaitsForTheHolderOrGivesUp(t *testing.T) {
	dir := t.TempDir()
	holder, err := flock.LockFolder(dir, flock.Shared)
	if err != nil {
		t.Fatal(err)
	}
	waiter := open(t, dir)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if err := flock.Await(cancelled, waiter); !errors.Is(err, syscall.EWOULDBLOCK) {
		t.Errorf("a wait that was cancelled gives %v", err)
	}
	go flock.Release(holder)
	if err := flock.Await(t.Context(), waiter); err != nil {
		t.Fatal(err)
	}
	if _, err := flock.LockFolder(dir, flock.TryExclusive); !errors.Is(err, syscall.EWOULDBLOCK) {
		t.Errorf("a second lock gives %v", err)
	}
}

func TestOnlyAnExclusiveLockCountsAsHeld(t *testing.T) {
	dir := t.TempDir()
	holder, err := flock.LockFolder(dir, flock.Exclusive)
	if err != nil {
		t.Fatal(err)
	}
	if !flock.IsHeld(open(t, dir)) {
		t.Error("the lock is not seen")
	}
	flock.Release(holder)
	for range 2 {
		if flock.IsHeld(open(t, dir)) {
			t.Error("a lock is seen where nobody holds one")
		}
	}
}
