package manifest

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"fleet/internal/policy"
	"fleet/internal/rule"
	"fleet/internal/rule/lint"
)

const (
	// MaxRules is the most rules that one list may hold.
	MaxRules = 10_000
	// MaxWhy is the longest reason for a rule, in bytes.
	MaxWhy = 2_000
)

var ruleKeys = []string{"rule", "why"}

func (r *reader) origin(n *yaml.Node, layer string) *policy.Origin {
	return &policy.Origin{Layer: layer, Pos: r.PosOf(n)}
}

// rules reads a list of rules. YAML reshapes some unquoted rules without a word,
// and a deny that lost its tail would match nothing, so each such shape is refused.
func (r *reader) rules(n *yaml.Node, what, layer string) []ruleEntry {
	items := r.list(n, what)
	if len(items) > MaxRules {
		r.problem(n, "%s is over the limit of %d rules", what, MaxRules).Hintf(fewerRulesHint)
		return nil
	}
	rules := make([]ruleEntry, 0, len(items))
	for i := 0; i < len(items); i++ {
		item := items[i]
		switch {
		case item.Kind == yaml.MappingNode && !startsWithRule(item):
			if written, ok := r.ruleWithReason(item, layer); ok {
				rules = append(rules, written)
			}
		case item.Kind == yaml.MappingNode:
			r.quoteThis(item, `YAML reads this rule as a map, because of the ": "`, rejoin(item))
		case n.Style&yaml.FlowStyle != 0 && isCutShort(item) && i+1 < len(items):
			whole := item.Value
			for ; rule.Parse(whole).Unclosed() && i+1 < len(items); i++ {
				whole += ", " + rejoin(items[i+1])
			}
			r.quoteThis(item, "YAML splits this rule at its comma", whole)
		default:
			if written, ok := r.rule(item); ok {
				rules = append(rules, ruleEntry{Value: written, Origin: r.origin(item, layer)})
			}
		}
	}
	return rules
}

// startsWithRule reports whether the first key of a map is the start of a rule, which YAML has cut at a colon.
func startsWithRule(n *yaml.Node) bool {
	return len(n.Content) > 0 && rule.Parse(n.Content[0].Value).HasParenthesis()
}

// isCutShort reports whether n is an unquoted rule that lacks its closing parenthesis.
func isCutShort(n *yaml.Node) bool {
	return n.Kind == yaml.ScalarNode && n.Style == 0 && rule.Parse(n.Value).Unclosed()
}

// ruleWithReason reads a rule that is written as {rule, why}.
func (r *reader) ruleWithReason(n *yaml.Node, layer string) (ruleEntry, bool) {
	if n.Style&yaml.FlowStyle != 0 && r.splitAtComma(n) {
		return ruleEntry{}, false
	}
	before := len(r.problems)
	f := r.fields(n, "a rule", ruleKeys)
	if f["rule"] == nil {
		if len(r.problems) == before {
			r.problem(n, "this entry has no rule").Hintf("write it as {rule: RULE, why: REASON}")
		}
		return ruleEntry{}, false
	}
	origin := r.origin(f["rule"], layer)
	origin.Why = strings.TrimSpace(r.word(f["why"], "why"))
	if len(origin.Why) > MaxWhy {
		r.problem(f["why"], "this reason is over the limit of %d bytes", MaxWhy).Hintf(shortenHint)
	}
	r.refusePluginRoot(origin.Pos, "this reason, which can be part of the hook's command,", origin.Why)
	written, ok := r.rule(f["rule"])
	return ruleEntry{Value: written, Origin: origin}, ok
}

// splitAtComma reports text inside { } that YAML has cut at a comma. The rest of
// the text has then become a key with no value.
func (r *reader) splitAtComma(n *yaml.Node) bool {
	for i := 2; i < len(n.Content); i += 2 {
		before := n.Content[i-1]
		key := n.Content[i]
		value := n.Content[i+1]
		if isNull(value) && value.Value == "" && before.Style == 0 && !slices.Contains(ruleKeys, key.Value) {
			r.problem(before, "YAML splits this text at its comma").Hintf("put it in quotes")
			return true
		}
	}
	return false
}

func (r *reader) rule(n *yaml.Node) (rule.Rule, bool) {
	if isCutShort(n) && strings.Contains(n.LineComment, ")") {
		r.quoteThis(n, `YAML cuts this rule at the "#", which starts a comment`, n.Value+" "+n.LineComment)
		return rule.Rule{}, false
	}
	text, ok := r.text(n, "a rule")
	written := rule.Parse(text)
	if ok && !written.WellFormed() {
		r.problem(n, "%q is not a rule", text).Hintf("%s", lint.MalformedHint(written))
		return rule.Parse(""), false
	}
	return written, ok
}

func (r *reader) quoteThis(n *yaml.Node, problem, written string) {
	r.problem(n, "%s", problem).Hintf("quote this rule: '%s'", strings.ReplaceAll(written, "'", "''"))
}

// rejoin gives back the text that YAML took for a map of one key.
func rejoin(n *yaml.Node) string {
	if n.Kind == yaml.MappingNode && len(n.Content) > 0 {
		return n.Content[0].Value + ": " + n.Content[1].Value
	}
	return n.Value
}
