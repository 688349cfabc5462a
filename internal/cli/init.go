package cli

import (
	"github.com/spf13/cobra"

	"fleet/internal/fleet"
)

func initCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "init",
		Short: "Write a starter manifest",
		Long:  "Write a commented manifest.yaml with one role, in this folder. It never overwrites.",
		Example: `  fleet init
  fleet init -f agents/manifest.yaml`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return runInit(a) },
	}
}

func runInit(a *app) error {
	src, err := fleet.Init(a.config())
	if err != nil {
		return err
	}
	a.printf("Wrote %s.\n", src.Name)
	a.notef("Next: edit it or add roles with fleet import DIR, then read fleet diff.")
	return nil
}
