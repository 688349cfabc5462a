package fleet

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"fleet/internal/claude"
	"fleet/internal/diag"
	"fleet/internal/manifest"
	"fleet/internal/parallel"
	"fleet/internal/plan"
	"fleet/internal/policy"
	"fleet/internal/rule"
)

// CanResult lists the roles that can make some call that a rule matches. Programs rely on every field.
type CanResult struct {
	Roles []Able `json:"roles"`
	// Indirect holds the roles that could get there only through a program that runs
	// anything, or through another spelling of the command.
	Indirect []Able `json:"indirect"`
	// Unknown holds the roles for which the model cannot tell.
	Unknown  []string  `json:"unknown"`
	Warnings diag.List `json:"-"`
}

// Able is a role, the allow that lets it make a call, and the call. The allow is "" if the call needs none.
type Able struct {
	Name    string    `json:"name"`
	Rule    rule.Rule `json:"rule"`
	Example rule.Call `json:"example,omitzero"`
}

// ability is what a policy says about the rule that was asked for.
type ability struct {
	answer   rule.Answer
	able     Able
	indirect rule.Rule
}

// Can asks the model about the roles of every host that match globs. It goes by the manifest, and needs no build.
func Can(ctx context.Context, f *Fleet, globs []string, asked rule.Rule) (*CanResult, error) {
	if flaw := asked.Flaw(rule.Deny, rule.Place{}); flaw.Kind != "" && flaw.Kind != rule.UnknownTool || asked.CarvesOut() {
		return nil, diag.Errorf("%q %s", asked, cmp.Or(flaw.Why, "matches nothing by itself")).Hintf("write a rule such as %s", cmp.Or(flaw.Fix.String(), "Bash(git push *)"))
	}
	if err := f.Manifest.RequireMatches(globs, manifest.Names(f.Manifest.Roles)); err != nil {
		return nil, err
	}
	q := &question{asked: asked, denied: rule.NewSet(nil, []rule.Rule{asked}, nil, rule.Place{})}
	result := &CanResult{[]Able{}, []Able{}, []string{}, differFromManifest(ctx, f, globs)}
	for _, role := range f.Manifest.Roles {
		if ctx.Err() != nil || !manifest.Matches(globs, role.Name) {
			continue
		}
		found := q.ask(role)
		found.able.Name = role.Name
		switch {
		case found.answer == rule.Yes:
			result.Roles = append(result.Roles, found.able)
		case !found.indirect.IsZero():
			result.Indirect = append(result.Indirect, Able{Name: role.Name, Rule: found.indirect})
		case found.answer == rule.Unknown:
			result.Unknown = append(result.Unknown, role.Name)
		}
	}
	return result, context.Cause(ctx)
}

// differFromManifest names the roles of this host whose files may allow what the manifest does not.
func differFromManifest(ctx context.Context, f *Fleet, globs []string) diag.List {
	p, err := currentPlan(ctx, f)
	if err != nil {
		return diag.List{diag.Errorf("cannot tell whether the roles' files are as the manifest says: %w", err)}
	}
	names := p.Names(func(r *plan.Role) bool { return r.Action == plan.Update || r.Failed() })
	names = slices.DeleteFunc(append(names, namesOf(p.Removed)...), func(name string) bool { return !manifest.Matches(globs, name) })
	if len(names) == 0 {
		return nil
	}
	return diag.List{diag.Errorf("this goes by the manifest, and the files of %s may allow more", diag.Names(names)).Hintf("read fleet diff")}
}

// question remembers its answers, since roles mostly differ in rules that have no bearing on it.
type question struct {
	asked   rule.Rule
	denied  *rule.Set
	bears   parallel.Memo[rule.Rule, bool]
	answers parallel.Memo[string, ability]
}

func (q *question) ask(role *policy.Role) ability {
	if !q.asked.IsCommand() {
		return q.judge(role.Policy, claude.PlaceOf(role))
	}
	unrelated := func(r rule.Rule) bool { return !q.bears.Get(r, q.bearsOn) }
	p := policy.Policy{Allow: slices.DeleteFunc(slices.Clone(role.Allow), unrelated), Deny: slices.DeleteFunc(slices.Clone(role.Deny), unrelated), Directories: role.Directories}
	// Roles mostly differ in what they may edit, which matters only to a command that is allowed and writes.
	shared := p
	shared.Allow = slices.DeleteFunc(slices.Clone(p.Allow), func(r rule.Rule) bool { return r.Tool() == "Edit" })
	words, _ := q.asked.Words()
	if found := q.remember(shared); found.answer == rule.Yes || len(shared.Allow) == 0 && !strings.Contains(strings.Join(words, " "), ">") {
		return found
	}
	return q.remember(p)
}

func (q *question) remember(p policy.Policy) ability {
	key := fmt.Sprintf("%q %q %q", p.Allow, p.Deny, p.Directories)
	return q.answers.Get(key, func(string) ability { return q.judge(p, rule.Place{}) })
}

// bearsOn reports whether a rule could change the answer about a command.
func (q *question) bearsOn(r rule.Rule) bool {
	words, _ := r.Words()
	asked, _ := q.asked.Words()
	apart := len(words) > 0 && len(asked) > 0 && words[0] != asked[0] && !rule.Launches(words) && r.Runner() == ""
	return !apart || q.respells(r)
}

func (q *question) respells(allow rule.Rule) bool {
	words, _ := allow.Words()
	_, evades := q.denied.Evades(strings.Join(words, " "))
	return evades
}

func (q *question) judge(p policy.Policy, at rule.Place) (found ability) {
	set := p.Rules(at)
	found.answer, found.able.Rule, found.able.Example = set.Can(q.asked)
	for _, allow := range p.Allow {
		_, overruled := set.Overrules(allow)
		direct, _ := q.asked.Overlaps(allow, at)
		if !overruled && (set.OpenRunner(allow) != "" || direct == rule.No && q.respells(allow)) {
			found.indirect = allow
			break
		}
	}
	return found
}
