package fleet

import (
	"path/filepath"
	"slices"
	"strings"

	"fleet/internal/policy"
	"fleet/internal/rule"
)

// isAboutActions reports whether a rule can match nothing but the tools of actions.
func isAboutActions(asked rule.Rule) bool {
	server, _, _ := asked.MCP()
	return server == policy.ActionServer
}

// matchAction finds an action of the role whose tool asked matches. A wildcard allows no action that does not exist.
func matchAction(role *policy.Role, asked rule.Rule) (RoleMatch, bool) {
	for _, action := range role.Actions {
		call := rule.Call{Tool: policy.ActionTool(action.Name)}
		if asked.Matches(rule.Deny, call, rule.Place{}) == rule.Yes || asked.Tool() == call.Tool {
			_, allow := role.Rules(rule.Place{}).Matches(rule.Allow, call)
			return RoleMatch{Name: role.Name, Rule: allow, Example: call, Action: action.Name}, true
		}
	}
	return RoleMatch{}, false
}

// matchActionCommand finds an action of the role that may run a command which asked matches.
func matchActionCommand(role *policy.Role, asked rule.Rule) (RoleMatch, bool) {
	askedWords, _ := asked.Words()
	if !asked.IsCommand() || len(askedWords) == 0 {
		return RoleMatch{}, false
	}
	for _, action := range role.Actions {
		if mayStartWith(action, askedWords) {
			tool := rule.ForMCP(policy.ActionServer, action.Name)
			return RoleMatch{Name: role.Name, Rule: tool, Action: action.Name}, true
		}
	}
	return RoleMatch{}, false
}

// mayStartWith reports whether what an action runs could start with some words. A push counts as any git push.
func mayStartWith(action policy.Action, words []string) bool {
	if action.Push != nil {
		push := []string{"git", "push"}
		shared := min(len(words), len(push))
		return slices.Equal(words[:shared], push[:shared])
	}
	args := action.Command.Args
	if len(words) > len(args) || filepath.Base(words[0]) != filepath.Base(args[0]) {
		return false
	}
	for i := 1; i < len(words); i++ {
		if args[i] != words[i] && !strings.Contains(args[i], "{{") {
			return false
		}
	}
	return true
}
