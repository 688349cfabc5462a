package manifest

import (
	"path"
	"slices"
	"strings"

	"fleet/internal/diag"
	"fleet/internal/policy"
)

// OnHost returns the roles that belong on host.
func (m *Manifest) OnHost(host string) []*policy.Role {
	return slices.DeleteFunc(slices.Clone(m.Roles), func(r *policy.Role) bool { return !r.RunsOn(host) })
}

// Select returns the roles on host that match any of globs, or all of them if
// there are no globs. A glob that matches none is an error.
func (m *Manifest) Select(host string, globs []string) ([]*policy.Role, error) {
	if err := m.RequireMatches(globs, Names(m.Roles)); err != nil {
		return nil, err
	}
	here := m.OnHost(host)
	var problems diag.List
	for _, glob := range globs {
		matches := func(r *policy.Role) bool { return Matches([]string{glob}, r.Name) }
		if !slices.ContainsFunc(here, matches) {
			role := m.Roles[slices.IndexFunc(m.Roles, matches)]
			problems.Add(role.Pos, "role %s is not for the host %q", role.Name, host).
				Hintf("it has hosts: %s; --host NAME acts as another host", strings.Join(role.Hosts, ", "))
		}
	}
	return slices.DeleteFunc(here, func(r *policy.Role) bool { return !Matches(globs, r.Name) }), problems.Err()
}

// RequireMatches fails for each glob that matches none of names.
func (src Source) RequireMatches(globs, names []string) error {
	var problems diag.List
	for _, glob := range globs {
		if !slices.ContainsFunc(names, func(name string) bool { return Matches([]string{glob}, name) }) {
			problems.Add(diag.Pos{File: src.Name}, "no role matches %q", glob).Hintf("%s", diag.Choices(glob, names))
		}
	}
	return problems.Err()
}

// Matches reports whether name matches any of globs, or there are none.
func Matches(globs []string, name string) bool {
	return len(globs) == 0 || slices.ContainsFunc(globs, func(glob string) bool {
		ok, _ := path.Match(glob, name) // A malformed glob matches nothing, and is reported as that.
		return ok
	})
}

// Names returns the names of roles.
func Names(roles []*policy.Role) []string {
	names := make([]string, len(roles))
	for i, r := range roles {
		names[i] = r.Name
	}
	return names
}
