package manifest

import (
	"cmp"
	"path/filepath"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"

	"fleet/internal/policy"
)

// validName also keeps a name safe as a folder's name.
var validName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]*$`)

const maxName = 128

// ValidName reports whether name will do for a role or a profile.
func ValidName(name string) bool { return len(name) <= maxName && validName.MatchString(name) }

func (r *reader) name(n *yaml.Node, what string) string {
	name := r.word(n, what)
	if name != "" && !ValidName(name) {
		r.problem(n, "%q will not do as %s", name, what).
			Hintf("use up to %d letters, digits, dots, underscores and dashes, starting with a letter or a digit", maxName)
	}
	return name
}

func (res *resolver) roles(list *yaml.Node) []*policy.Role {
	r := res.reader
	var roles []*policy.Role
	byName, byDir := map[string]*policy.Role{}, map[string]*policy.Role{}
	for _, n := range r.list(list, "roles") {
		if r.gaveUp() {
			break
		}
		if n.Kind != yaml.MappingNode {
			r.problem(n, "a role must be a map").Hintf("write - name: %s", cmp.Or(n.Value, "NAME"))
			continue
		}
		f := r.fields(n, "a role", roleKeys)
		if f["name"] == nil {
			r.problem(n, "this role has no name").Hintf("add name: NAME")
		}
		role := &policy.Role{Name: r.name(f["name"], "a role's name"), Pos: r.PosOf(cmp.Or(f["name"], n))}
		role.Dir = cmp.Or(r.path(f["dir"], "dir"), filepath.Join(r.Dir, "roles", role.Name))
		own := r.layer(role.Pos, f, "role")
		if res.inTeam {
			res.watch(role, own)
		}
		res.resolve(role, own)

		folded := strings.ToLower(role.Name)
		if other := byName[folded]; other != nil && role.Name != "" {
			r.problems.Add(role.Pos, "there is already a role named %s, on line %d", other.Name, other.Pos.Line).
				Hintf("rename one; names must differ by more than letter case")
		} else if other := byDir[role.Dir]; other != nil && role.Name != "" {
			r.problems.Add(role.Pos, "role %s has the same folder as %s, on line %d", role.Name, other.Name, other.Pos.Line).
				Hintf("a folder has one settings file, so give each role a dir of its own")
		}
		byName[folded], byDir[role.Dir] = role, role
		roles = append(roles, role)
	}
	return roles
}
