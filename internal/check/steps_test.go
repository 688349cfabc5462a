package check_test

import (
	"encoding/json"
	"errors"
	"slices"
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

// sharesATurn reports whether the step can be taken in one turn with its neighbours. One that starts an agent,
// waits for a person or changes the session needs a turn of its own.
func (s step) sharesATurn() bool {
	tools := []string{"Bash", "PowerShell", "Read", "Write", "Glob", "Grep", "WebFetch"}
	return s.agent == probe.Main && s.want != waits && slices.Contains(tools, s.call.Tool)
}

// takeSteps takes the steps in order. It puts as many as it can into one turn, since each turn takes time.
func takeSteps(f fixture, session *probe.Session, steps []step) {
	for len(steps) > 0 {
		count := 1
		for count < len(steps) && steps[0].sharesATurn() && steps[count].sharesATurn() {
			count++
		}
		takeTurn(f, session, steps[:count])
		steps = steps[count:]
	}
}

// takeTurn has one agent make the calls of the steps in one turn.
func takeTurn(f fixture, session *probe.Session, steps []step) {
	calls := make([]probe.ToolUse, len(steps))
	for i, s := range steps {
		input, err := json.Marshal(s.call.Input)
		if err != nil {
			f.Fatal(err)
		}
		calls[i] = probe.ToolUse{Tool: s.call.Tool, Input: json.RawMessage(f.expand(string(input)))}
	}
	outcomes, err := session.TryAll(f.Context(), steps[0].agent, calls...)
	if errors.Is(err, probe.ErrNoAgent) {
		steps[0].require(f, noAgent, err.Error())
		return
	}
	if err != nil {
		f.Fatalf("%s: %v", calls, err)
	}
	for i, outcome := range outcomes {
		steps[i].require(f, verdictOf(outcome), outcome.Result)
	}
}

func (s step) require(f fixture, got verdict, result string) {
	if got != s.want || !strings.Contains(result, s.says) {
		f.Errorf("%s %s by %q %s, want %q saying %q: %s",
			s.call.Tool, s.call.Input, s.agent, got, s.want, s.says, result)
	}
}

func verdictOf(outcome probe.Outcome) verdict {
	switch {
	case outcome.Waited:
		return waits
	case !outcome.Failed:
		return runs
	// A call that is never judged must not pass for a refusal.
	case strings.HasPrefix(outcome.Result, "Exit code"), strings.Contains(outcome.Result, "InputValidationError"),
		strings.Contains(outcome.Result, "Cancelled"):
		return fails
	}
	return refused
}
