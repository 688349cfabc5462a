package suggest

import (
	"fleet/internal/distinct"
	"fleet/internal/rule"
	"fleet/internal/rule/lint"
)

var riskyOption = Obstacle{"it may use an option that runs another program or publishes", byHand}

// safeguard is what it takes to make a wildcard safe.
type safeguard struct {
	denies []rule.Rule
	// set holds the denies alone.
	set *rule.Set
	// possible is false if the wildcard must not be offered, even with the denies.
	possible bool
}

// mayRefuse reports whether one of the denies may match a call.
func (g safeguard) mayRefuse(call rule.Call) bool {
	if len(g.denies) == 0 {
		return false
	}
	answer, _ := g.set.Matches(rule.Deny, call)
	return answer != rule.No
}

// safeguardOf returns what must come with a wildcard. It is safe for concurrent use.
func (s *Suggester) safeguardOf(wide rule.Rule, at rule.Place) safeguard {
	s.safeguardsMu.Lock()
	defer s.safeguardsMu.Unlock()
	found, known := s.safeguards[wide]
	if !known {
		found = s.makeSafeguard(wide, at)
		s.safeguards[wide] = found
	}
	return found
}

func (s *Suggester) makeSafeguard(wide rule.Rule, at rule.Place) safeguard {
	c := safeguard{possible: true}
	for _, option := range lint.RiskyOptions(s.role.Rules(at), wide) {
		// Claude Code 2.1.282 misses a deny if quotes split the option, as in --up"l"oad-pack. So denies are relied on
		// only for a build or a test, which runs code in any case and cannot do without a wildcard.
		if option.Deny.IsZero() || !option.InBuild {
			c.possible = false
		}
		if !option.Deny.IsZero() {
			c.denies = distinct.Append(c.denies, option.Deny)
		}
	}
	// A deny must not undo an allow that the role has.
	c.set = rule.NewSet(nil, c.denies, nil, at)
	for _, allow := range s.role.Allow {
		if _, undone := c.set.Overrules(allow); undone {
			c.possible = false
		}
	}
	return c
}

// deniesFor returns the denies that come with some of the chosen rules, each once.
func (s *Suggester) deniesFor(allows []rule.Rule) []rule.Rule {
	var denies []rule.Rule
	for _, allow := range allows {
		denies = distinct.Append(denies, s.safeguards[allow].denies...)
	}
	return denies
}
