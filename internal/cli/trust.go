package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"fleet/internal/diag"
	"fleet/internal/fleet"
)

// trustJSON is what --json prints for trust. Programs rely on every field.
type trustJSON struct {
	Projects []*fleet.TrustedProject `json:"projects"`
}

func trustCommand(a *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "trust [ROLE...]",
		Short: "Mark role folders as trusted in Claude Code",
		Long: `Mark each role's folder as trusted in its user's .claude.json. Until then Claude
Code ignores the role's allow rules, and an interactive start waits at a dialog.
Inside a git repository, Claude Code can only trust the whole repository.
ROLE may be a glob.`,
		Example: `  fleet trust
  fleet trust 'docs-*'`,
		ValidArgsFunction: a.completeRoles,
		RunE: func(cmd *cobra.Command, args []string) error {
			return runTrust(cmd.Context(), a, args, asJSON)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func runTrust(ctx context.Context, a *app, globs []string, asJSON bool) error {
	f, err := a.open(globs)
	if err != nil {
		return err
	}
	a.warn(f.HostWarnings()...)
	projects, failures := fleet.Trust(ctx, f)
	if asJSON {
		printErr := a.printJSON(trustJSON{Projects: projects})
		return cmp.Or(printErr, failures)
	}
	var trusted, already int
	for _, p := range projects {
		printTrusted(a, p)
		if p.Changed {
			trusted += len(p.Roles)
		} else if p.Error == "" {
			already += len(p.Roles)
		}
	}
	a.printf("%d trusted, %d already trusted.\n", trusted, already)
	return failures
}

func printTrusted(a *app, p *fleet.TrustedProject) {
	if p.Error != "" {
		return
	}
	verb := "already trusted"
	if p.Changed {
		verb = "trusted"
	}
	a.printf("%s: %s %s in %s\n", diag.Names(p.Roles), verb, p.Path, p.File)
	if p.Repository && p.Changed {
		a.printf("    That is a whole git repository: " +
			"the settings in any of its folders, branches and worktrees now count too.\n")
	}
}
