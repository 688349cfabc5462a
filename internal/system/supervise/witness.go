package supervise

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	shell = "/bin/sh"
	// settleTime lets a sender finish that signals each process in turn, as systemd and timeout do.
	settleTime = 20 * time.Millisecond
	// sameSignalTime is how close two signals of one kind have to be to count as one.
	sameSignalTime = 100 * time.Millisecond
	// answerTimeout is how long a witness may take that has been suspended.
	answerTimeout = 2 * time.Second
	// witnessLoop answers each line with an empty one. A trap interrupts read as the end of the input does.
	witnessLoop = `while trapped=; do if read -r line; then echo; elif [ -z "$trapped" ]; then exit; fi; done`
)

// passedSignals lists the signals to pass on. One that is ignored, as under nohup, stays so for the program too.
func passedSignals() []os.Signal {
	all := []os.Signal{
		syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGABRT, syscall.SIGUSR1, syscall.SIGUSR2,
		syscall.SIGALRM, syscall.SIGTERM, syscall.SIGCONT, syscall.SIGTSTP, syscall.SIGWINCH,
	}
	return slices.DeleteFunc(all, signal.Ignored)
}

// witness tells a signal that was sent to the whole process group from one that was sent to this process alone.
type witness struct {
	cmd       *exec.Cmd
	questions io.Writer
	output    *os.File
	answers   *bufio.Reader
	// lastGot holds when each signal was last reported.
	lastGot map[syscall.Signal]time.Time
}

func startWitness() (*witness, error) {
	var script strings.Builder
	for _, number := range passedSignals() {
		fmt.Fprintf(&script, "trap 'trapped=1; echo %d' %[1]d; ", number)
	}
	cmd := &exec.Cmd{Path: shell, Args: []string{"sh", "-c", script.String() + witnessLoop}, Dir: "/", Env: []string{}}
	output, outputEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer outputEnd.Close()
	cmd.Stdout = outputEnd
	questions, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		output.Close()
		return nil, err
	}
	return &witness{
		cmd:       cmd,
		questions: questions,
		output:    output,
		answers:   bufio.NewReader(output),
		lastGot:   map[syscall.Signal]time.Time{},
	}, nil
}

// alsoGot reports whether the witness has just had a signal. One that cannot answer has not, so no signal is lost.
func (w *witness) alsoGot(number syscall.Signal) bool {
	received := time.Now()
	time.Sleep(settleTime)
	w.ask()
	return received.Sub(w.lastGot[number]) < sameSignalTime
}

// ask notes the signals that the witness has had since it was last asked.
func (w *witness) ask() {
	if _, err := io.WriteString(w.questions, "\n"); err != nil {
		return
	}
	_ = w.output.SetReadDeadline(time.Now().Add(answerTimeout)) // A pipe always takes one.
	for {
		line, _ := w.answers.ReadString('\n') // After an error the line is no number.
		number, err := strconv.Atoi(strings.TrimSpace(line))
		if err != nil {
			return
		}
		w.lastGot[syscall.Signal(number)] = time.Now()
	}
}

func (w *witness) close() {
	_ = w.cmd.Process.Kill() // It may have been killed already.
	_ = w.cmd.Wait()
	w.output.Close()
}
