package cli

import (
	"context"
	"errors"
	"strconv"

	"fleet/internal/confine"
	"fleet/internal/fleet"
	"fleet/internal/policy"
	"fleet/internal/policy/change"
	"fleet/internal/rule"

	"github.com/spf13/cobra"
)

type showFlags struct {
	can  string
	json bool
}

func showCommand(a *app) *cobra.Command {
	var flags showFlags
	cmd := &cobra.Command{
		Use:   "show ROLE | show [ROLE...] --can RULE",
		Short: "Show a role, or which roles can make a call",
		Long: `Show a role with its layers applied: each rule with the layer and the line that
it came from, the message that a refusal carries, and what else grants it more.
Values under env are not printed. ROLE may be a glob that matches one role.

With --can, list the roles of every host that can make some call that RULE matches.
The roles that can run code are listed separately, since no rule binds that code.`,
		Example: `  fleet show release
  fleet show --can 'Bash(git push *)'`,
		Args: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("can") {
				return nil
			}
			if len(args) != 1 {
				return errors.New("give one role, or --can with a rule")
			}
			return nil
		},
		ValidArgsFunction: a.completeRoles,
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("can") {
				return runCan(cmd.Context(), a, args, flags)
			}
			return runShow(cmd.Context(), a, args[0], flags.json)
		},
	}
	cmd.Flags().StringVar(&flags.can, "can", "", "list the roles that can make some call that `RULE` matches")
	cmd.Flags().BoolVar(&flags.json, "json", false, "print JSON")
	addVerboseFlag(cmd)
	return cmd
}

func runShow(ctx context.Context, a *app, glob string, asJSON bool) error {
	f, role, err := a.openOne(glob)
	if err != nil {
		return err
	}
	result, err := fleet.Show(ctx, f, role)
	if err != nil {
		return err
	}
	a.warn(result.Warnings...)
	shown := showRole(role, result)
	if asJSON {
		err = a.printJSON(shown)
	} else {
		printRole(a, shown, result.Outside, f.Manifest.Source)
	}
	if err == nil && !result.Finished {
		return errUnfinished
	}
	return err
}

// shownRole is what --json prints for a role. Programs rely on every field.
type shownRole struct {
	Name        string        `json:"name"`
	Dir         string        `json:"dir"`
	User        string        `json:"user"`
	ConfigDir   string        `json:"config_dir"`
	Hosts       []string      `json:"hosts"`
	Retired     bool          `json:"retired"`
	Message     string        `json:"message"`
	Allow       []shownItem   `json:"allow"`
	Deny        []shownItem   `json:"deny"`
	Directories []shownItem   `json:"directories"`
	Settings    []shownItem   `json:"settings"`
	Hooks       []shownItem   `json:"hooks"`
	Confine     []shownItem   `json:"confine"`
	Files       []shownFile   `json:"files,omitempty"`
	Servers     []shownItem   `json:"servers,omitempty"`
	Actions     []shownAction `json:"actions,omitempty"`
	// Secrets holds those that the role's actions and servers get.
	Secrets []shownSecret `json:"secrets,omitempty"`
	// RunPolicy adds those of its fields that are not above.
	policy.RunPolicy
	// RunsCode is an allow with which the role can run code that it or a stranger wrote, if it has one.
	RunsCode rule.Rule `json:"runs_code,omitzero"`
	// codeIsConfined means that such code runs in the sandbox.
	codeIsConfined bool
	// Reach is nil for a role that is not confined.
	Reach *confine.Reach `json:"reach"`
	// Variables holds the names and patterns of the caller's variables that confined commands get under run.
	Variables []string      `json:"variables,omitempty"`
	Outside   []findingJSON `json:"outside"`
}

type shownItem struct {
	Value string `json:"value"`
	Layer string `json:"layer"`
	File  string `json:"file"`
	Line  int    `json:"line"`
	Why   string `json:"why,omitempty"`
}

func showRole(role *policy.Role, result fleet.ShowResult) shownRole {
	entries := role.Entries
	confinement := []shownItem{}
	if role.Confine != nil {
		confinement = append(showItems([]policy.Entry[bool]{entries.Confine}, strconv.FormatBool),
			showItems(entries.ConfineItems, policy.ConfineItem.String)...)
	}
	run := role.RunPolicy()
	return shownRole{
		Name:           role.Name,
		Dir:            role.Dir,
		User:           role.User,
		ConfigDir:      role.ConfigDir,
		Hosts:          orEmpty(role.Hosts),
		Retired:        role.Retired,
		Message:        role.Message,
		Allow:          showItems(entries.Allow, rule.Rule.String),
		Deny:           showItems(entries.Deny, rule.Rule.String),
		Directories:    showItems(entries.Directories, func(dir string) string { return dir }),
		Settings:       showItems(entries.Settings, change.DescribeSetting),
		Hooks:          showItems(entries.Handlers, change.DescribeHandler),
		Confine:        confinement,
		Reach:          confine.ReachOf(role.Policy),
		Variables:      confine.Inherited(role.Policy),
		Files:          showFiles(role.Files),
		Servers:        showItems(role.Servers, change.DescribeServer),
		Actions:        showActions(run),
		Secrets:        showSecrets(run),
		RunPolicy:      run,
		Outside:        findingsJSON(result.Outside),
		RunsCode:       result.RunsCode,
		codeIsConfined: result.CodeIsConfined,
	}
}

func showItems[T any](entries []policy.Entry[T], describe func(T) string) []shownItem {
	items := make([]shownItem, len(entries))
	for i, entry := range entries {
		items[i] = shownItem{
			Value: describe(entry.Value),
			Layer: entry.Origin.Layer,
			File:  entry.Origin.Pos.File,
			Line:  entry.Origin.Pos.Line,
			Why:   entry.Origin.Why,
		}
	}
	return items
}
