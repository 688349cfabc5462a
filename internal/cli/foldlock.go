package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"fleet/internal/plan"
	"fleet/internal/policy/change"
	"fleet/internal/rule"
	"fleet/internal/settings"
)

// The texts that stand for fleet's own lock, or for many of its parts.
const (
	wholeLockText = "a call that is not allowed is refused and logged"
	lockPartsText = "fleet's built-in denies and settings"
)

// maxUnfolded is the most parts of the lock that keep a line each.
const maxUnfolded = 3

func addVerboseFlag(cmd *cobra.Command) {
	cmd.Flags().BoolP("verbose", "v", false, "list each part of fleet's own lock")
}

// verbose reports whether the running command has the flag of [addVerboseFlag], and was given it.
func (a *app) verbose() bool {
	verbose, _ := a.flags.GetBool("verbose")
	return verbose
}

// foldLock puts one line in place of the parts of fleet's own lock, so that they do not bury the role's own rules.
// A part that widens keeps its line, unless the role is being unlocked, which has a line that says so.
func foldLock(lines []line) []line {
	isAddedPart := func(l line) bool {
		return l.Op == change.Add && l.Effect != change.Widens && settings.IsLockPart(l.Change)
	}
	text := lockPartsText
	if slices.ContainsFunc(lines, func(l line) bool { return isAddedPart(l) && l.Kind == change.Mode }) {
		text = wholeLockText
	}
	lines = fold(lines, isAddedPart, func(int) change.Change {
		return change.Change{Op: change.Add, Kind: change.Lock, Value: text, Effect: change.Narrows}
	})

	isRestoredDeny := func(l line) bool {
		return l.Drift && l.Op == change.Add && l.Kind == change.Deny && rule.Parse(l.Value).IsLastingDeny()
	}
	lines = fold(lines, isRestoredDeny, func(count int) change.Change {
		value := fmt.Sprintf("%d built-in denies of tools", count)
		return change.Change{Op: change.Add, Kind: change.Deny, Value: value, Effect: change.Narrows, Drift: true}
	})

	if !slices.ContainsFunc(lines, func(l line) bool { return plan.IsUnlock(l.Change) }) {
		return lines
	}
	return slices.DeleteFunc(lines, func(l line) bool { return l.Op == change.Remove && settings.IsLockPart(l.Change) })
}

// fold replaces the lines that match with one at the end. It leaves a few as they are.
func fold(lines []line, matches func(line) bool, summary func(count int) change.Change) []line {
	rest := slices.DeleteFunc(slices.Clone(lines), matches)
	count := len(lines) - len(rest)
	if count <= maxUnfolded {
		return lines
	}
	return append(rest, line{Change: summary(count)})
}
