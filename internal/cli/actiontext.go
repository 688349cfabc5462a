package cli

import (
	"strings"

	"fleet/internal/policy/change"
	"fleet/internal/rule/lazyregexp"
)

// maxActionWidth leaves room on one line for the kind before an action's text, and for a verdict after it.
const maxActionWidth = 64

// actionPart matches an action's text up to the next semicolon that is not in quotes.
var actionPart = lazyregexp.New(`(?s)(?:"(?:\\.|[^"\\])*"|.)+?(?:; |$)`)

// beforeOldValue matches a part up to the first ", was " that is not in quotes, and captures what stands before "was".
var beforeOldValue = lazyregexp.New(`(?s)^((?:"(?:\\.|[^"\\])*"|[^"])+?,) was `)

// splitChange returns what stands on a change's own line, and what goes below it. Only a long action has the latter.
func splitChange(c change.Change) (head, rest string) {
	name, text, found := strings.Cut(c.Value, ": ")
	if c.Kind != change.Action || !found || widthOf(c.Value) <= maxActionWidth {
		return c.Value, ""
	}
	return name + ":", text
}

// actionLines gives each part of an action's text a line, and wraps the long ones. Every line starts at column.
func actionLines(column int, text string) []string {
	indent := strings.Repeat(" ", column)
	var lines []string
	for _, part := range actionPart().FindAllString(sprintf("%s", text), -1) {
		part = strings.TrimSuffix(part, " ")
		// The old value goes below the new one, where the two are easy to compare.
		if match := beforeOldValue().FindStringSubmatch(part); match != nil {
			now := match[1]
			lines = append(lines, wrapHanging(indent, indent+wrapIndent, now)...)
			part = strings.TrimPrefix(part, now+" ")
		}
		lines = append(lines, wrapHanging(indent, indent+wrapIndent, part)...)
	}
	return lines
}

// printBelowChange prints the rest that [splitChange] returned.
func printBelowChange(a *app, kindWidth int, rest string) {
	const margin = len("    + ") + columnGap
	for _, text := range actionLines(margin+kindWidth, rest) {
		a.printf("%s\n", styled(text))
	}
}
