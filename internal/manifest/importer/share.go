package importer

import (
	"slices"

	"fleet/internal/rule"
	"fleet/internal/sharing"
)

// Profile is the rules that the same roles have in common.
type Profile struct {
	Name        string
	Allow, Deny []rule.Rule
}

// listed is a rule in the allow list or in the deny list.
type listed struct {
	rule rule.Rule
	deny bool
}

// movable returns the rules that mean the same in a profile, which puts them
// first: those with no "!" rule before them.
func (r *Role) movable() []listed {
	var rules []listed
	for i, list := range [][]rule.Rule{r.Allow, r.Deny} {
		end := slices.IndexFunc(list, rule.Rule.CarvesOut)
		if end < 0 {
			end = len(list)
		}
		for _, r := range list[:end] {
			if !slices.Contains(list[end:], r) {
				rules = append(rules, listed{rule: r, deny: i == 1})
			}
		}
	}
	return rules
}

// share moves rules from roles into profiles, one for each set of roles.
func share(roles []*Role, taken names) []Profile {
	var profiles []Profile
	for _, g := range sharing.Groups(roles, (*Role).movable) {
		// A profile costs two lines and a use in each role, and should pay for them.
		rules := len(g.Items)
		users := len(g.Holders)
		savesLines := rules*users > rules+users+2
		if users < 2 || (users < len(roles) && !savesLines) {
			continue
		}
		p := profileOf(taken.claim("shared"), g.Items)
		for _, r := range g.Holders {
			r.Use = append(r.Use, p.Name)
			r.Allow = without(r.Allow, p.Allow)
			r.Deny = without(r.Deny, p.Deny)
		}
		profiles = append(profiles, p)
	}
	return profiles
}

func profileOf(name string, rules []listed) Profile {
	p := Profile{Name: name}
	for _, l := range rules {
		if l.deny {
			p.Deny = append(p.Deny, l.rule)
		} else {
			p.Allow = append(p.Allow, l.rule)
		}
	}
	return p
}

func without(list, moved []rule.Rule) []rule.Rule {
	return slices.DeleteFunc(list, func(r rule.Rule) bool { return slices.Contains(moved, r) })
}
