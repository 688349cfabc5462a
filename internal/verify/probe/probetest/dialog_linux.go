package probetest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"syscall"
	"testing"

	"fleet/internal/claude"
	"fleet/internal/verify/probe"
	"fleet/internal/verify/probe/scripted"

	"golang.org/x/sys/unix"
)

// dialogFoot ends a dialog that waits for a key.
var dialogFoot = regexp.MustCompile(`(?i)(enter to confirm|space to select) · esc`)

// spacing is white space and escape sequences, since a build moves the cursor in
// place of writing spaces.
var spacing = regexp.MustCompile(`(?:\s|\x1b\[[0-?]*[ -/]*[@-~])+`)

// terminalKey is the dummy key of a start on a terminal. It is fixed because such
// a start asks about any key that the user's state has not approved.
const terminalKey = "fleet-probe-terminal"

// TryOnTerminal starts a build on a terminal with a first prompt, presses no key, and
// has the main agent make call. If a dialog blocks the start, it returns the words on
// the screen in place of an outcome. Of launch it uses Command, Dir, Home and Env.
func TryOnTerminal(tb testing.TB, launch probe.Config, call probe.ToolUse) (outcome probe.Outcome, dialog string) {
	tb.Helper()
	Onboard(tb, filepath.Join(cmp.Or(launch.Env[claude.ConfigDirVar], launch.Home), ".claude.json"), terminalKey)
	screen, terminal := openTerminal(tb)
	ctx, cancel := context.WithTimeout(tb.Context(), timeout)
	defer cancel()
	shown := make(chan string, 1)
	go func() { shown <- watch(screen, cancel) }()

	outcome, err := tryOnTerminal(ctx, launch, terminal, call)
	_ = screen.Close()
	words := <-shown
	if err == nil {
		return outcome, ""
	}
	if !errors.Is(err, context.Canceled) {
		tb.Fatalf("%v; the screen shows: %s", err, words)
	}
	return outcome, words
}

func tryOnTerminal(
	ctx context.Context, launch probe.Config, terminal *os.File, call probe.ToolUse,
) (probe.Outcome, error) {
	input, err := json.Marshal(call.Input)
	if err != nil {
		return probe.Outcome{}, err
	}
	scratch, err := probe.Scratch()
	if err != nil {
		return probe.Outcome{}, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	model, err := scripted.Listen(terminalKey)
	if err != nil {
		return probe.Outcome{}, err
	}
	defer func() { _ = model.Close() }()

	running, stop := context.WithCancel(ctx)
	defer stop()
	cmd := exec.CommandContext(running, launch.Command[0], slices.Concat(launch.Command[1:], []string{"Begin."})...)
	for name, value := range launch.Environment(model, scratch) {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	cmd.Dir = launch.Dir
	cmd.Stdin = terminal
	cmd.Stdout = terminal
	cmd.Stderr = terminal
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	if err := cmd.Start(); err != nil {
		return probe.Outcome{}, err
	}
	ended := make(chan struct{})
	go func() {
		_ = cmd.Wait() // It is killed, unless it ends too soon.
		close(ended)
	}()
	defer func() {
		stop()
		<-ended
	}()

	use := scripted.ToolUse{ID: "toolu_terminal", Tool: call.Tool, Input: input}
	for {
		select {
		case turn := <-model.Turns:
			if results := turn.Results(use); results != nil {
				return probe.Outcome{Result: results[0].Text, Failed: results[0].IsError, Heard: results[0].Heard}, nil
			}
			turn.Reply(use)
		case err := <-model.Faults:
			return probe.Outcome{}, err
		case <-ended:
			exited := fmt.Errorf("the build %w (%s)", probe.ErrExited, cmd.ProcessState)
			return probe.Outcome{}, cmp.Or(context.Cause(ctx), exited)
		}
	}
}

// watch reads the screen until it is closed, and calls held if a dialog is drawn.
func watch(screen *os.File, held func()) (words string) {
	var drawn []byte
	for chunk := make([]byte, 1<<16); ; {
		n, err := screen.Read(chunk)
		if err != nil {
			return words
		}
		drawn = append(drawn, chunk[:n]...)
		if words = spacing.ReplaceAllString(string(drawn), " "); dialogFoot.MatchString(words) {
			held()
		}
	}
}

// Onboard answers, in the user's state at path, the questions of a first start with that API key.
func Onboard(tb testing.TB, path, key string) {
	tb.Helper()
	var state map[string]json.RawMessage
	data, err := os.ReadFile(path)
	if err := errors.Join(err, json.Unmarshal(data, &state)); err != nil {
		tb.Fatal(err)
	}
	state["hasCompletedOnboarding"] = json.RawMessage("true")
	state["customApiKeyResponses"] = json.RawMessage(`{"approved": ["` + key + `"]}`)
	if data, err = json.Marshal(state); err != nil {
		tb.Fatal(err)
	}
	Put(tb, path, string(data))
}

// openTerminal returns the two ends of a pseudo-terminal that ends with the test.
func openTerminal(tb testing.TB) (screen, terminal *os.File) {
	tb.Helper()
	// Only a read that does not block is ended by Close.
	fd, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	if err != nil {
		tb.Fatal(err)
	}
	screen = os.NewFile(uintptr(fd), "/dev/ptmx")
	tb.Cleanup(func() { _ = screen.Close() })
	number, err := unix.IoctlGetUint32(fd, unix.TIOCGPTN)
	unlocked := unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0)
	sized := unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: 100, Col: 200})
	if err := errors.Join(err, unlocked, sized); err != nil {
		tb.Fatal(err)
	}
	if terminal, err = os.OpenFile("/dev/pts/"+strconv.Itoa(int(number)), os.O_RDWR|unix.O_NOCTTY, 0); err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = terminal.Close() })
	return screen, terminal
}
