// Package cli is the fleet command: a file for each subcommand, and the output
// that they share.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/hashicorp/go-multierror"
	"github.com/spf13/cobra"

	"fleet/internal/diag"
)

// The exit codes, which are the same for every command.
const (
	exitFine   = 0
	exitFound  = 1
	exitFailed = 2
)

// exitCode ends a command with a code of its own, and says nothing.
type exitCode int

func (c exitCode) Error() string { return "exit " + strconv.Itoa(int(c)) }

// errFound ends a command that did its job and has already said what it found.
var errFound = errors.New("found something")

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
	root := rootCommand(a)
	root.SetArgs(args)
	done := make(chan int, 1)
	go func() { done <- finish(a, root.ExecuteContext(ctx)) }()
	select {
	case code := <-done:
		return code
	case <-ctx.Done():
	}
	// Reading and parsing do not look at ctx, and have nothing to clean up.
	select {
	case code := <-done:
		return code
	case <-time.After(signalGrace):
	}
	if a.committed.Load() {
		return <-done
	}
	fmt.Fprintln(stderr, "error: interrupted; nothing was changed")
	return exitFailed
}

// signalGrace is how long a command gets to notice a signal by itself.
const signalGrace = 500 * time.Millisecond

// finish reports how a command ended, and returns the exit code.
func finish(a *app, err error) int {
	if a.mistakes != nil {
		err = multierror.Append(a.mistakes, unlessFound(err))
	}
	if flushErr := a.stdout.Flush(); flushErr != nil {
		a.fail(diag.Errorf("cannot write the output: %w", flushErr))
		a.fail(unlessFound(err))
		return exitFailed
	}
	code, hasCode := errors.AsType[exitCode](err)
	switch {
	case hasCode:
		return int(code)
	case err == nil:
		return exitFine
	case errors.Is(err, errFound):
		return exitFound
	}
	a.fail(err)
	return exitFailed
}

// unlessFound returns nil for errFound, which has no message to print, and otherwise err.
func unlessFound(err error) error {
	if errors.Is(err, errFound) {
		return nil
	}
	return err
}

func rootCommand(a *app) *cobra.Command {
	manifests := &manifestFlag{}
	root := &cobra.Command{
		Use:   "fleet",
		Short: "Keep unattended Claude Code roles locked down from one manifest",
		Long: `fleet keeps unattended Claude Code roles locked down from one manifest: a call
that a role does not allow is refused and logged, and never waits for a person.

Exit codes: 0 fine, 1 found something, 2 could not do the job.`,
		Example: `  fleet init     # start a manifest
  fleet diff     # read what would change
  fleet sync     # lock every role`,
		Version:                    version(),
		Args:                       knownCommand,
		RunE:                       func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
		SuggestionsMinimumDistance: 2,
		SilenceErrors:              true,
		SilenceUsage:               true,
		PersistentPreRun: func(cmd *cobra.Command, _ []string) {
			a.flags = cmd.Flags()
			manifests.warnIfRepeated(a)
		},
	}
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		// An unknown command is reported, and not the flags that follow it.
		if cmd == root {
			err = cmp.Or(knownCommand(root, root.Flags().Args()), err)
		}
		return usageError(cmd, err)
	})

	flags := root.PersistentFlags()
	flags.VarP(manifests, "manifest", "f", "the manifest `FILE` (default: the nearest manifest.yaml upward)")
	flags.String("host", "", "act as the host `NAME` (default: this machine's)")
	flags.String("hook", "", "the `PATH` of fleet-hook (default: beside fleet, else on PATH)")
	flags.String("state-dir", "", "the `DIR` of the history and the logs (default: .fleet beside the manifest)")
	flags.String("managed-dir", "", "the `DIR` of Claude Code's managed settings (default: the platform's)")

	// Declared here so that it takes no -v, which means verbose.
	root.Flags().Bool("version", false, "print fleet's version")

	addGroup(root, "Lock roles down:",
		initCommand(a), importCommand(a), diffCommand(a), syncCommand(a), trustCommand(a))
	addGroup(root, "Show that it holds:",
		checkCommand(a), verifyCommand(a), explainCommand(a), showCommand(a))
	addGroup(root, "Run roles:",
		runCommand(a), shimCommand(a), statusCommand(a), runsCommand(a), logCommand(a), suggestCommand(a))
	addGroup(root, "When something goes wrong:",
		stopCommand(a), resumeCommand(a), historyCommand(a), rollbackCommand(a), forgetCommand(a))
	addCompletionCommand(root)
	return root
}

// addCompletionCommand adds cobra's own command, with a description and an example like those of the others.
func addCompletionCommand(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	commands := root.Commands()
	completion := commands[len(commands)-1]
	completion.Short = "Print a script that completes commands, flags and roles in a shell"
	completion.Long = `Print a script that completes commands, flags and role names. Name the shell:
bash, zsh, fish or powershell.`
	completion.Example = "  fleet completion bash > ~/.local/share/bash-completion/completions/fleet"
}

// The help page lists commands in the order that they are used.
func init() { cobra.EnableCommandSorting = false }

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
		if check := cmd.Args; check != nil {
			cmd.Args = func(cmd *cobra.Command, args []string) error { return usageError(cmd, check(cmd, args)) }
		}
		root.AddCommand(cmd)
	}
}

func usageError(cmd *cobra.Command, err error) error {
	if err == nil || diag.HintOf(err) != "" {
		return err
	}
	return diag.Errorf("%w", err).Hintf("usage: %s; %s --help says more", cmd.UseLine(), cmd.CommandPath())
}

// knownCommand refuses any argument of the root command, since no subcommand has that name.
func knownCommand(root *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	problem := diag.Errorf("unknown command %q", args[0])
	if near := root.SuggestionsFor(args[0]); len(near) > 0 {
		return problem.Hintf("did you mean %s?", strings.Join(near, " or "))
	}
	return problem.Hintf("fleet --help lists the commands, and fleet --version gives the version")
}
