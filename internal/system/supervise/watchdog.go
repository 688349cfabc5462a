package supervise

import (
	"os"
	"os/exec"
	"slices"
	"syscall"
)

const (
	// watchdogScript reads the number of a group, and ends that group if the input closes before a second line.
	watchdogScript = `read -r group && [ -n "$group" ] && { read -r line || kill -s TERM -- "-$group"; }`
	// announceScript gives the watchdog that number before it becomes the program, so the program is never unwatched.
	announceScript = `echo $$ >&3 && exec "$@" 3>&-`
)

// RunWatched runs a command that leads a process group and has no extra files. The group gets SIGTERM if this process
// dies meanwhile, even by SIGKILL. Unlike [Run], that gives it time to remove its lock files, and spares its daemons.
func RunWatched(cmd *exec.Cmd) error {
	watchdogsEnd, line, err := os.Pipe()
	if err != nil {
		return err
	}
	watchdog := &exec.Cmd{
		Path:        shell,
		Args:        []string{"sh", "-c", watchdogScript},
		Env:         []string{},
		Stdin:       watchdogsEnd,
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	err = watchdog.Start()
	watchdogsEnd.Close()
	if err != nil {
		line.Close()
		return err
	}
	defer func() {
		_, _ = line.WriteString("\n") // A watchdog that is gone already needs no release.
		line.Close()
		_ = watchdog.Wait()
	}()
	cmd.Args = slices.Concat([]string{"sh", "-c", announceScript, "sh", cmd.Path}, cmd.Args[1:])
	cmd.Path = shell
	cmd.ExtraFiles = []*os.File{line}
	return cmd.Run()
}
