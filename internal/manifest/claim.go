package manifest

import (
	"cmp"
	"maps"
	"strings"

	"fleet/internal/diag"
	"fleet/internal/policy"
)

// Claim is something that only one file may define.
type Claim struct{ Kind, Name string }

// ClaimsOf returns the claims of a file with such a role and such profiles.
func ClaimsOf(role, dir string, profiles []string) []Claim {
	claims := []Claim{{"role", strings.ToLower(role)}, {"folder", dir}}
	for _, name := range profiles {
		claims = append(claims, Claim{"profile", name})
	}
	return claims
}

func claimsIn(roles []*policy.Role, p profiles) map[Claim]diag.Pos {
	claims := map[Claim]diag.Pos{}
	for _, role := range roles {
		for _, claim := range ClaimsOf(role.Name, role.Dir, nil) {
			claims[claim] = role.Pos
		}
	}
	for _, name := range p.own {
		claims[Claim{"profile", name}] = p.layers[name].pos
	}
	return claims
}

// settleClaims gives what two files define to the top file, else to the file that it was
// last synced from, else to the first. The other file has the mistake.
func (m *Manifest) settleClaims(top *resolver, teams []*team) {
	if len(teams) == 0 {
		return
	}
	winners := claimsIn(m.Roles, top.profiles)
	for _, t := range teams {
		t.claims = claimsIn(t.roles, t.profiles)
	}
	if !disputed(winners, teams) {
		return
	}
	var owners map[Claim]string
	if m.Owners != nil {
		owners = m.Owners(m.Options)
	}
	unread := map[string]string{}
	for _, t := range teams {
		short := m.Short(t.Name)
		if t.problems != nil {
			unread[short] = t.Name
		}
		for claim, pos := range t.claims {
			if _, taken := winners[claim]; !taken && owners[claim] == short {
				winners[claim] = pos
			}
		}
	}
	for _, t := range teams {
		t.claim(winners, func(claim Claim) string { return unread[owners[claim]] })
	}
}

// disputed reports whether two files make one claim, or a file with a mistake might.
func disputed(top map[Claim]diag.Pos, teams []*team) bool {
	all, count := maps.Clone(top), len(top)
	for _, t := range teams {
		if t.problems != nil {
			return true
		}
		maps.Copy(all, t.claims)
		count += len(t.claims)
	}
	return len(all) < count
}

// claim reports each of the team's claims that another file has. A team with no mistake wins them all.
// unreadOwner names the file with a mistake that a claim was last synced from, if there is one.
func (t *team) claim(winners map[Claim]diag.Pos, unreadOwner func(Claim) string) {
	for claim, pos := range t.claims {
		winner, taken := winners[claim]
		if !taken {
			winner = diag.Pos{File: cmp.Or(unreadOwner(claim), t.Name)}
		}
		if winner.File != t.Name {
			t.problems.Add(pos, "the %s %s belongs to %s", claim.Kind, claim.Name, winner).Hintf("choose another, since no file can redefine another file's")
		}
	}
	if t.problems == nil {
		maps.Copy(winners, t.claims)
	}
}
