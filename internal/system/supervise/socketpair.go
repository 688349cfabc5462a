package supervise

import (
	"os"
	"syscall"
)

// inheritableSocketPair returns a file, and a descriptor that is connected to it and that the next child inherits.
// The child gets it under the same number, so that it displaces no file of a launcher's.
func inheritableSocketPair() (ours *os.File, theirs int, err error) {
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, 0, err
	}
	syscall.CloseOnExec(ends[0])
	return os.NewFile(uintptr(ends[0]), "child"), ends[1], nil
}

// privateSocketPair returns two connected files that no program inherits, even one that is started meanwhile.
func privateSocketPair() (ours, theirs *os.File, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, err
	}
	syscall.CloseOnExec(ends[0])
	syscall.CloseOnExec(ends[1])
	return os.NewFile(uintptr(ends[0]), "keeper"), os.NewFile(uintptr(ends[1]), "supervisor"), nil
}
