package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"fleet/internal/fleet"
	"fleet/internal/manifest"
)

// completeRoles offers the names of this host's roles to a shell.
func (a *app) completeRoles(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
	a.flags = cmd.Flags()
	f, err := fleet.Open(a.config(), nil)
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return completions(manifest.Names(f.Roles), args, prefix), cobra.ShellCompDirectiveNoFileComp
}

// completions returns the names that start with prefix, and that are not among the arguments yet.
func completions(names, args []string, prefix string) []string {
	return slices.DeleteFunc(names, func(name string) bool {
		return !strings.HasPrefix(name, prefix) || slices.Contains(args, name)
	})
}

// completeRole is completeRoles for a command whose first argument alone is a role.
func (a *app) completeRole(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return a.completeRoles(cmd, args, prefix)
}
