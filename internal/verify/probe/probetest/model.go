package probetest

import (
	"crypto/rand"
	"sync"
	"testing"

	"fleet/internal/jsonedit"
	"fleet/internal/verify/probe"
	"fleet/internal/verify/probe/scripted"
)

// Model is a scripted model that makes a fixed list of calls, each in a turn of its own,
// and then ends the conversation. It serves programs that start a build themselves.
type Model struct {
	server *scripted.Server

	mu      sync.Mutex
	results []scripted.Result
	last    *scripted.Turn
	// subagents holds the requests that had [SubagentPrompt].
	subagents []*scripted.Turn
}

// SubagentPrompt is the prompt for a subagent that is to make no call.
const SubagentPrompt = "Do nothing, as a subagent."

// StartModel starts a model that ends with the test.
func StartModel(tb testing.TB, calls ...probe.ToolUse) *Model {
	tb.Helper()
	server, err := scripted.Listen("dummy")
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = server.Close() }) // Its clients are gone.
	var uses []scripted.ToolUse
	for _, call := range calls {
		input := jsonedit.Encode(call.Input)
		uses = append(uses, scripted.ToolUse{ID: "toolu_" + rand.Text(), Tool: call.Tool, Input: input})
	}
	m := &Model{server: server}
	go func() {
		for {
			select {
			case turn := <-server.Turns:
				m.answer(turn, uses)
			case <-tb.Context().Done():
				return
			}
		}
	}()
	return m
}

func (m *Model) answer(turn *scripted.Turn, uses []scripted.ToolUse) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if turn.Told(SubagentPrompt) {
		m.subagents = append(m.subagents, turn)
		turn.Reply()
		return
	}
	m.last = turn
	m.results = nil
	for _, use := range uses {
		results := turn.Results(use)
		if results == nil {
			turn.Reply(use)
			return
		}
		m.results = append(m.results, results...)
	}
	turn.Reply()
}

// Environment points a build at the model.
func (m *Model) Environment(home, scratch string) (env []string) {
	for name, value := range (probe.Config{Home: home}).Environment(m.server, scratch) {
		env = append(env, name+"="+value)
	}
	return env
}

// Conversation returns the results of the calls so far, and the latest request.
func (m *Model) Conversation() ([]scripted.Result, *scripted.Turn) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.results, m.last
}

// Subagents returns the requests of the subagents that were started with [SubagentPrompt].
func (m *Model) Subagents() []*scripted.Turn {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.subagents
}
