package supervise

import (
	"os/exec"
	"strconv"
	"syscall"
)

// watchdogScript waits for a line, and ends the group in its argument if the input closes first.
const watchdogScript = `read -r line || kill -s TERM -- "-$1"`

// WatchGroup sends SIGTERM to a process group if this process dies, even by SIGKILL, before it has called release.
// Unlike [Run], it gives the group time to remove its lock files, and spares the daemons that it starts.
func WatchGroup(group int) (release func(), err error) {
	watchdog := &exec.Cmd{
		Path:        shell,
		Args:        []string{"sh", "-c", watchdogScript, "watchdog", strconv.Itoa(group)},
		Env:         []string{},
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	line, err := watchdog.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := watchdog.Start(); err != nil {
		return nil, err
	}
	return func() {
		// A watchdog that is gone already needs no release.
		_, _ = line.Write([]byte("\n"))
		_ = watchdog.Wait()
	}, nil
}
