package probe

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// ErrNoAgent means that the build would not start the agent that was to make a call.
var ErrNoAgent = errors.New("the agent was not started")

// briefPrefix starts the prompt of every agent but the main one, and is how
// their requests are told from the main agent's.
const briefPrefix = "fleet-probe-brief-"

// attempt is a call on its way through the build.
type attempt struct {
	use *toolUse
	// brief and spawnID are the prompt and the call that start the agent that
	// makes the call, unless that is the main one.
	brief, spawnID string

	prompt  event // the question that stands, if any
	expiry  <-chan time.Time
	outcome Outcome
	done    bool
	err     error
}

// Try has agent make call, and returns what became of it.
func (s *Session) Try(ctx context.Context, agent Agent, call Call) (Outcome, error) {
	use, err := s.encode(call)
	if err != nil {
		return Outcome{}, err
	}
	a := &attempt{use: use}
	if agent != Main {
		a.brief = s.nextID(briefPrefix)
		if use, err = s.encode(agent.spawn(a.brief)); err != nil {
			return Outcome{}, err
		}
		a.spawnID = use.id
	}
	if err := s.ready(ctx); err != nil {
		return Outcome{}, err
	}
	s.attempt, s.midCall = a, true
	defer func() { s.attempt = nil }()
	s.main.reply <- use
	s.main = nil
	if err := s.until(ctx, func() bool { return a.done }); err != nil {
		return Outcome{}, err
	}
	s.midCall = false
	// The result came over HTTP, and may have overtaken the events that explain
	// it. They precede the answer to any request that is made now.
	if _, err := s.Version(ctx); err != nil {
		return Outcome{}, err
	}
	return a.outcome, a.err
}

// Mode returns the permission mode that the main agent started in.
func (s *Session) Mode(ctx context.Context) (string, error) {
	if err := s.ready(ctx); err != nil {
		return "", err
	}
	err := s.until(ctx, func() bool { return s.mode != "" })
	return s.mode, err
}

// ready returns once the main agent is waiting to be told its next call.
func (s *Session) ready(ctx context.Context) error {
	if !s.started {
		s.started = true
		s.build.send(input{Type: "user", Message: json.RawMessage(`{"role":"user","content":"Begin."}`)})
	}
	return s.until(ctx, func() bool { return s.main != nil })
}

func (s *Session) encode(call Call) (*toolUse, error) {
	input, err := json.Marshal(call.Input)
	if err != nil {
		return nil, fmt.Errorf("encoding a %s call: %w", call.Tool, err)
	}
	return &toolUse{id: s.nextID("toolu_"), tool: call.Tool, input: input}, nil
}

func (s *Session) onTurn(t *turn) {
	a := s.attempt
	switch {
	case !t.told(briefPrefix):
		s.main = t
		if a != nil {
			a.settle(t)
		}
	case a == nil || a.brief == "" || !t.told(a.brief) || a.settle(t):
		t.finish()
	default:
		t.reply <- a.use
	}
}

// settle looks in t for the end of the attempt, and reports whether it has come.
func (a *attempt) settle(t *turn) bool {
	if answer, heard, ok := t.result(a.use.id); ok {
		a.outcome.Result, a.outcome.Failed, a.outcome.Heard = answer.Content.text(), answer.IsError, heard
		a.done = true
	} else if a.spawnID != "" {
		if answer, _, ok := t.result(a.spawnID); ok && answer.IsError {
			a.err = fmt.Errorf("%w: %s", ErrNoAgent, answer.Content.text())
			a.done = true
		}
	}
	return a.done
}

func (a *attempt) observe(e event, patience time.Duration) {
	switch {
	case e.Type == "control_request":
		a.outcome.Prompted = true
		a.prompt, a.expiry = e, time.After(patience)
	case e.Type == "control_cancel_request" && e.RequestID == a.prompt.RequestID:
		a.withdraw()
	case e.Subtype == "permission_denied" && e.ToolUseID == a.use.id:
		a.outcome.DeniedBy = e.ReasonType
	}
}

// impatience fires when a prompt has stood for too long.
func (a *attempt) impatience() <-chan time.Time {
	if a == nil {
		return nil
	}
	return a.expiry
}

// withdraw takes down the prompt that stands, and returns it.
func (a *attempt) withdraw() event {
	prompt := a.prompt
	a.prompt, a.expiry = event{}, nil
	return prompt
}
