package adopt

import (
	"fmt"
	"slices"

	"fleet/internal/policy"
)

// Profile is the rules that the same roles have in common.
type Profile struct {
	Name        string
	Allow, Deny []policy.Rule

	roles []*Role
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
	for _, p := range groupByRoles(roles) {
		// A profile costs two lines and a use in each role, and should pay for them.
		rules, users := len(p.Allow)+len(p.Deny), len(p.roles)
		if users < 2 || users < len(roles) && rules*users <= rules+users+2 {
			continue
		}
		p.Name = taken.claim("shared")
		for _, r := range p.roles {
			r.Use = append(r.Use, p.Name)
			r.Allow, r.Deny = without(r.Allow, p.Allow), without(r.Deny, p.Deny)
		}
		profiles = append(profiles, *p)
	}
	return profiles
}

func groupByRoles(roles []*Role) []*Profile {
	var order []listed
	holders := map[listed][]int{}
	for i, r := range roles {
		for _, l := range r.movable() {
			if holders[l] == nil {
				order = append(order, l)
			}
			holders[l] = append(holders[l], i)
		}
	}
	var groups []*Profile
	byHolders := map[string]*Profile{}
	for _, l := range order {
		key := fmt.Sprint(holders[l])
		p := byHolders[key]
		if p == nil {
			p = &Profile{}
			for _, i := range holders[l] {
				p.roles = append(p.roles, roles[i])
			}
			byHolders[key], groups = p, append(groups, p)
		}
		if l.deny {
			p.Deny = append(p.Deny, l.rule)
		} else {
			p.Allow = append(p.Allow, l.rule)
		}
	}
	slices.SortStableFunc(groups, func(a, b *Profile) int { return len(b.roles) - len(a.roles) })
	return groups
}

func without(list, moved []policy.Rule) []policy.Rule {
	return slices.DeleteFunc(list, func(r policy.Rule) bool { return slices.Contains(moved, r) })
}
