package supervise

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

func ownExecutable() (string, error) { return os.Executable() }

// adoptOrphans does nothing, since macOS gives every orphan to launchd.
func adoptOrphans() {}

// dieWithParent does nothing, since macOS has no such request.
func dieWithParent() {}

// newGroupAttributes give a child a process group of its own.
func newGroupAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

// hasContinued reads the status itself, because the method Continued takes SIGSTOP for SIGCONT here.
func hasContinued(status syscall.WaitStatus) bool {
	return syscall.Signal(status>>8) == syscall.SIGCONT
}

// killUnadoptable kills the descendants of a process, while they can still be found through it.
func killUnadoptable(pid int) {
	_ = syscall.Kill(pid, syscall.SIGSTOP) // This keeps it from starting more.
	for _, child := range childrenOf(pid) {
		killUnadoptable(child)
		_ = syscall.Kill(child, syscall.SIGKILL) // It may have ended.
	}
}

// children lists this process's children.
func children() []int { return childrenOf(os.Getpid()) }

func childrenOf(parent int) []int {
	processes, _ := unix.SysctlKinfoProcSlice("kern.proc.all") // What cannot be listed cannot be killed.
	var found []int
	for i := range processes {
		if int(processes[i].Eproc.Ppid) == parent {
			found = append(found, int(processes[i].Proc.P_pid))
		}
	}
	return found
}

// parentOf returns the parent of a process, or 0 if that has ended.
func parentOf(pid int) int {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return 0
	}
	return int(info.Eproc.Ppid)
}
