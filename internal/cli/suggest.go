package cli

import (
	"context"
	"slices"

	"github.com/fatih/color"
	"github.com/spf13/cobra"

	"fleet/internal/diag"
	"fleet/internal/fleet"
	"fleet/internal/manifest"
	"fleet/internal/policy"
	"fleet/internal/suggest"
)

// callFlags are those of every command that reads recorded calls.
type callFlags struct {
	since       string
	transcripts []string
}

func (c *callFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().StringVar(&c.since, "since", "",
		"leave out calls older than `WHEN`: a duration such as 12h or 7d, or a date in UTC")
	cmd.Flags().StringArrayVar(&c.transcripts, "transcripts", nil, "also read the transcripts at or below `PATH`")
}

func (c *callFlags) options(a *app) (fleet.CallOptions, error) {
	since, err := parseSince(a, c.since)
	return fleet.CallOptions{Since: since, Transcripts: c.transcripts}, err
}

type suggestFlags struct {
	callFlags
	write, json bool
	domains     []string
}

func suggestCommand(a *app) *cobra.Command {
	var flags suggestFlags
	cmd := &cobra.Command{
		Use:   "suggest [ROLE...]",
		Short: "Draft the rules that a role's real calls need",
		Long: `Read each role's log and transcripts, and list the rules that its calls need, the
allows that no call used, and the calls that no safe rule solves. A model chose
those calls, so read every rule. --write never syncs. ROLE may be a glob.

If a confined role keeps needing new commands, fleet suggests Bash for it, along
with what its sandbox lacked. --write adds a refused host only if --domain names it.`,
		Example: `  fleet suggest coder --since 7d
  fleet suggest coder --transcripts ~/.claude/projects/-home-me-app --write`,
		ValidArgsFunction: a.completeRoles,
		RunE: func(cmd *cobra.Command, args []string) error {
			return runSuggest(cmd.Context(), a, args, flags)
		},
	}
	flags.addTo(cmd)
	cmd.Flags().BoolVar(&flags.write, "write", false, "add the rules to the manifest, each with a why")
	cmd.Flags().StringArrayVar(&flags.domains, "domain", nil, "with --write, also add the drafted `HOST`")
	cmd.Flags().BoolVar(&flags.json, "json", false, "print JSON")
	return cmd
}

func runSuggest(ctx context.Context, a *app, globs []string, flags suggestFlags) error {
	if len(flags.domains) > 0 && !flags.write {
		return diag.Errorf("--domain does nothing without --write").Hintf("add --write")
	}
	options, err := flags.options(a)
	if err != nil {
		return err
	}
	f, err := a.open(globs)
	if err != nil {
		return err
	}
	result, err := fleet.Suggest(ctx, f, options)
	if err != nil {
		return err
	}
	a.warn(slices.Concat(f.HostWarnings(), result.Warnings)...)
	if flags.json {
		err = a.printJSON(result)
	} else {
		for _, role := range result.Roles {
			printSuggestions(a, role)
		}
	}
	if err != nil || !flags.write {
		return err
	}
	written, err := fleet.WriteSuggestions(f, result, flags.domains)
	if len(written) > 0 {
		a.notef("Added the rules to %s. Next: read fleet diff --replay, then fleet sync.", diag.Names(written))
	} else if err == nil {
		a.notef("There is no rule to add.")
	}
	return err
}

func printSuggestions(a *app, role fleet.SuggestedRole) {
	name := a.paint(role.Name, color.Bold)
	if role.Period.Calls == 0 {
		a.printf("%s: no recorded calls, so fleet cannot know what it lacks or what goes unused\n", name)
		return
	}
	calls := diag.Count(role.Period.Calls, "call")
	a.printf("%s: %s %s, of which its rules refuse %d\n", name, calls, role.Period, role.Refused)
	if len(role.Add) > 0 {
		a.printf("  To allow %d of them:\n", role.Solved)
	}
	width := 0
	for _, s := range role.Add {
		width = columnWidth(width, manifest.Scalar(s.Rule.String()))
	}
	for _, s := range role.Add {
		text := sprintf("%-*s", width, manifest.Scalar(s.Rule.String()))
		a.printf("    - %s  # %s, such as %s\n", a.paint(text, color.FgGreen), diag.Count(s.Calls, "call"), s.Example)
	}
	if denies := role.Denies(); len(denies) > 0 {
		a.printf("  And to deny, since those wildcards take in options that run another program or publish:\n")
		for _, deny := range denies {
			a.printf("    - %s\n", a.paint(manifest.Scalar(deny.String()), color.FgRed))
		}
	}
	if role.NeedsConfine {
		a.printf("  With these it can run code that it wrote, which no deny binds. Give it confine: true.\n")
	}
	printSandboxAdvice(a, role)
	printUnsolved(a, role.Unsolved)
	switch {
	case !role.UnusedKnown:
		a.printf("  With no transcripts, fleet cannot know which allows go unused.\n")
	case len(role.Unused) > 0:
		a.printf("  Unused %s:\n", role.Period)
		for _, r := range role.Unused {
			a.printf("    %s\n", r)
		}
	}
}

// printSandboxAdvice prints what would hold a confined role's commands, and what its sandbox lacked.
func printSandboxAdvice(a *app, role fleet.SuggestedRole) {
	if role.Sandbox != nil {
		a.printf("  No list would keep up with its commands. With Bash any command runs, held by the sandbox alone:\n")
		a.printf("    %s\n", role.Sandbox)
		a.printf("    a deny on a command only steers the agent\n")
	}
	if role.BashWithheld != "" {
		a.printf("  No list will keep up with its commands, but Bash is not offered, since %s.\n", role.BashWithheld)
	}
	var key policy.ConfineKey
	for _, opening := range role.Confine {
		if opening.Key != key {
			key = opening.Key
			a.printf("  %s:\n", openingHeading(opening))
		}
		a.printf("    - %s  # %s\n", manifest.Scalar(opening.Value), diag.Count(opening.Calls, "call"))
	}
}

func openingHeading(opening suggest.Opening) string {
	lacked := "Its sandbox lacked these under confine." + string(opening.Key)
	switch {
	case opening.Withheld != "":
		return lacked + ". They are not offered, since " + opening.Withheld
	case opening.Key == policy.ConfineDomains:
		return lacked + ". Any command could send data there, so --write adds one only with --domain HOST"
	}
	return lacked
}

// printUnsolved prints each obstacle once, with the most frequent of its calls.
func printUnsolved(a *app, unsolved []suggest.Unsolved) {
	const maxCalls = 3
	var obstacles []suggest.Obstacle
	calls := map[suggest.Obstacle][]suggest.Unsolved{}
	for _, u := range unsolved {
		if calls[u.Obstacle] == nil {
			obstacles = append(obstacles, u.Obstacle)
		}
		calls[u.Obstacle] = append(calls[u.Obstacle], u)
	}
	for _, o := range obstacles {
		a.printf("  No safe rule, since %s:\n", o.Why)
		shown, omitted := firstOf(calls[o], maxCalls)
		for _, u := range shown {
			a.printf("    %3d  %s\n", u.Count, u.Call)
		}
		if omitted > 0 {
			a.printf("         and %d more (--json lists them)\n", omitted)
		}
		a.printf("    instead: %s\n", o.Instead)
	}
}
