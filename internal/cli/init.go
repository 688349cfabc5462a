package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"fleet/internal/fleet"
)

func initCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "init",
		Short: "Write a starter manifest",
		Long: `Write a manifest.yaml with comments and example roles in this folder, and a
.gitignore if there is none. It never overwrites a file.`,
		Example: `  fleet init
  mkdir agents && fleet init -f agents/manifest.yaml`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return runInit(a) },
	}
}

func runInit(a *app) error {
	written, err := fleet.Init(a.config())
	if err != nil {
		return err
	}
	a.printf("Wrote %s.\n", strings.Join(written, " and "))
	a.notef("Next: edit it or add roles with fleet import DIR, then read fleet diff.")
	return nil
}
