package fleet

import (
	"maps"
	"slices"
	"strings"

	"fleet/internal/diag"
	"fleet/internal/policy"
)

// actionVars returns the variables of the last sync, with the caller's in their place.
func (r *Run) actionVars() (map[string]string, error) {
	given, err := parseVars(r.Role, r.options.Vars)
	if err != nil {
		return nil, err
	}
	vars := map[string]string{}
	maps.Copy(vars, r.extras.Run.Vars)
	maps.Copy(vars, given)
	return vars, nil
}

// parseVars reads the values of --var, each of which must name a variable of the role once.
func parseVars(role *policy.Role, assignments []string) (map[string]string, error) {
	vars := map[string]string{}
	for _, assignment := range assignments {
		name, value, found := strings.Cut(assignment, "=")
		if !found || name == "" {
			return nil, diag.Errorf("--var takes NAME=VALUE, not %q", assignment).Hintf("write it as in --var pr=12")
		}
		if !slices.Contains(role.VarNames, name) {
			return nil, unknownVar(role, name)
		}
		if _, isRepeated := vars[name]; isRepeated {
			return nil, diag.Errorf("--var sets %s twice", name).Hintf("leave one out")
		}
		vars[name] = value
	}
	return vars, nil
}

func unknownVar(role *policy.Role, name string) error {
	problem := diag.Errorf("role %s has no variable %q for --var to set", role.Name, name)
	if len(role.VarNames) == 0 {
		return problem.Hintf("add it under the role's vars")
	}
	return problem.Hintf("add it under the role's vars, which has %s", diag.Names(role.VarNames))
}
