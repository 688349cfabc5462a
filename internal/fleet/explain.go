package fleet

import (
	"context"

	"fleet/internal/diag"
	"fleet/internal/policy"
	"fleet/internal/rule"
	"fleet/internal/verify"
)

// ExplainedRole is one role's answer about a call. Programs rely on every JSON field.
type ExplainedRole struct {
	Name string `json:"name"`
	verify.Answer
	Caveats []string `json:"caveats,omitempty"`
	// Failed means that the build could not be asked.
	Failed bool `json:"-"`
}

// Explain asks a real build what each selected role does with call. An error beside
// the answers means that some role has no verdict.
func Explain(ctx context.Context, f *Fleet, call rule.Call, o ProbeOptions) ([]ExplainedRole, error) {
	record, err := f.State().ReadRecord()
	if err != nil {
		return nil, err
	}
	all, err := probeRoles(ctx, f, o, func(p verify.Prober, role *policy.Role) (ExplainedRole, error) {
		answer, caveats, err := p.Explain(ctx, role, call)
		if err != nil {
			answer = verify.Answer{Verdict: verify.NotProbed, By: err.Error()}
		}
		if answer.Verdict == verify.Allow && isUnserved(call, record.Extras(role.Dir).Run) {
			answer = verify.Answer{Verdict: verify.Deny, By: "the last sync gave the role no such action"}
		}
		return ExplainedRole{Name: role.Name, Answer: answer, Caveats: caveats, Failed: err != nil}, err
	})
	if err != nil {
		return nil, err
	}
	var roles []ExplainedRole
	var unprobed []string
	for _, p := range all {
		roles = append(roles, p.result)
		if p.result.Verdict == verify.NotProbed {
			unprobed = append(unprobed, p.role.Name)
		}
	}
	if err := probeErrors(all); err != nil || unprobed == nil {
		return roles, err
	}
	return roles, diag.Errorf("there is no verdict for %s", diag.Names(unprobed))
}

// isUnserved reports whether call is of an action that the role does not have. The build cannot tell,
// since it is given a stub for any tool, and a wildcard allows them all.
func isUnserved(call rule.Call, synced policy.RunPolicy) bool {
	server, name, _ := call.MCP()
	return server == policy.ActionServer && policy.FindAction(synced.Actions, name) == nil
}
