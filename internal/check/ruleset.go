package check

import (
	"strings"

	"fleet/internal/rule"
)

// ruleSet is a list of rules, filed so that asking what it covers need not try
// them all: every role is asked about each rule of a user's settings and skills.
type ruleSet struct {
	byProgram map[string][]rule.Rule
	// others keeps the list's order, which matters to paths.
	others []rule.Rule
	// editTool is set by a bare Edit without a bare Write. It names that one tool,
	// while Edit(path) governs Write too, so it covers no path.
	editTool bool
}

func newRuleSet(rules []rule.Rule) ruleSet {
	set := ruleSet{byProgram: make(map[string][]rule.Rule, len(rules))}
	for _, r := range rules {
		switch program := programOf(r); {
		case program != "":
			set.byProgram[program] = append(set.byProgram[program], r)
		case r.String() == "Edit" && !rule.Covered(rules, rule.Parse("Write")):
			set.editTool = true
		default:
			set.others = append(set.others, r)
		}
	}
	return set
}

// covers reports whether the list provably matches every call that rule does.
func (set ruleSet) covers(r rule.Rule) bool {
	return r.String() == "Edit" && set.editTool ||
		rule.Covered(set.byProgram[programOf(r)], r) || rule.Covered(set.others, r)
}

// alreadyAllows reports whether allowing rule too would grant nothing new.
func (set ruleSet) alreadyAllows(r rule.Rule) bool {
	return r.String() == "Edit" && set.editTool ||
		rule.AllowImplied(set.byProgram[programOf(r)], r) || rule.AllowImplied(set.others, r)
}

// programOf returns the word that all of a rule's commands start with, or "".
func programOf(r rule.Rule) string {
	word, _, _ := strings.Cut(strings.TrimSuffix(r.Spec(), ":*"), " ")
	if !r.IsCommand() || strings.Contains(word, "*") {
		return ""
	}
	return word
}
