package policy

import (
	"maps"
	"slices"
	"time"

	"fleet/internal/diag"
	"fleet/internal/rule"
)

// ActionServer is the name of the MCP server through which an agent calls actions.
const ActionServer = "fleet"

// ActionTool returns the name of the tool that calls an action, which is also the rule that allows it.
func ActionTool(name string) string { return "mcp__" + ActionServer + "__" + name }

// Action is something that fleet does for an agent outside the sandbox. Exactly one of Command and Push is set.
type Action struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// Pos is where the manifest names the action. It is unset for one that was read from the state.
	Pos diag.Pos `json:"-"`
	// MaxCalls is how many calls may run in one run. Zero sets no limit.
	MaxCalls int `json:"max_calls,omitempty"`
	// Timeout bounds one call. The manifest reader fills in the default.
	Timeout time.Duration `json:"timeout"`

	Command *CommandAction `json:"command,omitempty"`
	Push    *PushAction    `json:"push,omitempty"`
}

// CommandAction runs one fixed argument list, with no shell.
type CommandAction struct {
	// Args holds the program and its arguments. Each argument is a template of .Params and .Vars.
	Args []string `json:"args"`
	// Stdin is a template of the same data.
	Stdin string `json:"stdin,omitempty"`
	// Params are in the order of the manifest.
	Params []Param `json:"params,omitempty"`
	// Vars names the role's vars that the templates use, in order.
	Vars []string `json:"vars,omitempty"`
	// Env holds the fixed variables of the command.
	Env map[string]string `json:"env,omitempty"`
	// Secrets gives the name of a secret for each variable that holds one.
	Secrets map[string]string `json:"secrets,omitempty"`
}

// Param is a piece of text that the agent gives to a command action.
type Param struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// MaxLength counts characters. The manifest reader fills in the default.
	MaxLength int `json:"max_length"`
	// Pattern is a regular expression that the whole value must match.
	Pattern  string   `json:"pattern,omitempty"`
	OneOf    []string `json:"one_of,omitempty"`
	Optional bool     `json:"optional,omitempty"`
}

// PushAction publishes the launch folder's HEAD under a branch that the agent names.
type PushAction struct {
	URL string `json:"url"`
	// Base is the remote's branch with which the commits must share history.
	Base string `json:"base"`
	// Branches holds globs, of which the branch must match one.
	Branches []string `json:"branches"`
	// Protect holds globs of the paths that no new commit may touch.
	Protect []string `json:"protect,omitempty"`
	// Token names the secret that a push over HTTPS uses.
	Token string `json:"token,omitempty"`
}

// Vars names the role's vars that the action uses.
func (a Action) Vars() []string {
	if a.Command == nil {
		return nil
	}
	return a.Command.Vars
}

// SecretNames names the secrets that the action gets, in order.
func (a Action) SecretNames() []string {
	switch {
	case a.Command != nil:
		return slices.Compact(slices.Sorted(maps.Values(a.Command.Secrets)))
	case a.Push != nil && a.Push.Token != "":
		return []string{a.Push.Token}
	}
	return nil
}

// FindAction returns the action that has a name, or nil.
func FindAction(actions []Action, name string) *Action {
	for i := range actions {
		if actions[i].Name == name {
			return &actions[i]
		}
	}
	return nil
}

// ActionNames returns the name of each of actions.
func ActionNames(actions []Action) []string {
	var names []string
	for _, action := range actions {
		names = append(names, action.Name)
	}
	return names
}

// VarsUsedBy returns those of vars that some of actions uses, or nil if there are none.
func VarsUsedBy(actions []Action, vars map[string]string) map[string]string {
	used := map[string]string{}
	for _, action := range actions {
		for _, name := range action.Vars() {
			if value, isSet := vars[name]; isSet {
				used[name] = value
			}
		}
	}
	if len(used) == 0 {
		return nil
	}
	return used
}

// AllowedActions returns those of actions that the policy's rules are certain to allow.
func (p Policy) AllowedActions(actions []Action) []Action {
	if len(actions) == 0 {
		return nil
	}
	rules := p.Rules(rule.Place{})
	var allowed []Action
	for _, action := range actions {
		call := rule.Call{Tool: ActionTool(action.Name)}
		// Most roles allow no action, and then their many denies need not be read.
		isListed, _ := rules.Matches(rule.Allow, call)
		if isListed == rule.Yes && rules.Judge(call).Allowed == rule.Yes {
			allowed = append(allowed, action)
		}
	}
	return allowed
}
