package cli

import (
	"cmp"
	"context"

	"github.com/fatih/color"
	"github.com/spf13/cobra"

	"fleet/internal/diag"
	"fleet/internal/fleet"
	"fleet/internal/rule"
	"fleet/internal/verify"
)

// explainJSON is what explain found. Programs rely on every field.
type explainJSON struct {
	// Answer is set if only one role was asked.
	*verify.Answer
	Roles []fleet.ExplainedRole `json:"roles"`
}

func explainCommand(a *app) *cobra.Command {
	var flags probeFlags
	cmd := &cobra.Command{
		Use:   "explain ROLE CALL",
		Short: "Ask a real Claude Code what it does with one call",
		Long: `Ask a real Claude Code whether a role may make a call, and why. The call does not
take effect. CALL is Bash(COMMAND), Read(PATH), Edit(PATH), Write(PATH),
WebFetch(URL), Agent(NAME), Skill(NAME) or mcp__SERVER__TOOL. PATH is absolute,
or starts from ~ or the role's folder. ROLE may be a glob.

The verdict is allow, deny, waits or, with exit 2, not_probed.`,
		Example: `  fleet explain release 'Bash(git push origin main)'
  fleet explain '*' 'Read(~/.ssh/id_ed25519)'    # which roles can?`,
		Args:              cobra.ExactArgs(2),
		ValidArgsFunction: a.completeRole,
		RunE: func(cmd *cobra.Command, args []string) error {
			return runExplain(cmd.Context(), a, args[0], args[1], flags)
		},
	}
	flags.addTo(cmd)
	return cmd
}

func runExplain(ctx context.Context, a *app, glob, written string, flags probeFlags) error {
	call, err := rule.ParseCall(written)
	if err != nil {
		return diag.Errorf("%q is not a call", written).Hintf("write it as in 'Bash(git status)' or 'Read(docs/a.md)'")
	}
	f, err := a.open([]string{glob})
	if err != nil {
		return err
	}
	roles, err := fleet.Explain(ctx, f, call, flags.ProbeOptions)
	if roles == nil {
		return err
	}
	if !flags.json {
		printAnswers(a, roles)
		return err
	}
	out := explainJSON{Roles: roles}
	if len(roles) == 1 {
		out.Answer = &roles[0].Answer
	}
	printErr := a.printJSON(out)
	return cmp.Or(printErr, err)
}

var verdictColours = map[verify.Decision]color.Attribute{
	verify.Allow:     color.FgGreen,
	verify.Deny:      color.FgRed,
	verify.Waits:     color.FgYellow,
	verify.NotProbed: color.FgYellow,
}

func printAnswers(a *app, roles []fleet.ExplainedRole) {
	var nameWidth, verdictWidth int
	for _, r := range roles {
		nameWidth = max(nameWidth, len(r.Name))
		verdictWidth = max(verdictWidth, len(r.Verdict))
	}
	for _, r := range roles {
		if r.Failed {
			continue
		}
		verdict := a.paint(sprintf("%-*s", verdictWidth, r.Verdict), verdictColours[r.Verdict])
		a.printf("%-*s  %s  %s\n", nameWidth, r.Name, verdict, r.By)
		if r.Why != "" {
			a.printf("    why   %s\n", r.Why)
		}
		for _, caveat := range r.Caveats {
			a.printf("    note  %s\n", caveat)
		}
	}
}
