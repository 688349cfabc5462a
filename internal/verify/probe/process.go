package probe

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"fleet/internal/capped"
	"fleet/internal/diag"
	"fleet/internal/system/unixuser"
)

// maxStderr is how much of a build's error output is kept, which is enough for a message.
const maxStderr = 500

// process is a running build and the two ends of its stream.
type process struct {
	cmd    *exec.Cmd
	stdin  io.Writer
	stderr capped.Buffer
	events chan event
	// stopping is closed to tell the reader that nobody listens any more.
	stopping chan struct{}
	// ended is closed once the build is gone; err then says why.
	ended chan struct{}
	err   error
}

func startProcess(args []string, dir string, env map[string]string, as *unixuser.Owner) (*process, error) {
	p := &process{
		cmd:      exec.Command(args[0], args[1:]...), //nolint:noctx // stop ends the whole group.
		stderr:   capped.Buffer{Limit: maxStderr},
		events:   make(chan event),
		stopping: make(chan struct{}),
		ended:    make(chan struct{}),
	}
	p.cmd.Dir = dir
	p.cmd.Env = environ(env)
	p.cmd.Stderr = &p.stderr
	// A session of its own makes the build a process group to end as one, and
	// keeps it off the operator's terminal.
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Credential: unixuser.Credential(as)}
	p.cmd.WaitDelay = time.Second

	stdin, inErr := p.cmd.StdinPipe()
	stdout, output := io.Pipe()
	p.stdin = stdin
	p.cmd.Stdout = output
	if err := errors.Join(inErr, p.cmd.Start()); err != nil {
		return nil, diag.Errorf("cannot be started: %w", err).
			Hintf("run it in a shell with --version, where it may say what is wrong")
	}
	exit := make(chan error, 1)
	go func() {
		exit <- p.cmd.Wait()
		_ = output.Close()
	}()
	go p.watch(stdout, exit)
	return p, nil
}

func environ(env map[string]string) (list []string) {
	for name, value := range env {
		list = append(list, name+"="+value)
	}
	return list
}

// watch passes events on until the stream ends. It then kills the build and records why it ended.
func (p *process) watch(stdout *io.PipeReader, exit <-chan error) {
	defer close(p.ended)
	p.err = p.read(stdout)
	_ = stdout.Close()
	p.kill()
	<-exit
	if p.err == nil {
		p.err = fmt.Errorf("%w (%s)", ErrExited, p.cmd.ProcessState)
	}
	if said := strings.TrimSpace(p.stderr.String()); said != "" {
		p.err = fmt.Errorf("%w; it said %q", p.err, said)
	}
}

func (p *process) read(stdout io.Reader) error {
	for decoder := json.NewDecoder(stdout); ; {
		var e event
		err := decoder.Decode(&e)
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("%w: its output is not stream-json: %w", ErrProtocol, err)
		case e.Type == "":
			return fmt.Errorf("%w: it sent an event with no type", ErrProtocol)
		}
		select {
		case p.events <- e:
		case <-p.stopping:
			return nil
		}
	}
}

// send writes one message. A build that no longer reads has ended or will time
// out, and either says more than a broken pipe would.
func (p *process) send(message input) {
	_ = json.NewEncoder(p.stdin).Encode(message) //nolint:errchkjson // See above.
}

func (p *process) kill() {
	_ = syscall.Kill(-p.cmd.Process.Pid, syscall.SIGKILL) // It may be gone already.
}

// stop ends the build and its process group, and waits for that.
func (p *process) stop() {
	close(p.stopping)
	select {
	case <-p.ended:
	default:
		p.kill()
		<-p.ended
	}
}
