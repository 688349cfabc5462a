package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"fleet/internal/cli"
	"fleet/internal/verify/probe/probetest"
)

const commandPagesDir = "../../docs/reference/commands"

// documentedCommands returns the root command and those below it.
func documentedCommands() []*cobra.Command {
	root := cli.NewRootCommand()
	commands := []*cobra.Command{root}
	for _, cmd := range root.Commands() {
		if cmd.IsAvailableCommand() {
			commands = append(commands, cmd)
		}
	}
	return commands
}

func pageName(cmd *cobra.Command) string {
	return strings.ReplaceAll(cmd.CommandPath(), " ", "-") + ".md"
}

// commandPage returns a command's help as Markdown. The global flags stand on the root command's page alone.
func commandPage(cmd *cobra.Command) string {
	const flagColumns = 120
	var page strings.Builder
	fmt.Fprintf(&page, "# %s\n\n", cmd.CommandPath())
	page.WriteString("<!-- Generated from the command's help by: " +
		"go test ./internal/cli -run CommandPages -update -->\n\n")
	fmt.Fprintf(&page, "```text\n%s\n```\n\n%s\n\n", cmd.UseLine(), strings.TrimSpace(cmd.Long))
	examples := strings.ReplaceAll("\n"+cmd.Example, "\n  ", "\n")
	fmt.Fprintf(&page, "## Examples\n\n```bash%s\n```\n\n## Flags\n\n", examples)
	if flags := cmd.LocalFlags().FlagUsagesWrapped(flagColumns); flags != "" {
		fmt.Fprintf(&page, "```text\n%s```\n\n", flags)
	}
	if cmd.HasParent() {
		page.WriteString("It takes the [global flags](fleet.md#flags), as every command does.\n")
		return page.String()
	}
	page.WriteString("Every command takes these flags, except for `--version`.\n\n## Commands\n\n")
	page.WriteString("| Command | Purpose |\n|---|---|\n")
	for _, sub := range documentedCommands()[1:] {
		fmt.Fprintf(&page, "| [`%s`](%s) | %s |\n", sub.CommandPath(), pageName(sub), sub.Short)
	}
	return page.String()
}

func TestTheCommandPagesAreCurrent(t *testing.T) {
	// This is not parallel, so that -update has written the pages before other tests read them.
	if *update {
		if err := os.RemoveAll(commandPagesDir); err != nil {
			t.Fatal(err)
		}
	}
	isCurrent := map[string]bool{}
	for _, cmd := range documentedCommands() {
		path := filepath.Join(commandPagesDir, pageName(cmd))
		isCurrent[pageName(cmd)] = true
		want := commandPage(cmd)
		if *update {
			probetest.Put(t, path, want)
		}
		if got, err := os.ReadFile(path); err != nil || string(got) != want {
			t.Errorf("%s is missing or differs from the command's help; run this test with -update", path)
		}
	}
	pages, err := os.ReadDir(commandPagesDir)
	if err != nil {
		t.Fatal(err)
	}
	for _, page := range pages {
		if !isCurrent[page.Name()] {
			t.Errorf("%s is the page of no command; run this test with -update", page.Name())
		}
	}
}

func TestEveryCommandHasADescriptionAndExamplesThatFleetAccepts(t *testing.T) {
	t.Parallel()
	for _, cmd := range documentedCommands() {
		if cmd.Long == "" || !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("%s --help lacks a description or an example", cmd.CommandPath())
		}
		for _, args := range fleetCallsIn(t, cmd.Example) {
			if err := validateCommandLine(args); err != nil {
				t.Errorf("fleet refuses the example %q: %v", args, err)
			}
		}
	}
}

// fleetCallsIn returns the arguments of each call of fleet in a shell script.
func fleetCallsIn(t *testing.T, script string) [][]string {
	t.Helper()
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		t.Fatalf("%v in\n%s", err, script)
	}
	config := &expand.Config{Env: expand.FuncEnviron(func(string) string { return "value" })}
	var calls [][]string
	for node := range syntax.Preorder(file) {
		call, isCall := node.(*syntax.CallExpr)
		if !isCall || len(call.Args) == 0 || call.Args[0].Lit() != "fleet" {
			continue
		}
		args, err := expand.Fields(config, call.Args[1:]...)
		if err != nil {
			t.Fatalf("%v in\n%s", err, script)
		}
		calls = append(calls, args)
	}
	return calls
}

// validateCommandLine checks a command's flags and arguments as fleet does, and does not run it.
func validateCommandLine(args []string) error {
	cmd, rest, err := cli.NewRootCommand().Find(args)
	if err != nil {
		return err
	}
	if err := cmd.ParseFlags(rest); err != nil {
		return err
	}
	if err := cmd.ValidateArgs(cmd.Flags().Args()); err != nil {
		return err
	}
	return cmd.ValidateFlagGroups()
}
