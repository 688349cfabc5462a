package supervise

import (
	"bufio"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// keeperCommand is the first argument with which [Start] starts this executable again.
const keeperCommand = "__keep"

const (
	// killTimeout bounds the wait for processes that do not die, such as those of another user.
	killTimeout = 3 * time.Second
	killRetry   = 2 * time.Millisecond
)

// keeper is the direct parent of a program.
type keeper struct {
	supervisor int
	program    int
	// hasTerminal is set if the program has one, so that a shell may be waiting for it to stop.
	hasTerminal bool
	// isStopped is set while the program is suspended.
	isStopped bool
	// hasStoppedSupervisor is set while the supervisor is suspended with it.
	hasStoppedSupervisor bool
}

// canKeep is set once this executable is known to become a keeper when it is asked to.
var canKeep bool

// KeepIfAsked returns at once, unless this process has been started to be a keeper or its gate. Then it never returns.
func KeepIfAsked() {
	canKeep = true
	if len(os.Args) != 3 {
		return
	}
	switch os.Args[1] {
	case keeperCommand:
		exitAfter(keep)
	case gateCommand:
		exitAfter(passGate)
	}
}

// exitAfter does a job with the line to the parent, whose descriptor is the last argument, and ends the process.
func exitAfter(job func(line *os.File) error) {
	number, err := strconv.Atoi(os.Args[2])
	if err != nil {
		fmt.Fprintf(os.Stderr, "error: %s is not for use by hand: %v\n", os.Args[1], err)
		os.Exit(2)
	}
	syscall.CloseOnExec(number)
	if err := job(os.NewFile(uintptr(number), "parent")); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(2)
	}
	os.Exit(0)
}

// keep is the whole life of the keeper, which talks to its supervisor through line.
func keep(line *os.File) error {
	input := bufio.NewReader(line)
	var program Program
	if err := gob.NewDecoder(input).Decode(&program); err != nil {
		return fmt.Errorf("cannot read which program to start: %w", err)
	}
	reports := gob.NewEncoder(line)
	k := keeper{supervisor: os.Getppid(), hasTerminal: hasTerminal()}
	changes := make(chan os.Signal, 1)
	signal.Notify(changes, syscall.SIGCHLD)
	// A report fails only if the supervisor is gone, which the end of the input shows too.
	if err := k.start(program); err != nil {
		killChildren(nil)
		_ = reports.Encode(report{StartError: errnoOf(err)})
		return nil
	}
	_ = reports.Encode(report{})
	status := k.serve(readSignals(input), changes)
	killChildren(nil)
	k.resumeSupervisor()
	_ = reports.Encode(report{Status: status})
	return nil
}

func hasTerminal() bool {
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	terminal.Close()
	return true
}

func errnoOf(err error) syscall.Errno {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno
	}
	return syscall.EINVAL
}

// start runs the program in a process group that the keeper is not in.
func (k *keeper) start(program Program) error {
	// The kernel kills the program when the thread that started it ends.
	runtime.LockOSThread()
	adoptOrphans()
	// Only the keeper of Run starts with a session of its own.
	if session, _ := unix.Getsid(0); session == os.Getpid() {
		return k.startInNewGroup(program)
	}
	return k.startInSupervisorsGroup(program)
}

// startInNewGroup needs no gate, since the keeper has no group to leave.
func (k *keeper) startInNewGroup(program Program) (err error) {
	signal.Notify(make(chan os.Signal, 1), passedSignals()...)
	attributes := &syscall.ProcAttr{
		Dir:   program.Dir,
		Env:   program.Env,
		Files: []uintptr{0, 1, 2},
		Sys:   newGroupAttributes(),
	}
	k.program, err = syscall.ForkExec(program.Path, program.Args, attributes)
	return err
}

// startInSupervisorsGroup lets the program run once the keeper itself has left that group.
func (k *keeper) startInSupervisorsGroup(program Program) error {
	gate, err := startGate()
	if err != nil {
		return err
	}
	k.program = gate.pid
	signal.Notify(make(chan os.Signal, 1), passedSignals()...)
	// A session of its own leaves the kernel's view of the program's group, as orphaned or not, as it was.
	_, _ = syscall.Setsid() // It fails only for the leader of a group, which the keeper is not.
	return gate.open(program)
}

// readSignals returns the signals that the supervisor asks for, and then SIGKILL once the supervisor is gone.
func readSignals(input io.ByteReader) <-chan syscall.Signal {
	requests := make(chan syscall.Signal)
	go func() {
		for {
			number, err := input.ReadByte()
			if err != nil {
				requests <- syscall.SIGKILL
				return
			}
			requests <- syscall.Signal(number)
		}
	}()
	return requests
}

// serve returns how the program ended. One goroutine signals and reaps, so no reused process ID is ever signalled.
func (k *keeper) serve(requests <-chan syscall.Signal, changes <-chan os.Signal) syscall.WaitStatus {
	for {
		select {
		case number := <-requests:
			k.signal(number)
		case <-changes:
		}
		if status, hasEnded := k.reap(); hasEnded {
			return status
		}
	}
}

func (k *keeper) signal(number syscall.Signal) {
	// The supervisor also passes on the SIGCONT with which the keeper woke it.
	if number == syscall.SIGCONT && !k.isStopped {
		return
	}
	if number == syscall.SIGKILL {
		killUnadoptable(k.program)
	}
	_ = syscall.Kill(k.program, number) // It may be ending already.
}

// reap collects the children that have ended, and has the supervisor stop and go on with the program.
func (k *keeper) reap() (status syscall.WaitStatus, hasEnded bool) {
	for {
		pid, _ := syscall.Wait4(-1, &status, syscall.WNOHANG|syscall.WUNTRACED|syscall.WCONTINUED, nil)
		switch {
		case pid <= 0:
			return 0, false
		case pid != k.program:
		case status.Exited() || status.Signaled():
			return status, true
		case hasContinued(status):
			k.isStopped = false
			k.resumeSupervisor()
		default:
			k.isStopped = true
			k.suspendSupervisor()
		}
	}
}

// suspendSupervisor shows a shell, which sees only the supervisor, that its job has stopped.
// Without a terminal the supervisor stays awake, so that it can still end the program.
func (k *keeper) suspendSupervisor() {
	if k.hasTerminal && os.Getppid() == k.supervisor {
		k.hasStoppedSupervisor = syscall.Kill(k.supervisor, syscall.SIGSTOP) == nil
	}
}

func (k *keeper) resumeSupervisor() {
	if k.hasStoppedSupervisor && os.Getppid() == k.supervisor {
		_ = syscall.Kill(k.supervisor, syscall.SIGCONT) // It may have been killed meanwhile.
	}
	k.hasStoppedSupervisor = false
}

// killChildren kills this process's children but the spared ones, and then the orphans that this leaves to it.
func killChildren(spared []int) {
	deadline := time.Now().Add(killTimeout)
	for time.Now().Before(deadline) {
		found := false
		for _, pid := range children() {
			if slices.Contains(spared, pid) {
				continue
			}
			// Only a child can be waited for, and its ID is not reused until it has been.
			reaped, err := syscall.Wait4(pid, nil, syscall.WNOHANG, nil)
			if err == nil && (reaped == pid || syscall.Kill(pid, syscall.SIGKILL) == nil) {
				found = true
			}
		}
		if !found {
			return
		}
		time.Sleep(killRetry)
	}
}
