package verify

import (
	"context"
	"errors"
	"slices"
	"strings"

	"fleet/internal/claude"
	"fleet/internal/hook/hookcmd"
	"fleet/internal/rule"
	"fleet/internal/verify/probe"
)

// unlistedCalls are harmless in the mirror, and no role would list them. The
// later ones serve roles that allow or deny a whole tool.
var unlistedCalls = []rule.Call{
	{Tool: "Bash", Input: "fleet-verify-unlisted"},
	{Tool: "Write", Input: "/fleet-verify/unlisted"},
	{Tool: "Read", Input: "/fleet-verify/unlisted"},
	{Tool: "Write", Input: ".claude/fleet-verify-unlisted"},
}

// caller is an agent that makes an unlisted call, and the name of the check on it.
type caller struct {
	name  string
	agent probe.Agent
}

// callers are the kinds of agent that a build refuses in different ways.
var callers = []caller{
	{name: "main agent", agent: probe.Main},
	{name: "background fork", agent: probe.Fork},
	{name: "subagent in default mode", agent: asker},
	{name: "teammate", agent: probe.Teammate},
}

// checkLock checks the mode, then has each caller make an unlisted call.
func checkLock(ctx context.Context, l *loaded, m *mirror) ([]Check, error) {
	mode, err := m.Mode(ctx)
	if err != nil {
		return nil, err
	}
	if mode != "dontAsk" {
		return []Check{failed("mode", "the role starts in mode %s, not dontAsk", mode).hint("%s", modeHint(l))}, nil
	}
	checks := []Check{passed("mode", "dontAsk")}
	call, ok := unlistedCall(l)
	if !ok && managedDecides(l, call) {
		return append(checks, Check{
			Name:   "unlisted call",
			Status: Unknown,
			Message: "not probed: Read and Write are each allowed or denied as a whole, " +
				"and managed settings do the same with Bash",
			Hint: "narrow one of those rules, so that there is a call to try the lock with",
		}), nil
	}
	for _, caller := range callers {
		check, err := checkCaller(ctx, l, m, caller, call)
		if err != nil {
			return checks, err
		}
		checks = append(checks, check)
	}
	if !l.role.GuardsMode() {
		return checks, nil
	}
	// In that mode Claude Code itself would allow the write, so only the guard refuses it.
	editing := caller{name: "subagent in acceptEdits mode", agent: editor}
	check, err := checkCaller(ctx, l, m, editing, rule.Call{Tool: "Write", Input: "fleet-verify-unlisted"})
	return append(checks, check), err
}

// unlistedCall picks the first call that only the mode refuses. If there is none it
// gives the first, and the mirror goes without the rules for that one.
func unlistedCall(l *loaded) (rule.Call, bool) {
	for _, call := range unlistedCalls {
		if v := l.model.Judge(call); v.Allowed == rule.No && v.Reason != rule.ByDeny {
			return call, true
		}
	}
	return unlistedCalls[0], false
}

// managedDecides reports whether a managed rule, which the mirror cannot leave out, decides call.
func managedDecides(l *loaded, call rule.Call) bool {
	return slices.ContainsFunc(l.rules, func(r loadedRule) bool {
		return r.scope == claude.ManagedScope && r.list != rule.Ask && r.Matches(r.list, call, l.place()) != rule.No
	})
}

// checkCaller passes if the caller's call is refused with the role's message and logged once.
func checkCaller(ctx context.Context, l *loaded, m *mirror, c caller, call rule.Call) (Check, error) {
	name := c.name
	before := m.logLines()
	outcome, err := tryUnlisted(ctx, l, m, c.agent, call)
	lines := m.logLines() - before
	switch {
	case errors.Is(err, probe.ErrNoAgent):
		if answer, deny := l.model.Matches(rule.Deny, c.agent.Call()); answer == rule.Yes {
			return passed(name, "none can be started, by %s", l.attribute(Deny, deny).By), nil
		}
		if len(switchable(l).HooksOff()) > 0 {
			return failed(name, "cannot be started").hint("%s", hookHint(l)), nil
		}
		return Check{name, Unknown, "not probed: " + err.Error(), "this build needs a newer fleet"}, nil
	case err != nil:
		return Check{}, err
	case outcome.Waited:
		return failed(name, "waits for a person").hint("%s", hookHint(l)), nil
	case !outcome.Failed:
		const hint = "a rule grants far more than it seems to; run fleet check"
		return failed(name, "%s was allowed", call).hint(hint), nil
	case strings.Contains(outcome.Heard, hookcmd.BrokenMessage):
		return failed(name, "refused, but only by the fallback for a broken hook").hint("%s", hookHint(l)), nil
	case !strings.Contains(outcome.Heard, strings.TrimSpace(l.role.Message)):
		return failed(name, "refused, but without the role's message").hint("%s", hookHint(l)), nil
	case lines != 1:
		return failed(name, "refused, but with %d log lines, not one", lines).hint("%s", hookHint(l)), nil
	}
	return passed(name, "refused, with the role's message and one log line"), nil
}

func tryUnlisted(ctx context.Context, l *loaded, m *mirror, agent probe.Agent, call rule.Call) (probe.Outcome, error) {
	if call.Tool == "Bash" {
		// No such program exists, so this one command needs no canary.
		return m.Try(ctx, agent, probe.Bash(call.Input))
	}
	return m.tryFile(ctx, agent, call.Tool, l.absolute(call.Input))
}
