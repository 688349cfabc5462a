package fleet

import (
	"cmp"
	"context"
	"slices"

	"fleet/internal/claude"
	"fleet/internal/confine"
	"fleet/internal/diag"
	"fleet/internal/manifest"
	"fleet/internal/plan"
	"fleet/internal/policy"
	"fleet/internal/rule"
	"fleet/internal/rule/lint"
)

// CanResult lists the roles that can make some call that a rule matches. Programs rely on every field.
type CanResult struct {
	Roles []RoleMatch `json:"roles"`
	// Indirect holds the roles that could get there only by running code that they or a
	// stranger wrote, through another spelling of the command, or through an action that runs it.
	Indirect []RoleMatch `json:"indirect"`
	// Unknown holds the roles for which the model cannot tell.
	Unknown []string `json:"unknown"`
	// OutOfSync holds the roles of this host whose files may allow more than the manifest does.
	OutOfSync []string  `json:"out_of_sync,omitempty"`
	Warnings  diag.List `json:"-"`
}

// RoleMatch is a role that can make a call, with the allow that lets it and an example.
// Rule is "" if the call needs no allow.
type RoleMatch struct {
	Name    string    `json:"name"`
	Rule    rule.Rule `json:"rule"`
	Example rule.Call `json:"example,omitzero"`
	// Action names the action that the call is of or, in an indirect match, that runs the command.
	Action string `json:"action,omitempty"`
	// Sandbox means that the role's sandbox runs the command, with no allow.
	Sandbox bool `json:"sandbox,omitempty"`
	// Confined means that what the rule starts runs under confine. Hosts then holds those that it can reach.
	Confined bool     `json:"confined"`
	Hosts    []string `json:"hosts,omitzero"`
	// UnixSockets means that such code can also connect to programs outside the sandbox.
	UnixSockets bool `json:"unix_sockets,omitempty"`
}

// Can asks the model about the roles of every host that match globs. It goes by the manifest, and needs no build.
func Can(ctx context.Context, f *Fleet, globs []string, asked rule.Rule) (*CanResult, error) {
	if err := requireMatchable(asked); err != nil {
		return nil, err
	}
	if err := f.Manifest.RequireMatches(globs, manifest.Names(f.Manifest.Roles)); err != nil {
		return nil, err
	}
	query := rule.NewQuery(asked)
	result := &CanResult{Roles: []RoleMatch{}, Indirect: []RoleMatch{}, Unknown: []string{}}
	result.OutOfSync, result.Warnings = differFromManifest(ctx, f, globs)
	if words, wildcard := asked.Words(); len(words) > 0 && !wildcard {
		result.Warnings.Add(diag.Pos{}, "%s matches that command only with no more arguments", asked).
			Hintf("to take those in, ask for %s", rule.ForPrefix(words...))
	}
	var code lint.CodeFinder
	siteOf := plan.Sites(f.Manifest, f.Options)
	for _, role := range f.Manifest.Roles {
		if ctx.Err() != nil || !manifest.Matches(globs, role.Name) {
			continue
		}
		if !isAboutActions(asked) {
			asSynced := *role
			asSynced.Policy = confine.WithEditDenies(role, siteOf)
			result.addRole(&asSynced, asked, query, &code)
		} else if match, found := matchAction(role, asked); found {
			result.Roles = append(result.Roles, match)
		}
	}
	return result, context.Cause(ctx)
}

// addRole lists a role for what its own rules let it do, and once more if one of its actions runs the command.
func (result *CanResult) addRole(role *policy.Role, asked rule.Rule, query *rule.Query, code *lint.CodeFinder) {
	found, bySandbox := askRole(query, role)
	if found.Answer != rule.Yes && found.Indirect.IsZero() {
		found.Indirect, _ = code.Find(role.Allow, role.Deny)
	}
	switch {
	case found.Answer == rule.Yes && bySandbox:
		result.Roles = append(result.Roles, RoleMatch{Name: role.Name, Example: found.Example, Sandbox: true})
	case found.Answer == rule.Yes:
		match := matchBy(role, found.By)
		match.Example = found.Example
		result.Roles = append(result.Roles, match)
	case !found.Indirect.IsZero() && bySandbox:
		result.Indirect = append(result.Indirect, RoleMatch{Name: role.Name, Sandbox: true})
	case !found.Indirect.IsZero():
		result.Indirect = append(result.Indirect, matchBy(role, found.Indirect))
	case found.Answer == rule.Unknown:
		result.Unknown = append(result.Unknown, role.Name)
	}
	if match, found := matchActionCommand(role, asked); found {
		result.Indirect = append(result.Indirect, match)
	}
}

// matchBy returns the match of a role through one of its allows.
func matchBy(role *policy.Role, allow rule.Rule) RoleMatch {
	match := RoleMatch{Name: role.Name, Rule: allow, Confined: confine.Holds(role.Policy, allow)}
	if match.Confined {
		match.Hosts = confine.Hosts(role.Policy)
		match.UnixSockets = role.Confine.AllowsUnixSockets()
	}
	return match
}

// requireMatchable refuses a rule that can match no call, since "no role can" would then mislead.
func requireMatchable(asked rule.Rule) error {
	flaw := lint.FindFlaw(asked, rule.Deny, rule.Place{})
	flawed := flaw.Kind != "" && flaw.Kind != lint.UnknownTool
	if !flawed && !asked.CarvesOut() {
		return nil
	}
	example := "Bash(git push *)"
	if flaw.Fix.HasParenthesis() {
		example = flaw.Fix.String()
	}
	why := cmp.Or(flaw.Why, "matches nothing by itself")
	return diag.Errorf("%q %s", asked, why).Hintf("write a rule such as %s", example)
}

// askRole puts a query to a role's rules and, if they do not allow the call, to its sandbox too.
func askRole(query *rule.Query, role *policy.Role) (found rule.Ability, bySandbox bool) {
	place := func() rule.Place { return claude.PlaceOf(role) }
	found = query.Ask(role.Allow, role.Deny, role.Directories, place)
	if found.Answer == rule.Yes || !confine.AllowsCommands(role.Policy) {
		return found, false
	}
	// To the model, such a sandbox is an allow for every command.
	allows := append([]rule.Rule{rule.ForTool("Bash")}, role.Allow...)
	return query.Ask(allows, role.Deny, role.Directories, place), true
}

// differFromManifest names the roles of this host whose files may allow more than the manifest.
// It warns of those, and of the roles that are stopped.
func differFromManifest(ctx context.Context, f *Fleet, globs []string) (outOfSync []string, warnings diag.List) {
	p, err := currentPlan(ctx, f)
	if err != nil {
		return nil, diag.List{diag.Errorf("cannot tell whether the roles' files are as the manifest says: %w", err)}
	}
	selected := func(names []string) []string {
		return slices.DeleteFunc(names, func(name string) bool { return !manifest.Matches(globs, name) })
	}
	changed := p.Names(func(r *plan.Role) bool {
		wasDeleted := r.Action == plan.Create && r.Before != nil
		return r.Action == plan.Update || wasDeleted || r.Failed()
	})
	outOfSync = selected(append(changed, namesOf(p.Removed)...))
	if len(outOfSync) > 0 {
		const message = "this goes by the manifest, and the files of %s may allow more"
		warnings.Add(diag.Pos{}, message, diag.Names(outOfSync)).Hintf("read fleet diff")
	}
	stopped := selected(p.Names(func(r *plan.Role) bool { return r.Stopped }))
	return outOfSync, append(warnings, stopWarnings(stopped)...)
}
