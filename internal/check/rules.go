package check

import (
	"fleet/internal/diag"
	"fleet/internal/policy"
)

// rules looks at what the manifest itself says of the role.
func (s *subject) rules() {
	for i, rule := range s.role.Allow {
		s.allowRule(rule, s.role.Origins.Allow[i].Pos)
	}
	for i, rule := range s.role.Deny {
		if pos := s.role.Origins.Deny[i].Pos; !s.dead(listed{rule, deny}, pos) {
			s.worktreeGap(rule, pos)
		}
	}
}

func (s *subject) allowRule(rule policy.Rule, pos diag.Pos) {
	switch {
	case s.dead(listed{rule, allow}, pos), rule.CarvesOut():
	case s.denies(rule):
		s.add(cause(AllowDenied, pos, "allow %s grants nothing, because %s is denied and a deny always wins", rule, s.denier(rule)).
			hint("remove the allow, or narrow the deny; except drops an inherited one"))
	default:
		s.runsAnything(rule, pos)
		s.editsFleet(rule, pos)
	}
}

func (s *subject) denies(rule policy.Rule) bool { return s.denySet.covers(rule) }

func (s *subject) denier(rule policy.Rule) policy.Rule {
	for _, d := range s.role.Deny {
		if d.Covers(rule) {
			return d
		}
	}
	return ""
}
