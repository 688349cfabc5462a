package importer

import (
	"slices"

	"fleet/internal/policy"
	"fleet/internal/sharing"
)

// Profile is the rules that the same roles have in common.
type Profile struct {
	Name        string
	Allow, Deny []policy.Rule
}

// listed is a rule in the allow list or in the deny list.
type listed struct {
	rule policy.Rule
	deny bool
}

// movable returns the rules that mean the same in a profile, which puts them
// first: those with no "!" rule before them.
func (r *Role) movable() []listed {
	var rules []listed
	for i, list := range [][]policy.Rule{r.Allow, r.Deny} {
		end := slices.IndexFunc(list, policy.Rule.CarvesOut)
		if end < 0 {
			end = len(list)
		}
		for _, rule := range list[:end] {
			if !slices.Contains(list[end:], rule) {
				rules = append(rules, listed{rule, i == 1})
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
		rules, users := len(g.Items), len(g.Holders)
		if users < 2 || users < len(roles) && rules*users <= rules+users+2 {
			continue
		}
		p := profileOf(taken.claim("shared"), g.Items)
		for _, r := range g.Holders {
			r.Use = append(r.Use, p.Name)
			r.Allow, r.Deny = without(r.Allow, p.Allow), without(r.Deny, p.Deny)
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

func without(list, moved []policy.Rule) []policy.Rule {
	return slices.DeleteFunc(list, func(r policy.Rule) bool { return slices.Contains(moved, r) })
}
