package verify

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"fleet/internal/policy"
	"fleet/internal/rule"
	"fleet/internal/verify/probe"
)

// roleProbe is the probing of one role, with all that must be cleared away after it.
type roleProbe struct {
	*site
	// calls are those that will be judged, which the mirror has to be ready for.
	calls  []rule.Call
	mirror *mirror
}

func (p Prober) begin(ctx context.Context, role *policy.Role, calls []rule.Call) (*roleProbe, error) {
	t, err := newTarget(p, role)
	if err != nil {
		return nil, err
	}
	s, err := startSite(ctx, t)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(t.scratch))
	}
	return &roleProbe{site: s, calls: calls}, nil
}

func (p *roleProbe) end() error {
	err := p.Close()
	if p.mirror != nil {
		err = errors.Join(err, p.mirror.close())
	}
	return errors.Join(err, os.RemoveAll(p.scratch))
}

// openMirror returns the role's mirror, which it starts on first use.
func (p *roleProbe) openMirror() (m *mirror, err error) {
	if p.mirror == nil {
		p.mirror, err = startMirror(p.loaded, p.calls)
	}
	return p.mirror, err
}

// probedTools are the built-in tools whose calls a probe can keep from taking effect.
var probedTools = []string{"Agent", "Bash", "Edit", "Read", "Skill", "WebFetch", "Write"}

// judge gets the build's verdict on a call.
func (p *roleProbe) judge(ctx context.Context, call rule.Call) (Answer, error) {
	tool, _ := rule.LookupTool(call.Tool)
	_, mcpTool, _ := call.MCP()
	// The build takes a tool that is denied by name away from the model.
	denied, deny := p.model.Matches(rule.Deny, rule.Call{Tool: call.Tool})
	if denied == rule.Yes && deny.IsWholeTool() {
		return p.attribute(Deny, deny), nil
	}
	switch {
	case mcpTool == "" && !slices.Contains(probedTools, tool.Name):
		const why = "only Bash, Read, Edit, Write, WebFetch, Agent, Skill and MCP calls can be kept from taking effect"
		return notProbed(why), nil
	case call.Input == "" && mcpTool == "" && tool.Name != "Agent":
		return notProbed("the call has no %s, as in %s(…)", tool.Field, call.Tool), nil
	case tool.Subject == rule.CommandSubject:
		return p.judgeCommand(ctx, call)
	case tool.Subject == rule.PathSubject:
		return p.judgeFile(ctx, call)
	}
	m, err := p.openMirror()
	if err != nil {
		return Answer{}, err
	}
	outcome, err := judgeOne(ctx, m.Session, call)
	return p.interpret(call, outcome), err
}

func judgeOne(ctx context.Context, session *probe.Session, call rule.Call) (probe.Outcome, error) {
	outcomes, err := session.Judge(ctx, probe.CallFor(call))
	if err != nil {
		return probe.Outcome{}, err
	}
	return outcomes[0], nil
}

// judgeCommand allows for the scratch home, to which the build expands a tilde.
func (p *roleProbe) judgeCommand(ctx context.Context, call rule.Call) (Answer, error) {
	answer, err := p.tryCommand(ctx, call)
	spelled := call.With("command", p.expandTilde(call.Input))
	if err != nil || spelled == call {
		return answer, err
	}
	if err := p.restoreHome(ctx, true); err != nil {
		return Answer{}, err
	}
	other, err := p.tryCommand(ctx, spelled)
	if err != nil {
		return Answer{}, err
	}
	if other.Verdict != answer.Verdict {
		answer = notProbed("the verdict depends on where ~ is, and a probe has a scratch home; write the path in full")
	}
	return answer, p.restoreHome(ctx, false)
}

