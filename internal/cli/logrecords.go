package cli

import (
	"cmp"
	"context"
	"time"

	"github.com/fatih/color"

	"fleet/internal/diag"
	"fleet/internal/fleet"
	"fleet/internal/hook"
	"fleet/internal/hook/denylog"
	"fleet/internal/rule"
)

// reasonWidth is the width of the column of reasons. It fits the longest of the common ones.
const reasonWidth = len(hook.DenyRule)

// printRecords prints a line for each record, and returns how many there were.
func printRecords(ctx context.Context, a *app, logs *denylog.Logs, flags logFlags) (count int, err error) {
	printRecord := recordPrinter(a, logs, flags)
	err = logs.Each(ctx, func(e *denylog.Entry) error {
		count++
		return printRecord(e)
	})
	return count, err
}

// followRecords prints each record as it comes, until ctx ends.
func followRecords(ctx context.Context, a *app, logs *fleet.Logs, flags logFlags) error {
	return logs.Follow(ctx, recordPrinter(a, logs.Logs, flags), func(problems diag.List) error {
		err := a.stdout.Flush()
		a.warn(problems...)
		return err
	})
}

func recordPrinter(a *app, logs *denylog.Logs, flags logFlags) func(*denylog.Entry) error {
	if flags.json {
		lines := a.jsonLines()
		return func(e *denylog.Entry) error { return lines.Encode(&e.Record) }
	}
	var hostWidth, roleWidth int
	return func(e *denylog.Entry) error {
		if roleWidth == 0 { // By now every file has been read once.
			roleWidth = columnWidth(1, logs.Roles()...)
		}
		a.printf("%s  ", logTime(e.At))
		if flags.from != "" {
			hostWidth = columnWidth(hostWidth, e.Host)
			a.printf("%-*s  ", hostWidth, e.Host)
		}
		a.printf("%-*s  %-*s  %s", roleWidth, e.Role, reasonWidth, e.Reason, callText(e.Tool, e.Input, e.Truncated))
		if e.Agent != "" {
			a.printf("  %s", a.paint("by "+e.Agent, color.Faint))
		}
		return a.stdout.WriteByte('\n')
	}
}

func logTime(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// callText writes a call as the manifest's expect does.
func callText(tool, input string, truncated bool) string {
	text := rule.Call{Tool: cmp.Or(tool, "an unknown call"), Input: input}.String()
	if truncated {
		text += " [cut short]"
	}
	return text
}
