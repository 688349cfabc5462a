package check

import (
	"fleet/internal/diag"
	"fleet/internal/manifest"
	"fleet/internal/policy"
)

// IfAllowed returns the findings that role would gain if rule were added to its
// allow list, whether or not the role accepts them. They have no position.
func IfAllowed(role *policy.Role, rule policy.Rule, m *manifest.Manifest, options manifest.Options) []Finding {
	s := newChecker(m, options).subject(role)
	s.allowRule(rule, diag.Pos{})
	findings := make([]Finding, len(s.found))
	for i, c := range s.found {
		findings[i] = Finding{c, []string{role.Name}}
	}
	return findings
}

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
