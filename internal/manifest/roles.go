package manifest

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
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
		const hint = "use up to %d letters, digits, dots, underscores and dashes, starting with a letter or a digit"
		r.problem(n, "%q will not do as %s", name, what).Hintf(hint, maxName)
	}
	return name
}

// roles reads and resolves the roles of one file.
func (res *resolver) roles(list *yaml.Node) []*policy.Role {
	nodes := res.list(list, "roles")
	// Every role gets the defaults, so this much is known before any memory is spent on the roles.
	if len(nodes)*res.defaults.size() > MaxResolved {
		res.reportTooManyRules()
		return nil
	}
	var roles []*policy.Role
	byName := map[string]*policy.Role{}
	byDir := map[string]*policy.Role{}
	for _, n := range nodes {
		if res.gaveUp() {
			break
		}
		if n.Kind != yaml.MappingNode {
			res.problem(n, "a role must be a map").Hintf("write - name: %s", cmp.Or(n.Value, "NAME"))
			continue
		}
		role := res.role(n)
		// A large fleet would otherwise hold the same long list once for each role.
		if last := len(roles) - 1; last >= 0 && slices.Equal(role.Deny, roles[last].Deny) {
			role.Deny = slices.Clip(roles[last].Deny)
		}
		folded := strings.ToLower(role.Name)
		res.refuseDuplicate(role, byName[folded], byDir[role.Dir])
		byName[folded] = role
		byDir[role.Dir] = role
		roles = append(roles, role)
	}
	res.refuseNested(roles, nil)
	return roles
}

func (res *resolver) role(n *yaml.Node) *policy.Role {
	fields := res.fields(n, "a role", roleKeys)
	if fields["name"] == nil {
		res.problem(n, "this role has no name").Hintf("add name: NAME")
	}
	role := &policy.Role{
		Name: res.name(fields["name"], "a role's name"),
		Pos:  res.PosOf(cmp.Or(fields["name"], n)),
	}
	role.Dir = cmp.Or(res.path(fields["dir"], "dir"), res.defaultDir(role.Name))
	res.resolve(role, res.layer(role.Pos, fields, "role"))
	return role
}

// defaultDir returns the folder of a role that names none.
func (src Source) defaultDir(role string) string { return filepath.Join(src.Dir, "roles", role) }

// refuseDuplicate reports an earlier role with the same name or the same folder. Either may be nil.
func (r *reader) refuseDuplicate(role, sameName, sameDir *policy.Role) {
	switch {
	case role.Name == "":
		// The missing name has been reported.
	case sameName != nil:
		r.problems.Add(role.Pos, "there is already a role named %s, on line %d", sameName.Name, sameName.Pos.Line).
			Hintf("rename one; names must differ by more than letter case")
	case sameDir != nil:
		const message = "role %s has the same folder as %s, on line %d"
		r.problems.Add(role.Pos, message, role.Name, sameDir.Name, sameDir.Pos.Line).
			Hintf("a folder has one settings file, so give each role a dir of its own")
	}
}
