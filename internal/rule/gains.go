package rule

import "slices"

// GrantsSomething is false for an allow that is provably idle.
func (r Rule) GrantsSomething() bool {
	tool := toolNamed(r.Tool())
	// A misplaced colon can still match a command that has one, or an IPv6 address.
	mayMatch := slices.Contains([]FlawKind{"", UnknownTool, ColonStar, DomainRule}, r.Flaw(Allow, Place{}).Kind)
	return mayMatch && !r.CarvesOut() && tool.Unlisted != Yes && tool.Name != "AskUserQuestion"
}

// GainsFrom reports whether one more allow may let through a call that the set refuses.
func (s *Set) GainsFrom(allow Rule) bool {
	_, allowed := s.Includes(Allow, allow)
	_, denied := s.Overrules(allow)
	return allow.GrantsSomething() && !allowed && !denied
}
