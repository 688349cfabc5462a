// Package cli is the fleet command: a file for each subcommand, and the output
// that they share.
package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"fleet/internal/diag"
)

// The exit codes, which are the same for every command.
const (
	exitFine   = 0
	exitFound  = 1
	exitFailed = 2
)

// errFound ends a command that did its job and has already said what it found.
var errFound = errors.New("found something")

// The groups of the help page.
const (
	groupChange  = "change"
	groupInspect = "inspect"
	groupOperate = "operate"
)

// commands lists the subcommands.
var commands []func(*app) *cobra.Command

// app is what every command works with.
type app struct {
	*output
	// flags are those of the running command, the global ones included.
	flags *pflag.FlagSet
}

// Main runs fleet and returns its exit code.
func Main(args []string, stdout, stderr io.Writer) int {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // Asking for it would undo nohup.
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	defer stop()
	// The first signal asks for a clean stop; a second one kills.
	context.AfterFunc(ctx, stop)

	a := &app{output: newOutput(stdout, stderr)}
	root := a.root()
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	if flushErr := a.stdout.Flush(); flushErr != nil {
		a.fail(diag.Errorf("cannot write the output: %w", flushErr))
		a.fail(unlessFound(err))
		return exitFailed
	}
	switch {
	case err == nil:
		return exitFine
	case unlessFound(err) == nil:
		return exitFound
	}
	a.fail(err)
	return exitFailed
}

func unlessFound(err error) error {
	if errors.Is(err, errFound) {
		return nil
	}
	return err
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "fleet",
		Short: "Keep unattended Claude Code roles locked down from one manifest",
		Long: `fleet keeps unattended Claude Code roles locked down from one manifest: a call
that a role does not allow is refused and logged, and never waits for a person.

Exit codes: 0 fine, 1 found something, 2 could not do the job.`,
		Example: `  fleet init     # start a manifest
  fleet diff     # read what would change
  fleet sync     # lock every role`,
		Version:          version(),
		SilenceErrors:    true,
		SilenceUsage:     true,
		PersistentPreRun: func(cmd *cobra.Command, _ []string) { a.flags = cmd.Flags() },
	}
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetFlagErrorFunc(usageError)

	flags := root.PersistentFlags()
	flags.StringP("manifest", "f", "", "the manifest `FILE` (default: the nearest manifest.yaml upward)")
	flags.String("host", "", "act as the host `NAME` (default: this machine's)")
	flags.String("hook", "", "the `PATH` of fleet-hook (default: beside fleet, else on PATH)")
	flags.String("state-dir", "", "the `DIR` of the history and the logs (default: .fleet beside the manifest)")
	flags.String("managed-dir", "", "the `DIR` of Claude Code's managed settings (default: the platform's)")

	root.AddGroup(
		&cobra.Group{ID: groupChange, Title: "Change policy:"},
		&cobra.Group{ID: groupInspect, Title: "Show that it holds:"},
		&cobra.Group{ID: groupOperate, Title: "Run roles:"},
	)
	for _, command := range commands {
		cmd := command(a)
		if check := cmd.Args; check != nil {
			cmd.Args = func(cmd *cobra.Command, args []string) error { return usageError(cmd, check(cmd, args)) }
		}
		root.AddCommand(cmd)
	}
	return root
}

func usageError(cmd *cobra.Command, err error) error {
	if err == nil || diag.HintOf(err) != "" {
		return err
	}
	return diag.Errorf("%w", err).Hintf("usage: %s; %s --help says more", cmd.UseLine(), cmd.CommandPath())
}
