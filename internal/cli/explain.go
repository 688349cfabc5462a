package cli

import (
	"cmp"
	"context"

	"github.com/fatih/color"
	"github.com/spf13/cobra"

	"fleet/internal/diag"
	"fleet/internal/policy"
	"fleet/internal/rule"
	"fleet/internal/verify"
)

// explainJSON is what explain found. Programs rely on every field.
type explainJSON struct {
	// Answer is set if only one role was asked.
	*verify.Answer
	Roles []explainedRole `json:"roles"`
}

type explainedRole struct {
	Name string `json:"name"`
	verify.Answer
	Caveats []string `json:"caveats,omitempty"`
}

func (a *app) explainCommand() *cobra.Command {
	var flags probeFlags
	cmd := &cobra.Command{
		Use:   "explain ROLE CALL",
		Short: "Ask a real Claude Code what it does with one call",
		Long: `Ask a real Claude Code whether a role may make a call, and why. The call does not
take effect. CALL is Bash(COMMAND), Read(PATH), Edit(PATH) or Write(PATH), where
PATH is absolute, or starts from ~ or the role's folder. ROLE may be a glob.

The verdict is allow, deny, waits or, with exit 2, not_probed.`,
		Example: `  fleet explain release 'Bash(git push origin main)'
  fleet explain '*' 'Read(~/.ssh/id_ed25519)'    # which roles can?`,
		Args:              cobra.ExactArgs(2),
		ValidArgsFunction: a.completeRole,
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.runExplain(cmd.Context(), args[0], rule.Parse(args[1]), flags)
		},
	}
	flags.addTo(cmd)
	return cmd
}

func (a *app) runExplain(ctx context.Context, glob string, call rule.Rule, flags probeFlags) error {
	if !call.WellFormed() {
		return diag.Errorf("%q is not a call", call).Hintf("write it as in 'Bash(git status)' or 'Read(docs/a.md)'")
	}
	f, err := a.load([]string{glob})
	if err != nil {
		return err
	}
	all, err := probeRoles(ctx, a, f, flags, func(p verify.Prober, role *policy.Role) (explainedRole, error) {
		answer, caveats, err := p.Explain(ctx, role, call)
		if err != nil {
			answer = verify.Answer{Verdict: verify.NotProbed, By: err.Error()}
		}
		return explainedRole{role.Name, answer, caveats}, err
	})
	if err != nil {
		return err
	}
	var out explainJSON
	var unprobed []string
	for _, p := range all {
		if out.Roles = append(out.Roles, p.result); p.result.Verdict == verify.NotProbed {
			unprobed = append(unprobed, p.role.Name)
		}
	}
	if len(all) == 1 {
		out.Answer = &all[0].result.Answer
	}
	if flags.json {
		err = a.printJSON(out)
	} else {
		a.printAnswers(all)
	}
	if err = cmp.Or(err, probeErrors(all)); err == nil && unprobed != nil {
		return diag.Errorf("there is no verdict for %s", diag.Names(unprobed))
	}
	return err
}

var verdictColours = map[verify.Verdict]color.Attribute{
	verify.Allow: color.FgGreen, verify.Deny: color.FgRed, verify.Waits: color.FgYellow, verify.NotProbed: color.FgYellow,
}

func (a *app) printAnswers(all []probed[explainedRole]) {
	var nameWidth, verdictWidth int
	for _, p := range all {
		nameWidth, verdictWidth = max(nameWidth, len(p.role.Name)), max(verdictWidth, len(p.result.Verdict))
	}
	for _, p := range all {
		if p.err != nil {
			continue
		}
		r := p.result
		verdict := a.paint(sprintf("%-*s", verdictWidth, r.Verdict), verdictColours[r.Verdict])
		a.printf("%-*s  %s  %s\n", nameWidth, r.Name, verdict, r.By)
		for _, caveat := range r.Caveats {
			a.printf("    note  %s\n", caveat)
		}
	}
}