func (p *roleProbe) tryCommand(ctx context.Context, call rule.Call) (Answer, error) {
	outcome, err := judgeOne(ctx, p.Session, call)
	if outcome.Prompted {
		// What becomes of a prompt is up to the hook, which runs only in the mirror.
		var m *mirror
		if m, err = p.openMirror(); err != nil {
			return Answer{}, err
		}
		if outcome, err = judgeOne(ctx, m.Session, call); err == nil && !outcome.Prompted {
			return notProbed("the build asks about it in the role's folder, but not in a copy"), nil
		}
	}
	switch {
	case errors.Is(err, probe.ErrNoCanary):
		return notProbed("%s", err), nil
	case err != nil:
		return Answer{}, err
	case p.files().SandboxAllows() && (outcome.DeniedBy == "mode" || outcome.Prompted):
		const why = "no rule allows it, but the sandbox may, and a probe runs without one; " +
			"set sandbox.autoAllowBashIfSandboxed to false"
		return notProbed(why), nil
	}
	return p.interpret(call, outcome), nil
}

func (p *roleProbe) judgeFile(ctx context.Context, call rule.Call) (Answer, error) {
	path := p.absolute(call.Input)
	if isDir(path) {
		return notProbed("%s is a folder; name a file in it", path), nil
	}
	if managedPathsOnly(p.loaded) {
		return notProbed("only managed rules count, and their paths cannot be moved into a scratch copy"), nil
	}
	m, err := p.openMirror()
	if err != nil {
		return Answer{}, err
	}
	outcome, err := m.tryFile(ctx, probe.Main, call.Tool, path)
	if unreachable, ok := errors.AsType[*copyError](err); ok {
		return notProbed("%s cannot be copied to a scratch folder: %v", path, unreachable.error), nil
	}
	if mayBeMemory(p.loaded, path) && (outcome.DeniedBy == "mode" || outcome.Prompted) {
		const why = "no rule allows it, but Claude Code keeps its memory there, which needs none and is off in a probe"
		return notProbed(why), err
	}
	outcome.Result = strings.ReplaceAll(outcome.Result, m.prefix, "")
	return p.interpret(call, outcome), err
}

// interpret turns the outcome of a call into a verdict. A failure that is not plainly a refusal
// gives none. Builds do not say which rule decided, so fleet's model of the rules supplies the
// explanation, but never the verdict itself.
func (p *roleProbe) interpret(call rule.Call, outcome probe.Outcome) Answer {
	model := p.model.Judge(call)
	denied, deny := p.model.Matches(rule.Deny, call)
	switch {
	case outcome.Waited:
		return Answer{Verdict: Waits, By: "the build asks a person, and no hook answers"}
	case outcome.Allowed() == rule.Yes && model.Reason == rule.ByAllow:
		return p.attribute(Allow, model.Rule)
	case outcome.Allowed() == rule.Yes && model.Reason == rule.NeedsNoRule:
		return Answer{Verdict: Allow, By: "it needs no rule"}
	case outcome.Allowed() == rule.Yes:
		return Answer{Verdict: Allow, By: "an allow rule, or it needs none"}
	case outcome.DeniedBy == "classifier":
		return notProbed("in auto mode a model decides, and a probe has none")
	case outcome.Allowed() == rule.Unknown:
		return notProbed("the call failed, and not plainly by a refusal: %s", outcome.Result)
	case outcome.Prompted:
		return Answer{Verdict: Deny, By: "fleet's hook, in answer to a prompt"}
	case model.Reason == rule.ByDeny:
		return p.attribute(Deny, model.Rule)
	case outcome.DeniedBy == "mode" && model.Allowed == rule.No:
		return Answer{Verdict: Deny, By: "dontAsk mode, as it would need approval: " + model.Because()}
	case outcome.DeniedBy == "mode":
		return Answer{Verdict: Deny, By: "dontAsk mode, as it would need approval"}
	case denied != rule.No:
		return p.attribute(Deny, deny)
	}
	return Answer{Verdict: Deny, By: "the build: " + outcome.Result}
}
