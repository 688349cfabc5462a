package cli

import (
	"github.com/spf13/cobra"

	"fleet/internal/diag"
	"fleet/internal/fleet"
)

func importCommand(a *app) *cobra.Command {
	var options fleet.ImportOptions
	cmd := &cobra.Command{
		Use:   "import DIR...",
		Short: "Add existing role folders to the manifest",
		Long: `Add a role for each folder, with the rules of its .claude/settings.json and the
servers of its .mcp.json. The manifest is created if there is none, and otherwise
keeps its comments and layout. No other key is copied, a server that may hold a
token stays where it is, and no file of the role is changed.`,
		Example: `  fleet import ~/agents/*/
  fleet import --local roles/docs`,
		Args: cobra.MinimumNArgs(1),
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return nil, cobra.ShellCompDirectiveFilterDirs
		},
		RunE: func(_ *cobra.Command, args []string) error { return runImport(a, args, options) },
	}
	cmd.Flags().BoolVar(&options.Local, "local", false, "adopt the rules of settings.local.json too")
	cmd.Flags().StringVar(&options.Into, "into", "", "add the roles to the included `FILE`, and not to the top file")
	return cmd
}

func runImport(a *app, dirs []string, options fleet.ImportOptions) error {
	result, failures := fleet.Import(a.config(), dirs, options)
	a.warn(result.Warnings...)
	if !result.Written {
		return failures
	}
	for _, p := range result.Profiles {
		a.printf("+ profile %s, with %s\n", p.Name, diag.Count(len(p.Allow)+len(p.Deny), "rule"))
	}
	for _, r := range result.Roles {
		a.printf("+ role %s, in %s\n", r.Name, fleet.ShortPath(result.Source, r.Dir))
	}
	a.printf("%s added to %s.\n", diag.Count(len(result.Roles), "role"), result.Source.Name)
	a.notef("Next: read fleet diff. No role is locked until fleet sync.")
	return failures
}
