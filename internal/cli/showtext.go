package cli

import (
	"slices"
	"strings"

	"github.com/fatih/color"

	"fleet/internal/check"
	"fleet/internal/diag"
	"fleet/internal/fleet"
	"fleet/internal/manifest"
	"fleet/internal/policy"
)

func printRole(a *app, role shownRole, outside []check.Finding, src manifest.Source) {
	a.printf("%s\n", a.paint(role.Name, color.Bold))
	printField(a, "dir", fleet.ShortPath(src, role.Dir))
	printField(a, "user", role.User)
	printField(a, "config_dir", role.ConfigDir)
	printField(a, "hosts", strings.Join(role.Hosts, ", "))
	if role.Retired {
		printField(a, "retired", "true, so it is allowed nothing")
	}
	if role.Reach != nil {
		printField(a, "confined", role.Reach.String())
		printVariables(a, role.Variables)
	}
	printRunsCode(a, role)
	if role.CheckoutInstructions {
		printField(a, "checkout", "a run in another folder also gets that folder's own instructions")
	}
	printField(a, "limits", role.Limits.String())
	if role.RequireVerified {
		printField(a, "verified", "required, so it runs only on a build that it has passed fleet verify on")
	}
	printField(a, "message", role.Message)
	printPolicy(a, role)
	printActionsAndSecrets(a, role)

	if len(outside) == 0 {
		a.printf("\nNothing else grants it more.\n")
		return
	}
	a.printf("\n%s\n", a.paint("Beyond these rules", color.Bold))
	for _, f := range outside {
		a.printf("    %s: %s\n", place(src, f.Pos), f.Message)
		if f.Reason != "" {
			a.printf("        accepted: %s\n", f.Reason)
		}
	}
}

// printRunsCode says what the denies on commands are worth in a role that can run code.
func printRunsCode(a *app, role shownRole) {
	if role.RunsCode.IsZero() {
		return
	}
	holds := "That code is not confined."
	if role.codeIsConfined {
		holds = "The sandbox is what holds that code."
	}
	const steers = ", so a deny on a command only steers the agent.\n"
	printField(a, "runs code", "through "+role.RunsCode.String()+steers+holds)
}

// printVariables lists the variables that confined commands inherit, a few to a line.
func printVariables(a *app, names []string) {
	const namesPerLine = 6
	var lines []string
	for line := range slices.Chunk(names, namesPerLine) {
		lines = append(lines, strings.Join(line, " "))
	}
	printField(a, "variables", strings.Join(lines, "\n"))
}

// printField prints nothing for a value that is not set.
func printField(a *app, name, value string) {
	for line := range strings.Lines(value) {
		a.printf("    %-10s  %s\n", name, strings.TrimSuffix(line, "\n"))
		name = ""
	}
}

func printPolicy(a *app, role shownRole) {
	builtInCount := 0
	if !a.verbose() {
		all := len(role.Deny) + len(role.Settings)
		role.Deny = withoutBuiltIns(role.Deny)
		role.Settings = withoutBuiltIns(role.Settings)
		builtInCount = all - len(role.Deny) - len(role.Settings)
	}
	files := fileLines(role.Files)
	items := slices.Concat(
		role.Allow, role.Deny, role.Directories, role.Settings, role.Hooks, role.Confine, files, role.Servers,
	)
	var valueWidth, layerWidth int
	for _, item := range items {
		layerWidth = max(layerWidth, len(item.Layer))
		if len(item.Value) <= maxValueWidth {
			valueWidth = max(valueWidth, len(item.Value))
		}
	}
	section := func(name string, items []shownItem) {
		if len(items) > 0 {
			a.printf("\n%s\n", a.paint(name, color.Bold))
		}
		for _, item := range items {
			if item.File == "" {
				a.printf("    %-*s  %s\n", valueWidth, item.Value, item.Layer)
			} else {
				pos := diag.Pos{File: item.File, Line: item.Line}
				a.printf("    %-*s  %-*s  %s\n", valueWidth, item.Value, layerWidth, item.Layer, pos)
			}
			if item.Why != "" {
				a.printf("        why: %s\n", item.Why)
			}
		}
	}
	section("allow", role.Allow)
	section("deny", role.Deny)
	section("directories", role.Directories)
	section("settings", role.Settings)
	section("hooks", role.Hooks)
	section("confine", role.Confine)
	section("files", files)
	section("servers", role.Servers)
	if builtInCount > 0 {
		a.printf("\n%s\n", a.paint("lock", color.Bold))
		a.printf("    %d built-in denies and settings, which -v lists\n", builtInCount)
	}
}

func withoutBuiltIns(items []shownItem) []shownItem {
	return slices.DeleteFunc(slices.Clone(items), func(item shownItem) bool {
		return item.Layer == policy.BuiltInLayer
	})
}
