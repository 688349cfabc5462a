package manifest

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"fleet/internal/policy"
	"fleet/internal/rule/lazyregexp"
)

const (
	// MaxActions is the most actions that a manifest may have.
	MaxActions = 200
	// maxActionName keeps the name of an action's tool within the 64 characters that the model's API takes.
	maxActionName = 52

	defaultCommandTimeout = time.Minute
	defaultPushTimeout    = 5 * time.Minute
	maxTimeout            = 24 * time.Hour
)

var (
	// commandOnlyKeys are the keys that an action can have only together with command.
	commandOnlyKeys = []string{"params", "stdin", "env", "secrets"}
	actionKeys      = slices.Concat([]string{"description", "command", "push", "max_calls", "timeout"}, commandOnlyKeys)

	// actionName leaves out what would make the rule mcp__fleet__NAME ambiguous.
	actionName = lazyregexp.New(`^[A-Za-z0-9][A-Za-z0-9-]*(_[A-Za-z0-9-]+)*$`)
)

// Actions returns every action in order of name, also those that no role may call. The caller must not change them.
func (m *Manifest) Actions() []policy.Action { return m.top.actions }

// ActionNames returns the name of each of [Manifest.Actions].
func (m *Manifest) ActionNames() []string { return policy.ActionNames(m.Actions()) }

// actions reads the key actions, once the secrets have been read.
func (r *reader) actions(n *yaml.Node) []policy.Action {
	pairs := r.pairs(n, "actions")
	if len(pairs) > MaxActions {
		r.problem(n, "actions is over the limit of %d entries", MaxActions).Hintf("give it fewer")
		return nil
	}
	var actions []policy.Action
	for _, p := range pairs {
		name := p.key.Value
		if !actionName().MatchString(name) || len(name) > maxActionName {
			r.problem(p.key, "%q will not do as an action's name", name).
				Hintf("use up to %d letters, digits and dashes, with single underscores between them", maxActionName)
		}
		action := r.action(name, p.value)
		action.Pos = r.PosOf(p.key)
		actions = append(actions, action)
	}
	slices.SortFunc(actions, func(a, b policy.Action) int { return strings.Compare(a.Name, b.Name) })
	return actions
}

func (r *reader) action(name string, n *yaml.Node) policy.Action {
	what := "the action " + name
	fields := r.fields(n, what, actionKeys)
	action := policy.Action{
		Name:        name,
		Description: strings.TrimSpace(r.word(fields["description"], "description")),
		MaxCalls:    r.count(fields["max_calls"], "max_calls", maxLimit),
	}
	hasCommand := fields["command"] != nil
	hasPush := fields["push"] != nil
	switch {
	case n.Kind != yaml.MappingNode && !isNull(n):
		// That has been reported.
	case hasCommand == hasPush:
		r.problem(n, "%s must have either command or push", what).
			Hintf("write command: [PROGRAM, ARGUMENT], or push with its url, base and branches")
	case hasCommand:
		action.Command = r.commandAction(fields, what)
		action.Timeout = r.timeout(fields["timeout"], defaultCommandTimeout)
	default:
		for _, key := range commandOnlyKeys {
			if fields[key] != nil {
				r.problem(fields[key], "%s is a push, so it takes no %s", what, key).
					Hintf("remove it; the one parameter of a push is branch, and its secret is push.token")
			}
		}
		action.Push = r.pushAction(fields["push"])
		action.Timeout = r.timeout(fields["timeout"], defaultPushTimeout)
	}
	return action
}

// count reads a whole number above zero. It returns zero for a key that is not set.
func (r *reader) count(n *yaml.Node, what string, most int) int {
	if n == nil {
		return 0
	}
	count, err := strconv.Atoi(n.Value)
	if err != nil || n.ShortTag() != "!!int" || count < 1 || count > most {
		r.problem(n, "%s must be a whole number from 1 to %d", what, most).
			Hintf("%s", numberHint(n, "write one, or remove the key"))
		return 0
	}
	return count
}

// numberHint returns the hint for a value that was refused as a number. That is usual, unless quotes made it a text.
func numberHint(n *yaml.Node, usual string) string {
	isQuoted := n.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0
	if _, err := strconv.ParseFloat(n.Value, 64); err == nil && isQuoted {
		return "take away the quotes, which make it a text"
	}
	return usual
}

func (r *reader) timeout(n *yaml.Node, otherwise time.Duration) time.Duration {
	if n == nil {
		return otherwise
	}
	timeout, err := time.ParseDuration(n.Value)
	if err != nil || timeout <= 0 || timeout > maxTimeout {
		r.problem(n, "timeout must be a duration above zero and at most 24h").
			Hintf("write it with its unit, such as 30s or 5m")
	}
	return timeout
}
