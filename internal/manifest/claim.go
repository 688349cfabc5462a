package manifest

import (
	"cmp"
	"maps"
	"strings"

	"fleet/internal/diag"
	"fleet/internal/policy"
)

// Claim is something that only one file may define. Its Kind is "role", "folder" or "profile".
type Claim struct{ Kind, Name string }

// ClaimsOf returns the claims of a file with such a role and such profiles.
func ClaimsOf(role, dir string, profiles []string) []Claim {
	claims := []Claim{{Kind: "role", Name: strings.ToLower(role)}, {Kind: "folder", Name: dir}}
	for _, name := range profiles {
		claims = append(claims, Claim{Kind: "profile", Name: name})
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
		claims[Claim{Kind: "profile", Name: name}] = p.layers[name].pos
	}
	return claims
}

func (p *Parsed) claimsOfTop() map[Claim]diag.Pos {
	return claimsIn(p.manifest.Roles, p.manifest.top.profiles)
}

// NeedsState reports whether the result depends on the last sync. It does if two files make
// one claim, or if an included file has a mistake.
func (p *Parsed) NeedsState() bool {
	if len(p.teams) == 0 {
		return false
	}
	all := p.claimsOfTop()
	count := len(all)
	for _, t := range p.teams {
		if t.problems != nil {
			return true
		}
		maps.Copy(all, t.claims)
		count += len(t.claims)
	}
	return len(all) < count
}

// settleClaims gives what two files define to the top file, else to the file that it was
// last synced from, else to the first. The other file has the mistake.
func (p *Parsed) settleClaims(owners map[Claim]string) {
	winners := p.claimsOfTop()
	brokenNames := map[string]string{}
	for _, t := range p.teams {
		short := p.manifest.Short(t.Name)
		if t.problems != nil {
			brokenNames[short] = t.Name
		}
		for claim, pos := range t.claims {
			if _, taken := winners[claim]; !taken && owners[claim] == short {
				winners[claim] = pos
			}
		}
	}
	for _, t := range p.teams {
		t.claim(winners, func(claim Claim) string { return brokenNames[owners[claim]] })
	}
}

// claim reports each of the team's claims that another file has. A team with no mistake wins them all.
// brokenOwner names the file with a mistake that a claim was last synced from, if there is one.
func (t *team) claim(winners map[Claim]diag.Pos, brokenOwner func(Claim) string) {
	for claim, pos := range t.claims {
		winner, taken := winners[claim]
		if !taken {
			winner = diag.Pos{File: cmp.Or(brokenOwner(claim), t.Name)}
		}
		if winner.File != t.Name {
			t.problems.Add(pos, "the %s %s belongs to %s", claim.Kind, claim.Name, winner).
				Hintf("choose another, since no file can redefine another file's")
		}
	}
	if t.problems == nil {
		maps.Copy(winners, t.claims)
	}
}
