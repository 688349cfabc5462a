package manifest

import (
	"path/filepath"

	"fleet/internal/policy"
)

// refuseNested reports each of roles whose folder lies inside that of a role with files or servers, or the other way
// round. Claude Code loads those from every folder above its own. The roles in earlier are not reported.
func (r *reader) refuseNested(roles, earlier []*policy.Role) {
	givers := giversByFolder(roles)
	earlierGivers := giversByFolder(earlier)
	for _, inner := range roles {
		for _, outer := range []*policy.Role{giverAbove(inner, givers), giverAbove(inner, earlierGivers)} {
			if outer != nil {
				r.reportNested(inner, inner, outer)
			}
		}
	}
	for _, inner := range earlier {
		if outer := giverAbove(inner, givers); outer != nil {
			r.reportNested(outer, inner, outer)
		}
	}
}

func (r *reader) reportNested(at, inner, outer *policy.Role) {
	const message = "the folder of role %s lies inside that of %s, whose files and servers it would load too"
	r.problems.Add(at.Pos, message, inner.Name, outer.Name).Hintf("give one of them a dir apart from the other's")
}

// giversByFolder returns the roles that have files or servers.
func giversByFolder(roles []*policy.Role) map[string]*policy.Role {
	givers := map[string]*policy.Role{}
	for _, role := range roles {
		if len(role.Files) > 0 || len(role.Servers) > 0 {
			givers[role.Dir] = role
		}
	}
	return givers
}

// giverAbove returns the nearest of givers whose folder holds that of role, or nil.
func giverAbove(role *policy.Role, givers map[string]*policy.Role) *policy.Role {
	for dir := role.Dir; len(givers) > 0 && dir != filepath.Dir(dir); {
		dir = filepath.Dir(dir)
		if giver := givers[dir]; giver != nil {
			return giver
		}
	}
	return nil
}
