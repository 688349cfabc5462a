package manifest

import (
	"maps"
	"slices"
	"strings"

	"fleet/internal/credential"
	"fleet/internal/diag"
	"fleet/internal/policy"
	"fleet/internal/policy/change"
	"fleet/internal/rule"
)

// giveActions gives a role the actions that its rules allow, the vars that those use, and the secrets to hide.
func (res *resolver) giveActions(role *policy.Role, vars map[string]string) {
	res.checkActionRules(role)
	role.Secrets = res.topSecrets
	role.Actions = role.AllowedActions(res.actions)
	for _, action := range role.Actions {
		for _, name := range action.Vars() {
			if _, isSet := vars[name]; !isSet {
				const message = "role %s may call the action %s, but lacks the var %q, which that uses"
				res.problems.Add(role.Pos, message, role.Name, action.Name, name).
					Hintf(`add vars: {%s: VALUE} to the role; "" will do if fleet run --var gives it`, name)
			}
		}
	}
	role.Vars = policy.VarsUsedBy(role.Actions, vars)
	role.VarNames = slices.Sorted(maps.Keys(vars))
	for _, name := range role.VarNames {
		if value, isUsed := role.Vars[name]; isUsed && credential.WrittenOut(name+"="+value) {
			const message = "the var %q of role %s looks like a credential, which every user of the host could read"
			res.problems.Add(role.Pos, message, name, role.Name).Hintf(literalCredentialHint)
		}
	}
}

// checkActionRules reports the rules that name an action which does not exist.
func (res *resolver) checkActionRules(role *policy.Role) {
	report := func(list *diag.List, entries []ruleEntry) {
		for _, entry := range entries {
			server, name, _ := entry.Value.MCP()
			namesOne := server == policy.ActionServer && name != "" && !strings.Contains(name, "*")
			if namesOne && policy.FindAction(res.actions, name) == nil {
				list.Add(entry.Origin.Pos, "%s names no action", entry.Value).Hintf("%s", res.actionHint(name))
			}
		}
	}
	report(&res.problems, role.Entries.Allow)
	for _, expected := range role.Expect {
		if expected.Allow {
			call := rule.ForTool(expected.Call.Tool)
			report(&res.problems, []ruleEntry{{Value: call, Origin: &policy.Origin{Pos: expected.Pos}}})
		}
	}
	// A deny may outlive its action, but one that is misspelt leaves the action open.
	report(&res.warnings, role.Entries.Deny)
}

func (res *resolver) actionHint(name string) string {
	define := "define it under actions in " + res.require.file
	if len(res.actions) == 0 {
		return define + ", or remove the rule"
	}
	return diag.Choices(name, policy.ActionNames(res.actions)) + ", or " + define
}

func varKeyName(name string) string { return "vars." + name }

// guardActionVars reports each var that steers an action of the role, and whose value its team chose without leave.
func (res *resolver) guardActionVars(role *policy.Role, s *stack, g *guard) {
	if g == nil {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(role.Vars)) {
		l := s.lastToSetVar(name)
		if g.opens(varKeyName(name)) || (l.pos.File == g.file && g.trusted[l]) {
			continue
		}
		closed := guardedValue{pos: l.posOf("vars"), key: varKeyName(name), why: "an action of the role uses it"}
		res.reportClosed(s, l, []guardedValue{closed})
	}
}

// lastToSetVar returns the layer that decides a var, or nil.
func (s *stack) lastToSetVar(name string) *layer {
	for _, l := range slices.Backward(s.layers) {
		if _, isSet := l.vars[name]; isSet {
			return l
		}
	}
	return nil
}

// narrowActions leaves a held role what it had of actions and secrets, less what today's top file takes away.
// The role must already have its narrowed rules and servers.
func (h heldRole) narrowActions(top *resolver) {
	last := h.RunPolicy()
	today := last
	today.Secrets = top.topSecrets
	today.Actions = slices.DeleteFunc(h.AllowedActions(top.actions), func(action policy.Action) bool {
		synced := policy.FindAction(last.Actions, action.Name)
		return synced == nil || slices.ContainsFunc(synced.Vars(), h.lostVar)
	})
	kept := change.RunWithoutGains(last, today)
	h.Actions = kept.Actions
	h.Secrets = kept.Secrets
	h.Vars = kept.Vars
	for i := range h.Servers {
		h.Servers[i].Value.Secrets = h.stillGiven(h.Servers[i].Value)
	}
}

// lostVar reports whether the role's team chose the last synced value of a var, and no longer may.
func (h heldRole) lostVar(name string) bool {
	_, fromTop := h.top.vars[name]
	isTeams := h.wrote(varKeyName(name), "") || !fromTop
	return isTeams && !h.require.opens(varKeyName(name))
}

// stillGiven returns those of a server's last synced secrets that the top file still gives it.
func (h heldRole) stillGiven(server policy.Server) map[string]string {
	var today map[string]string
	for _, entry := range h.top.servers {
		if entry.Value.Name == server.Name {
			today = entry.Value.Secrets
		}
	}
	kept := maps.Clone(server.Secrets)
	maps.DeleteFunc(kept, func(variable, _ string) bool { return today[variable] == "" })
	return kept
}
