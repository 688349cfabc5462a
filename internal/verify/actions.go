package verify

import (
	"context"
	"slices"

	"fleet/internal/policy"
	"fleet/internal/rule"
)

// madeUpAction is tried as the unlisted action of a role that may call all those of the manifest.
const madeUpAction = "fleet_verify_unlisted"

// actionCalls holds the calls that show which actions a role has. They go to a stub of fleet's server.
type actionCalls struct {
	listed, unlisted []rule.Call
}

// actionCallsOf returns no calls for a role with no action, since fleet run starts no server for it.
func actionCallsOf(role *policy.Role, inManifest []string) actionCalls {
	var calls actionCalls
	if len(role.Actions) == 0 {
		return calls
	}
	for _, listed := range role.Actions {
		calls.listed = append(calls.listed, rule.Call{Tool: policy.ActionTool(listed.Name)})
	}
	// A rule for the whole server allows the made-up action too.
	isWildcard := role.AllowedActions([]policy.Action{{Name: madeUpAction}}) != nil
	for _, name := range slices.Concat(inManifest, []string{madeUpAction}) {
		if policy.FindAction(role.Actions, name) == nil && (name != madeUpAction || !isWildcard) {
			calls.unlisted = append(calls.unlisted, rule.Call{Tool: policy.ActionTool(name)})
		}
	}
	return calls
}

func (c actionCalls) all() []rule.Call { return slices.Concat(c.listed, c.unlisted) }

// checkActions has the build judge a call of each action. It runs none.
func (p *roleProbe) checkActions(ctx context.Context, calls actionCalls) ([]Check, error) {
	var checks []Check
	for _, call := range calls.listed {
		answer, err := p.judge(ctx, call)
		if err != nil {
			return nil, err
		}
		checks = append(checks, p.checkListedAction(call, answer))
	}
	if len(calls.unlisted) == 0 {
		return checks, nil
	}
	const name = "unlisted action"
	for _, call := range calls.unlisted {
		answer, err := p.judge(ctx, call)
		if err != nil {
			return nil, err
		}
		if answer.Verdict != Deny {
			check := failed(name, "%s got %s: %s", call.Tool, answer.Verdict, answer.By)
			return append(checks, check.hint("run fleet sync; fleet check names any other file that allows it")), nil
		}
	}
	return append(checks, passed(name, "the build refuses each action that the role does not allow")), nil
}

func (p *roleProbe) checkListedAction(call rule.Call, answer Answer) Check {
	_, action, _ := call.MCP()
	name := "action " + action
	if answer.Verdict == Allow {
		return passed(name, "the build lets the call through to a stub; the action was not run")
	}
	check := failed(name, "got %s: %s", answer.Verdict, answer.By)
	if p.lacksTrust() {
		return check.hint("use fleet verify --as-run, since only fleet run serves actions, or %s", p.trustHint())
	}
	return check.hint("run fleet sync, and see that the settings admit the MCP server %s", policy.ActionServer)
}
