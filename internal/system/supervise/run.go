package supervise

import (
	"context"
	"encoding/gob"
	"errors"
	"io"
	"os"
	"os/exec"
	"syscall"
)

// Run runs a program in the background, with no terminal and out of reach of the signals that this process's group
// gets. It returns how the program ended, once all that it started has ended too. They are killed when ctx ends or
// this process goes away. The executable must call [KeepIfAsked] first of all.
func Run(ctx context.Context, program Program, stdin io.Reader, stdout, stderr io.Writer) (syscall.WaitStatus, error) {
	if !canKeep {
		return 0, errors.New("this executable cannot be a keeper, since it has not called supervise.KeepIfAsked")
	}
	executable, err := ownExecutable()
	if err != nil {
		return 0, err
	}
	line, keepersEnd, err := privateSocketPair()
	if err != nil {
		return 0, err
	}
	defer line.Close()
	keeper := &exec.Cmd{
		Path:        executable,
		Args:        []string{os.Args[0], keeperCommand, "3"},
		Env:         []string{},
		Stdin:       stdin,
		Stdout:      stdout,
		Stderr:      stderr,
		ExtraFiles:  []*os.File{keepersEnd},
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
		WaitDelay:   outputDelay,
	}
	err = keeper.Start()
	keepersEnd.Close()
	if err != nil {
		return 0, err
	}
	ended, err := awaitProgram(ctx, line, program)
	_ = keeper.Wait() // The report, or else the state, says how it ended.
	if err != nil {
		// The keeper was killed, and the program with it.
		status, _ := keeper.ProcessState.Sys().(syscall.WaitStatus)
		return status, nil
	}
	if ended.StartError != 0 {
		return 0, ended.StartError
	}
	return ended.Status, nil
}

// awaitProgram has a keeper start a program, and returns its last report.
func awaitProgram(ctx context.Context, line *os.File, program Program) (report, error) {
	if err := gob.NewEncoder(line).Encode(program); err != nil {
		return report{}, err
	}
	stop := context.AfterFunc(ctx, func() {
		_, _ = line.Write([]byte{byte(syscall.SIGKILL)}) // The keeper may have ended already.
	})
	defer stop()
	reports := gob.NewDecoder(line)
	var last report
	if err := reports.Decode(&last); err != nil || last.StartError != 0 {
		return last, err
	}
	err := reports.Decode(&last)
	return last, err
}
