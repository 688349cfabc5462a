package plan

import (
	"slices"

	"fleet/internal/diag"
	"fleet/internal/policy"
)

// passOnStops stops each new role that may be a stopped role with another name and another folder, since fleet cannot
// tell the two apart. It returns a warning for each stop that it passes on.
func (s Sync) passOnStops(removed []RemovedRole) (warnings diag.List) {
	var stopped []RemovedRole
	for _, left := range removed {
		keepsName := func(role *policy.Role) bool { return role.Name == left.Role }
		if s.stopped[left.Role] && !slices.ContainsFunc(s.Manifest.Roles, keepsName) {
			stopped = append(stopped, left)
		}
	}
	for _, left := range stopped {
		heirs := s.heirsOf(left)
		if len(heirs) == 0 {
			continue
		}
		for _, name := range heirs {
			s.stopped[name] = true
		}
		const message = "role %s is stopped and has left the manifest, so new roles start stopped: %s"
		warnings.Add(diag.Pos{}, message, left.Role, diag.Names(heirs)).
			Hintf("after the sync, fleet resume lets a role run; fleet forget %s keeps its stop from later roles",
				left.Role)
	}
	return warnings
}

// heirsOf names the new roles that a role which has left may have become. One team's stop does not pass to another
// team, unless the first team's file has no role any more and so may have been renamed too.
func (s Sync) heirsOf(left RemovedRole) (names []string) {
	team := s.Record.Get(left.Dir).Origin.File
	isInTeam := func(role *policy.Role) bool { return s.Manifest.Short(role.Pos.File) == team }
	teamRemains := team != "" && slices.ContainsFunc(s.Manifest.Roles, isInTeam)
	for _, role := range s.Roles {
		_, isMoved := s.formerDirs[role.Name]
		if s.Record.Get(role.Dir) != nil || isMoved || s.stopped[role.Name] {
			continue
		}
		if !teamRemains || isInTeam(role) || role.Pos.File == s.Manifest.Name {
			names = append(names, role.Name)
		}
	}
	return names
}
