package check

import (
	"strings"

	"fleet/internal/policy"
)

// ruleSet is a list of rules, filed so that asking what it covers need not try
// them all: every role is asked about each rule of a user's settings and skills.
type ruleSet struct {
	byProgram map[string][]policy.Rule
	// others keeps the list's order, which matters to paths.
	others []policy.Rule
	// editTool is set by a bare Edit without a bare Write. It names that one tool,
	// while Edit(path) governs Write too, so it covers no path.
	editTool bool
}

func newRuleSet(rules []policy.Rule) ruleSet {
	set := ruleSet{byProgram: make(map[string][]policy.Rule, len(rules))}
	for _, rule := range rules {
		switch program := programOf(rule); {
		case program != "":
			set.byProgram[program] = append(set.byProgram[program], rule)
		case rule == "Edit" && !policy.Covered(rules, "Write"):
			set.editTool = true
		default:
			set.others = append(set.others, rule)
		}
	}
	return set
}

// covers reports whether the list provably matches every call that rule does.
func (set ruleSet) covers(rule policy.Rule) bool {
	return rule == "Edit" && set.editTool ||
		policy.Covered(set.byProgram[programOf(rule)], rule) || policy.Covered(set.others, rule)
}

// alreadyAllows reports whether allowing rule too would grant nothing new.
func (set ruleSet) alreadyAllows(rule policy.Rule) bool {
	return rule == "Edit" && set.editTool ||
		policy.AllowImplied(set.byProgram[programOf(rule)], rule) || policy.AllowImplied(set.others, rule)
}

// programOf returns the word that all of a rule's commands start with, or "".
func programOf(rule policy.Rule) string {
	word, _, _ := strings.Cut(strings.TrimSuffix(rule.Spec(), ":*"), " ")
	if !rule.IsCommand() || strings.Contains(word, "*") {
		return ""
	}
	return word
}
