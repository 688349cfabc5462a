// Package supervise runs a program as if it had taken this process's place, and ends all that the program started.
//
// The program stays in this process's group and on its terminal. Two small processes help:
//
//   - The keeper is this executable, started again. It is the program's direct parent, adopts its orphans, and kills
//     them all when the program ends or this process goes away. It leaves the group, to outlive a SIGKILL sent to that.
//   - The witness is a shell that stays in the group. A signal that it gets too has already reached the program.
package supervise

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"syscall"
	"time"
)

// outputDelay is how long a process that could not be killed may hold the program's output open.
const outputDelay = 5 * time.Second

// Program says what to start.
type Program struct {
	Path string
	// Args starts with the program's name.
	Args []string
	Dir  string
	Env  []string
}

// report is what the keeper sends: once when it has tried to start the program, and once when all has ended.
type report struct {
	StartError syscall.Errno
	Status     syscall.WaitStatus
}

// Child is a program that has been started. Its caller must call [Child.Wait], once.
type Child struct {
	keeper  *exec.Cmd
	line    *os.File
	reports *gob.Decoder
	witness *witness
	signals chan os.Signal
	// inherited are the children that this process had before, which are not the program's.
	inherited []int
}

// Start starts a program with the given input and outputs, and passes signals on to it. For the rest of this
// process's life those signals do not end it. The executable must call [KeepIfAsked] first of all.
func Start(program Program, stdin *os.File, stdout, stderr io.Writer) (*Child, error) {
	child := &Child{signals: make(chan os.Signal, 16), inherited: children()}
	adoptOrphans()
	signal.Notify(child.signals, passedSignals()...)
	// A closed output must not end this process before the program.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	var err error
	if child.witness, err = startWitness(); err != nil {
		return nil, fmt.Errorf("cannot start %s to watch for signals: %w", shell, err)
	}
	if err := child.startKeeper(stdin, stdout, stderr); err != nil {
		child.witness.close()
		return nil, err
	}
	// Once the witness has answered, it has its traps. What it got so far cannot have reached the program.
	child.witness.ask()
	clear(child.witness.lastGot)
	var started report
	// If the keeper has been killed already, Wait says so.
	if gob.NewEncoder(child.line).Encode(program) == nil {
		_ = child.reports.Decode(&started)
	}
	if started.StartError != 0 {
		child.Wait()
		return nil, started.StartError
	}
	go child.passSignals()
	return child, nil
}

func (c *Child) startKeeper(stdin *os.File, stdout, stderr io.Writer) error {
	executable, err := ownExecutable()
	if err != nil {
		return err
	}
	line, keepersEnd, err := inheritableSocketPair()
	if err != nil {
		return err
	}
	defer syscall.Close(keepersEnd)
	c.line = line
	c.reports = gob.NewDecoder(c.line)
	c.keeper = &exec.Cmd{
		Path:      executable,
		Args:      []string{os.Args[0], keeperCommand, strconv.Itoa(keepersEnd)},
		Stdin:     stdin,
		Stdout:    stdout,
		Stderr:    stderr,
		WaitDelay: outputDelay,
	}
	if err := c.keeper.Start(); err != nil {
		return errors.Join(err, c.line.Close())
	}
	return nil
}

func (c *Child) passSignals() {
	for received := range c.signals {
		if number, ok := received.(syscall.Signal); ok && !c.witness.alsoGot(number) {
			c.Signal(number)
		}
	}
}

// Signal sends the program a signal, unless it has ended.
func (c *Child) Signal(number syscall.Signal) {
	_, _ = c.line.Write([]byte{byte(number)}) // The keeper may have ended already.
}

// Wait returns how the program ended, once all that it started has ended too.
func (c *Child) Wait() syscall.WaitStatus {
	var ended report
	err := c.reports.Decode(&ended)
	c.witness.close()
	_ = c.keeper.Wait() // The report, or else the state, says how it ended.
	c.line.Close()
	if err == nil {
		return ended.Status
	}
	// The keeper was killed, which has left its children to this process.
	killChildren(c.inherited)
	status, _ := c.keeper.ProcessState.Sys().(syscall.WaitStatus)
	return status
}

// ExitCode returns the code that a shell would give for a status.
func ExitCode(status syscall.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}

// DieBy ends this process by a signal, and returns only if it cannot. It becomes a shell to do so, because Go's
// runtime ignores some signals and answers others with a stack trace.
func DieBy(number syscall.Signal) {
	script := fmt.Sprintf("ulimit -c 0; kill -%d $$; exit %d", number, 128+number)
	_ = syscall.Exec(shell, []string{"sh", "-c", script}, nil)
}
