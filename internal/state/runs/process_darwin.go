package runs

import (
	"strconv"

	"golang.org/x/sys/unix"
)

// identify returns the start time of a process, which an exec keeps, or "" if it has ended.
func identify(pid int) string {
	const zombie = 5
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil || info.Proc.P_stat == zombie {
		return ""
	}
	return strconv.FormatInt(info.Proc.P_starttime.Nano(), 10)
}
