package manifest

import (
	"strings"

	"go.yaml.in/yaml/v4"

	"fleet/internal/policy"
	"fleet/internal/rule"
)

// MaxRules is the most rules that one list may hold.
const MaxRules = 10_000

// sourced is a value with the place where it was written.
type sourced[T any] struct {
	value  T
	origin *policy.Origin
}

func (r *reader) origin(n *yaml.Node, layer string) *policy.Origin {
	return &policy.Origin{Layer: layer, Pos: r.PosOf(n)}
}

// rules reads a list of rules. YAML reshapes some unquoted rules without a word,
// and a deny that lost its tail would match nothing, so each such shape is refused.
func (r *reader) rules(n *yaml.Node, what, layer string) []sourced[rule.Rule] {
	items := r.list(n, what)
	if len(items) > MaxRules {
		r.problem(n, "%s is over the limit of %d rules", what, MaxRules).Hintf("use wildcards to cover more with fewer")
		return nil
	}
	rules := make([]sourced[rule.Rule], 0, len(items))
	for i := 0; i < len(items); i++ {
		item := items[i]
		switch {
		case item.Kind == yaml.MappingNode:
			r.quoteThis(item, `YAML reads this rule as a map, because of the ": "`, rejoin(item))
		case item.Kind == yaml.ScalarNode && item.Style == 0 && unclosed(item.Value) && n.Style&yaml.FlowStyle != 0 && i+1 < len(items):
			whole := item.Value
			for ; unclosed(whole) && i+1 < len(items); i++ {
				whole += ", " + rejoin(items[i+1])
			}
			r.quoteThis(item, "YAML splits this rule at its comma", whole)
		case item.Style == 0 && unclosed(item.Value) && strings.Contains(item.LineComment, ")"):
			r.quoteThis(item, `YAML cuts this rule at the "#", which starts a comment`, item.Value+" "+item.LineComment)
		default:
			if written, ok := r.rule(item); ok {
				rules = append(rules, sourced[rule.Rule]{written, r.origin(item, layer)})
			}
		}
	}
	return rules
}

func (r *reader) rule(n *yaml.Node) (rule.Rule, bool) {
	text, ok := r.text(n, "a rule")
	written := rule.Parse(text)
	if ok && !written.WellFormed() {
		r.problem(n, "%q is not a rule", text).Hintf("%s", malformedHint(written))
		return rule.Parse(""), false
	}
	return written, ok
}

func malformedHint(written rule.Rule) string {
	text := written.String()
	switch tool := rule.Parse(strings.TrimSpace(written.Tool())); {
	case text == tool.String()+"()":
		return "write " + tool.String() + " alone for every use of the tool"
	case strings.HasSuffix(text, "\n"):
		return "it ends in a line break; write |- in place of |"
	case tool.WellFormed() && unclosed(text):
		return "close the parenthesis, and quote this rule if it holds a comma or a #"
	case !strings.Contains(text, "(") && strings.Contains(text, " "):
		return "a command is written Bash(" + text + ")"
	}
	return "a rule is Tool or Tool(specifier), with nothing around it, as in Bash(git status)"
}

func (r *reader) quoteThis(n *yaml.Node, problem, written string) {
	r.problem(n, "%s", problem).Hintf("quote this rule: '%s'", strings.ReplaceAll(written, "'", "''"))
}

func unclosed(text string) bool {
	return strings.Count(text, "(")-strings.Count(text, `\(`) > strings.Count(text, ")")-strings.Count(text, `\)`)
}

// rejoin gives back the text that YAML took for a map of one key.
func rejoin(n *yaml.Node) string {
	if n.Kind == yaml.MappingNode && len(n.Content) > 0 {
		return n.Content[0].Value + ": " + n.Content[1].Value
	}
	return n.Value
}
