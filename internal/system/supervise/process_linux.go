package supervise

import (
	"errors"
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"fleet/internal/system/procstat"
)

// ownExecutable returns a path that holds even if the program has been upgraded since it started.
func ownExecutable() (string, error) { return "/proc/self/exe", nil }

// adoptOrphans makes this process the parent of each descendant that loses its own.
func adoptOrphans() {
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) // Every kernel that Go supports has it.
}

// dieWithParent has the kernel kill this process when its parent ends.
func dieWithParent() {
	_ = unix.Prctl(unix.PR_SET_PDEATHSIG, uintptr(syscall.SIGKILL), 0, 0, 0) // It fails only for an unknown signal.
}

// newGroupAttributes give a child a process group of its own, and have the kernel kill it when its parent ends.
func newGroupAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

func hasContinued(status syscall.WaitStatus) bool { return status.Continued() }

// killUnadoptable has nothing to do, since every orphan is adopted.
func killUnadoptable(int) {}

// children lists this process's children.
func children() []int {
	err := unix.Waitid(unix.P_ALL, 0, &unix.Siginfo{}, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT, nil)
	if errors.Is(err, unix.ECHILD) {
		return nil
	}
	self := os.Getpid()
	entries, _ := os.ReadDir("/proc") // What cannot be listed cannot be killed.
	var found []int
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if parentOf(pid) == self {
			found = append(found, pid)
		}
	}
	return found
}

// parentOf returns the parent of a process, or 0 if that has ended.
func parentOf(pid int) int {
	stat, err := procstat.Of(pid)
	if err != nil {
		return 0
	}
	return stat.Parent
}
