package check

import (
	"fleet/internal/diag"
	"fleet/internal/rule"
)

// rules looks at what the manifest itself says of the role.
func (s *subject) rules() {
	for i, r := range s.role.Allow {
		s.allowRule(r, s.role.Origins.Allow[i].Pos)
	}
	for i, r := range s.role.Deny {
		if pos := s.role.Origins.Deny[i].Pos; !s.dead(listed{r, deny}, pos) {
			s.worktreeGap(r, pos)
		}
	}
}

func (s *subject) allowRule(r rule.Rule, pos diag.Pos) {
	switch {
	case s.dead(listed{r, allow}, pos), r.CarvesOut():
	case s.denies(r):
		s.add(cause(AllowDenied, pos, "allow %s grants nothing, because %s is denied and a deny always wins", r, s.denier(r)).
			hint("remove the allow, or narrow the deny; except drops an inherited one"))
	default:
		s.runsAnything(r, pos)
		s.editsFleet(r, pos)
	}
}

func (s *subject) denies(r rule.Rule) bool { return s.denySet.covers(r) }

func (s *subject) denier(r rule.Rule) rule.Rule {
	for _, d := range s.role.Deny {
		if d.CoversText(r) {
			return d
		}
	}
	return rule.Parse("")
}
