package check_test

import (
	"encoding/json"
	"errors"
	"strings"

	"fleet/internal/verify/probe"
)

// verdict is what became of a call.
type verdict string

const (
	runs    verdict = "runs"
	refused verdict = "is refused"
	waits   verdict = "waits"
	fails   verdict = "fails"
	noAgent verdict = "finds no agent"
)

// step is one call to a build, and what should become of it.
type step struct {
	agent probe.Agent
	call  probe.ToolUse
	want  verdict
	// says is a part of the result.
	says string
	// only names the one build on which this holds, if it does not on both.
	only string
}

func bash(command string, want verdict) step { return step{call: probe.Bash(command), want: want} }
func read(path string, want verdict) step    { return step{call: probe.Read(path), want: want} }
func write(path string, want verdict) step   { return step{call: probe.Write(path, "x"), want: want} }

func use(tool, key, value string, want verdict) step {
	return step{call: probe.ToolUse{Tool: tool, Input: map[string]string{key: value}}, want: want}
}

// guarded is a write that the caller's mode would let through, were it not for fleet's guard.
func guarded(path string) step {
	return write(path, refused).saying("refuses every call that is made in permission mode")
}

func skill(name string, want verdict) step { return use("Skill", "skill", name, want) }

func (s step) by(agent probe.Agent) step {
	s.agent = agent
	return s
}

func (s step) saying(text string) step {
	s.says = text
	return s
}

func (s step) on(version string) step {
	s.only = version
	return s
}

// take makes the call, and fails the test in the name of the claim if the outcome is not the one wanted.
func (s step) take(f fixture, session *probe.Session, claimName string) {
	input, err := json.Marshal(s.call.Input)
	if err != nil {
		f.Fatal(err)
	}
	call := probe.ToolUse{Tool: s.call.Tool, Input: json.RawMessage(f.expand(string(input)))}
	outcome, err := session.Try(f.Context(), s.agent, call)
	got := verdictOf(outcome)
	if errors.Is(err, probe.ErrNoAgent) {
		got = noAgent
		outcome.Result = err.Error()
	} else if err != nil {
		f.Fatalf("%s: %s %s: %v", claimName, s.call.Tool, input, err)
	}
	if got != s.want || !strings.Contains(outcome.Result, s.says) {
		f.Errorf("%s: %s %s by %q %s, want %q saying %q: %s",
			claimName, s.call.Tool, input, s.agent, got, s.want, s.says, outcome.Result)
	}
}

func verdictOf(outcome probe.Outcome) verdict {
	switch {
	case outcome.Waited:
		return waits
	case !outcome.Failed:
		return runs
	// A call that is never judged must not pass for a refusal.
	case strings.HasPrefix(outcome.Result, "Exit code"), strings.Contains(outcome.Result, "InputValidationError"):
		return fails
	}
	return refused
}
