package cli

import (
	"errors"
	"runtime"

	"github.com/spf13/cobra"

	"fleet/internal/fleet"
	"fleet/internal/verify/probe"
)

// addClaudeFlag adds the flag that the manifest's options resolve by its name.
func addClaudeFlag(cmd *cobra.Command) {
	cmd.Flags().String("claude", "", "the `PATH` of Claude Code (default: claude, on PATH)")
}

// addDirFlag adds --dir. An empty value is most likely a script's unset variable, so it is refused.
func addDirFlag(cmd *cobra.Command, dir *string) {
	cmd.Flags().Func("dir", "start the role in the folder `PATH`, and not in its own", func(value string) error {
		*dir = value
		if value == "" {
			return errors.New("it is empty")
		}
		return nil
	})
}

// probeFlags are the flags of every command that asks a real Claude Code.
type probeFlags struct {
	fleet.ProbeOptions
	json bool
}

func (p *probeFlags) addTo(cmd *cobra.Command) {
	const maxJobs = 8 // Each job is two builds, of some hundred megabytes each.
	addClaudeFlag(cmd)
	addDirFlag(cmd, &p.Dir)
	cmd.Flags().IntVarP(&p.Jobs, "jobs", "j", min(runtime.GOMAXPROCS(0), maxJobs), "probe `N` roles at once")
	cmd.Flags().DurationVar(&p.Timeout, "timeout", probe.DefaultTimeout, "how long Claude Code gets for each answer")
	cmd.Flags().BoolVar(&p.json, "json", false, "print JSON")
}
