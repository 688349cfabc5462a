package supervise

import (
	"encoding/gob"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"syscall"
)

// gateCommand is the first argument with which a keeper starts this executable again.
const gateCommand = "__gate"

// gate is a child of the keeper that becomes the program when it is told to. It holds the program's place in the
// process group while the keeper leaves that group. If the program ran any earlier, a SIGKILL to the group could
// take the keeper too, and what the program had started by then would live on.
type gate struct {
	pid  int
	line *os.File
}

func startGate() (*gate, error) {
	executable, err := ownExecutable()
	if err != nil {
		return nil, err
	}
	line, gatesEnd, err := inheritableSocketPair()
	if err != nil {
		return nil, err
	}
	defer syscall.Close(gatesEnd)
	arguments := []string{os.Args[0], gateCommand, strconv.Itoa(gatesEnd)}
	pid, err := syscall.ForkExec(executable, arguments, &syscall.ProcAttr{Files: []uintptr{0, 1, 2}})
	if err != nil {
		line.Close()
		return nil, err
	}
	return &gate{pid: pid, line: line}, nil
}

// open has the gate become the program. A gate that a signal has ended is no error, since its status says so.
func (g *gate) open(program Program) error {
	defer g.line.Close()
	_ = gob.NewEncoder(g.line).Encode(program) // It fails only if the gate has ended.
	var failed report
	_ = gob.NewDecoder(g.line).Decode(&failed) // The line closes without a report when the program starts.
	if failed.StartError != 0 {
		return failed.StartError
	}
	return nil
}

// passGate is the whole life of the gate. It returns only if the program did not start.
func passGate(line *os.File) error {
	// The request to die with the parent belongs to one thread, which has to be the one that becomes the program.
	runtime.LockOSThread()
	dieWithParent()
	var program Program
	if err := gob.NewDecoder(line).Decode(&program); err != nil {
		return fmt.Errorf("cannot read which program to start: %w", err)
	}
	err := become(program)
	return gob.NewEncoder(line).Encode(report{StartError: errnoOf(err)})
}

// become replaces this process with a program, and returns only if it cannot.
func become(program Program) error {
	if program.Dir != "" {
		if err := os.Chdir(program.Dir); err != nil {
			return err
		}
	}
	return syscall.Exec(program.Path, program.Args, program.Env)
}
