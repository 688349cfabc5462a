package probe

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"fleet/internal/verify/probe/scripted"
)

// ErrNoAgent means that the build would not start the agent that was to make a call.
var ErrNoAgent = errors.New("the agent was not started")

// promptPrefix starts the prompt of every agent but the main one, and is how
// their requests are told from the main agent's.
const promptPrefix = "fleet-probe-prompt-"

// attempt is the calls of one turn on their way through the build.
type attempt struct {
	uses     []scripted.ToolUse
	outcomes []Outcome
	// agentPrompt and spawn are the prompt and the call that start the agent that
	// makes the calls, unless that is the main one.
	agentPrompt string
	spawn       scripted.ToolUse

	prompts []event // the questions to a person that are still open
	timeout <-chan time.Time
	done    bool
	err     error
}

// Try has agent make call, and returns what became of it.
func (s *Session) Try(ctx context.Context, agent Agent, call ToolUse) (Outcome, error) {
	outcomes, err := s.TryAll(ctx, agent, call)
	if err != nil {
		return Outcome{}, err
	}
	return outcomes[0], nil
}

// TryAll has agent make one or more calls in a single turn, which is much faster
// than a turn each. Every outcome's Heard then covers the whole turn.
func (s *Session) TryAll(ctx context.Context, agent Agent, calls ...ToolUse) ([]Outcome, error) {
	uses, err := s.encode(calls...)
	if err != nil {
		return nil, err
	}
	a := &attempt{uses: uses, outcomes: make([]Outcome, len(calls))}
	if agent != Main {
		a.agentPrompt = s.nextID(promptPrefix)
		if uses, err = s.encode(agent.Spawn(a.agentPrompt)); err != nil {
			return nil, err
		}
		a.spawn = uses[0]
	}
	if err := s.ready(ctx); err != nil {
		return nil, err
	}
	s.attempt = a
	s.midCall = true
	defer func() { s.attempt = nil }()
	s.main.Reply(uses...)
	s.main = nil
	if err := s.until(ctx, func() bool { return a.done }); err != nil {
		return nil, err
	}
	s.midCall = false
	// The results came over HTTP, and may have overtaken the events that explain
	// them. Those precede the answer to any request that is made now.
	if _, err := s.Version(ctx); err != nil {
		return nil, err
	}
	return a.outcomes, a.err
}

// Mode returns the permission mode that the main agent started in.
func (s *Session) Mode(ctx context.Context) (string, error) {
	if err := s.ready(ctx); err != nil {
		return "", err
	}
	err := s.until(ctx, func() bool { return s.mode != "" })
	return s.mode, err
}

// Tools returns the names of all the tools that the build has for the main agent, the deferred ones too.
func (s *Session) Tools(ctx context.Context) ([]string, error) {
	_, err := s.Mode(ctx) // One event holds both.
	return s.tools, err
}

// Offers reports whether the main agent may call tool. A build withholds a tool
// that is denied as a whole.
func (s *Session) Offers(ctx context.Context, tool string) (bool, error) {
	if err := s.ready(ctx); err != nil {
		return false, err
	}
	return s.main.Offers(tool), nil
}

// ready returns once the main agent is waiting to be told its next call.
func (s *Session) ready(ctx context.Context) error {
	if !s.started {
		if err := s.awaitServers(ctx); err != nil {
			return err
		}
		s.begin()
	}
	return s.until(ctx, func() bool { return s.main != nil })
}

// BeginEarly lets a build that has just been started get ready for its first call while the caller does other work.
// It does nothing for one with stub servers, which have to be connected first.
func (s *Session) BeginEarly() {
	if len(s.launch.Servers) == 0 {
		s.begin()
	}
}

func (s *Session) begin() {
	s.started = true
	s.build.send(input{Type: "user", Message: json.RawMessage(`{"role":"user","content":"Begin."}`)})
}

func (s *Session) encode(calls ...ToolUse) ([]scripted.ToolUse, error) {
	uses := make([]scripted.ToolUse, len(calls))
	for i, call := range calls {
		input, err := json.Marshal(call.Input)
		if err != nil {
			return nil, fmt.Errorf("encoding a %s call: %w", call.Tool, err)
		}
		uses[i] = scripted.ToolUse{ID: s.nextID("toolu_"), Tool: call.Tool, Input: input}
	}
	return uses, nil
}

// onTurn handles a request to the model. The main agent's is kept until there is a call for it.
// The agent of the current attempt is told to make its calls, and any other is told to stop.
func (s *Session) onTurn(t *scripted.Turn) {
	a := s.attempt
	switch {
	case !t.Told(promptPrefix):
		s.main = t
		if a != nil {
			a.collect(t)
		}
	case a == nil || a.agentPrompt == "" || !t.Told(a.agentPrompt) || a.collect(t):
		t.Reply()
	default:
		t.Reply(a.uses...)
	}
}

// collect looks in t for the end of the attempt, and reports whether it has come.
func (a *attempt) collect(t *scripted.Turn) bool {
	for i, result := range t.Results(a.uses...) {
		outcome := &a.outcomes[i]
		outcome.Result = result.Text
		outcome.Failed = result.IsError
		outcome.Heard = result.Heard
		a.done = true
	}
	if a.done || a.agentPrompt == "" {
		return a.done
	}
	if spawned := t.Results(a.spawn); spawned != nil && spawned[0].IsError {
		a.err = fmt.Errorf("%w: %s", ErrNoAgent, spawned[0].Text)
		a.done = true
	}
	return a.done
}

func (a *attempt) observe(e event, patience time.Duration) {
	switch {
	case e.Type == "control_request":
		a.promptedBy(e).Prompted = true
		a.prompts = append(a.prompts, e)
		a.timeout = time.After(patience)
	case e.Type == "control_cancel_request":
		a.prompts = slices.DeleteFunc(a.prompts, func(prompt event) bool { return prompt.RequestID == e.RequestID })
	case e.Subtype == "permission_denied":
		if i := a.index(e.ToolUseID); i >= 0 {
			a.outcomes[i].DeniedBy = e.ReasonType
		}
	}
}

func (a *attempt) index(toolUseID string) int {
	return slices.IndexFunc(a.uses, func(use scripted.ToolUse) bool { return use.ID == toolUseID })
}

// promptedBy returns the outcome of the call that prompt is about. A prompt that
// names none, such as an MCP server's question, counts against the first.
func (a *attempt) promptedBy(prompt event) *Outcome {
	return &a.outcomes[max(a.index(prompt.Request.ToolUseID), 0)]
}

// promptTimeout fires when the open prompts have stood for too long.
func (a *attempt) promptTimeout() <-chan time.Time {
	if a == nil {
		return nil
	}
	return a.timeout
}

// expirePrompts marks the calls that still wait for a person, and returns their prompts.
func (a *attempt) expirePrompts() []event {
	expired := a.prompts
	a.prompts = nil
	for _, prompt := range expired {
		a.promptedBy(prompt).Waited = true
	}
	return expired
}
