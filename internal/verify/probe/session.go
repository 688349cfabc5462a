package probe

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"fleet/internal/verify/probe/scripted"
)

// The ways in which a build can fail to take part. Each reads as the end of a
// sentence that starts with the build's name.
var (
	ErrExited   = errors.New("exited before it answered")
	ErrTimeout  = errors.New("did not answer")
	ErrProtocol = scripted.ErrProtocol
)

// hookGrace is time enough for fleet's hook to finish. A build starts hooks outside
// its process group, and one that outlived the scratch folder would make it anew.
const hookGrace = 600 * time.Millisecond

// Session is one running build. It is for use by one goroutine, and after an
// error other than [ErrNoAgent] it is only good for closing.
type Session struct {
	launch  Config
	scratch string
	model   *scripted.Server
	build   *process
	close   func() error

	serial   int      // makes ids unique
	response response // the latest answer to a control request
	mode     string
	tools    []string
	started  bool           // whether the conversation has begun
	main     *scripted.Turn // the main agent's request, while it awaits its next call
	attempt  *attempt       // the calls in flight
	midCall  bool           // whether a call was begun and never seen to its end

	shellIsNull bool // whether a canary command has ended in the null shell
}

// Start starts a build. The caller must close the session.
func Start(launch Config) (*Session, error) {
	launch.Timeout = cmp.Or(launch.Timeout, DefaultTimeout)
	s := &Session{launch: launch}
	s.close = sync.OnceValue(s.release)
	if err := s.start(); err != nil {
		return nil, errors.Join(s.named(err), s.Close())
	}
	return s, nil
}

func (s *Session) start() (err error) {
	if s.scratch, err = Scratch(); err != nil {
		return err
	}
	if s.model, err = scripted.Listen("probe-" + rand.Text()); err != nil {
		return err
	}
	if s.launch.Inert {
		if err := writeNullShell(s.scratch); err != nil {
			return err
		}
	}
	env := s.launch.Environment(s.model, s.scratch)
	args, err := s.launch.arguments(env, s.model, s.scratch)
	if err != nil {
		return err
	}
	if err := HandOver(s.scratch, s.launch.User); err != nil {
		return err
	}
	s.build, err = startProcess(args, s.launch.Dir, env, s.launch.User)
	return err
}

// Close ends the build with its process group, and removes its temporary files.
func (s *Session) Close() error { return s.close() }

// release stops the build before it removes the scratch folder, because a build
// that finds its null shell gone takes a real one.
func (s *Session) release() error {
	if s.build != nil {
		s.build.stop()
	}
	if s.midCall {
		time.Sleep(hookGrace)
	}
	if s.model != nil {
		_ = s.model.Close() // Its only client is gone.
	}
	return os.RemoveAll(s.scratch)
}

// until handles what the build sends, on either channel, until done holds.
func (s *Session) until(ctx context.Context, done func() bool) error {
	deadline := time.After(s.launch.Timeout + s.launch.PromptTimeout)
	for !done() {
		select {
		case e := <-s.build.events:
			if err := s.onEvent(e); err != nil {
				return s.named(err)
			}
		case t := <-s.model.Turns:
			s.onTurn(t)
		case <-s.attempt.promptTimeout():
			for _, prompt := range s.attempt.expirePrompts() {
				s.build.send(refuse(prompt))
			}
		case err := <-s.model.Faults:
			return s.named(err)
		case <-s.build.ended:
			return s.named(s.build.err)
		case <-deadline:
			return s.named(fmt.Errorf("%w within %s", ErrTimeout, s.launch.Timeout))
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

func (s *Session) onEvent(e event) error {
	switch {
	case e.Type == "control_response":
		s.response = e.Response
	case e.Type == "system" && e.Subtype == "init":
		s.mode = e.PermissionMode
		s.tools = e.Tools
	case e.Type == "result":
		// The script never ends the main conversation.
		return fmt.Errorf("ended the conversation early: %s %s", e.Subtype, e.Result)
	case s.attempt != nil:
		s.attempt.observe(e, s.launch.PromptTimeout)
	case e.Type == "control_request":
		s.build.send(refuse(e))
	}
	return nil
}

// named makes a sentence of err, with the build as its subject.
func (s *Session) named(err error) error {
	return fmt.Errorf("%s %w", s.launch.Command[0], err)
}

func (s *Session) nextID(prefix string) string {
	s.serial++
	return fmt.Sprintf("%s%06d", prefix, s.serial)
}
