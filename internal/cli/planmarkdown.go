package cli

import (
	"fmt"
	"slices"
	"strings"

	"fleet/internal/diag"
	"fleet/internal/manifest"
	"fleet/internal/plan"
	"fleet/internal/policy/change"
)

// maxCommentBytes leaves room for the closing note, and for a few lines of a workflow's own, within the 65,536
// characters that GitHub takes in a comment.
const maxCommentBytes = 60_000

// commentItem is one entry of a list in a comment, with the headings that it stands under. All are Markdown.
type commentItem struct {
	section, roles, text string
	widens               bool
}

// planComment is what a comment for a pull request reports.
type planComment struct {
	plan   *plan.Plan
	groups []*group
	// summary counts the roles, in fleet's own words.
	summary string
	// notices are about the roles that left the manifest.
	notices []string
	// errors are the reasons for which the plan is incomplete.
	errors []error
}

// printPlanMarkdown prints a plan as a comment for a pull request.
func printPlanMarkdown(a *app, p *plan.Plan, src manifest.Source, summary string) {
	a.colour = false
	comment := planComment{
		plan:    p,
		groups:  groupLinesIn(p, a.planDetail()),
		summary: summary,
		errors:  slices.Concat(diag.Split(a.mistakes), diag.Split(p.Err())),
	}
	for _, removed := range p.Removed {
		comment.notices = append(comment.notices, strings.TrimPrefix(string(removedNotice(a, removed, src)), "? "))
	}
	a.printf("%s", styled(comment.markdown()))
}

// markdown returns the comment. What does not fit is left out from the end, and counted. The verdict at the top is
// about the whole plan, and the changes that widen are the last to go.
func (c planComment) markdown() string {
	var text strings.Builder
	text.WriteString(c.verdict())
	items := c.items()
	var last commentItem
	for i, item := range items {
		next := item.after(last)
		if text.Len()+len(next) > maxCommentBytes {
			text.WriteString(omissionNote(items[i:]))
			break
		}
		text.WriteString(next)
		last = item
	}
	return text.String()
}

// verdict returns the top of the comment, which says whether any role can do more.
func (c planComment) verdict() string {
	widened := c.plan.Names(func(r *plan.Role) bool { return change.AnyWidens(r.Changes) })
	text := "## fleet: nothing widens\n\n"
	switch {
	case len(widened) > 0:
		text = fmt.Sprintf("## fleet: this WIDENS %s\n\n", diag.Count(len(widened), "role"))
		text += "> [!WARNING]\n> This change gives more access to " + roleNames(widened) + ".\n\n"
	case len(c.errors) > 0:
		text = "## fleet: the comparison is incomplete\n\n"
	}
	if len(c.errors) > 0 {
		text += "> [!CAUTION]\n> Not every role could be compared, so more may widen than is shown here.\n\n"
	}
	return text + c.summary + "\n"
}

// items returns all that the comment lists, with the most important first.
func (c planComment) items() []commentItem {
	var widening, others []commentItem
	for _, g := range c.groups {
		names := make([]string, len(g.Holders))
		for i, r := range g.Holders {
			names[i] = r.Role
		}
		roles := "In " + roleNames(names) + ":"
		examples := examplesOf(g.Holders[0])
		for _, l := range g.Items {
			l.Example = examples[l.Value]
			item := commentItem{section: "Other changes", roles: roles, text: changeMarkdown(l)}
			if l.Effect != change.Widens {
				others = append(others, item)
				continue
			}
			item.section = "Changes that widen"
			item.widens = true
			widening = append(widening, item)
		}
	}
	return slices.Concat(
		widening,
		plainItems("Errors", c.errors),
		plainItems("Roles that left", c.notices),
		plainItems("Warnings", c.plan.Warnings),
		others,
	)
}

// plainItems returns a section that lists messages.
func plainItems[T any](section string, messages []T) []commentItem {
	items := make([]commentItem, len(messages))
	for i, message := range messages {
		items[i] = commentItem{section: section, text: codeSpan(fmt.Sprint(message))}
	}
	return items
}

// after returns the item with those of its headings that the item before it does not have.
func (item commentItem) after(last commentItem) string {
	text := ""
	startsSection := item.section != last.section
	if startsSection {
		text += "\n### " + item.section + "\n"
	}
	if startsSection || item.roles != last.roles {
		if item.roles != "" {
			text += "\n" + item.roles + "\n"
		}
		text += "\n"
	}
	return text + "- " + item.text + "\n"
}

func changeMarkdown(l line) string {
	text := fmt.Sprintf("%s %s %s", l.Op, l.Kind, codeSpan(l.Value))
	switch l.Effect {
	case change.Widens:
		text = "**WIDENS:** " + text
	case change.Narrows:
		text += " (narrows)"
	case change.Neutral:
	}
	if details := l.Details(); details != "" {
		text += ", " + codeSpan(details)
	}
	if l.Drift {
		text += ", which undoes an edit by hand"
	}
	if l.Effect == change.Widens && !l.Example.IsZero() && l.Example.String() != l.Value {
		text += "\n  - lets through " + codeSpan(l.Example.String())
	}
	if l.Why != "" {
		text += "\n  - why: " + codeSpan(l.Why)
	}
	return text
}

// roleNames lists roles, and counts those past the first few.
func roleNames(names []string) string {
	const maxNames = 30
	shown, omitted := firstOf(names, maxNames)
	spans := make([]string, len(shown))
	for i, name := range shown {
		spans[i] = codeSpan(name)
	}
	text := strings.Join(spans, ", ")
	if omitted > 0 {
		text += fmt.Sprintf(" and %d more", omitted)
	}
	return text
}

// omissionNote says how much did not fit, and whether any of it widens.
func omissionNote(omitted []commentItem) string {
	widening := 0
	for _, item := range omitted {
		if item.widens {
			widening++
		}
	}
	among := "None of them widens."
	if widening > 0 {
		among = fmt.Sprintf("**%d of them WIDEN.**", widening)
	}
	const note = "\n> [!CAUTION]\n> This comment is too long, and leaves out %s. %s Run `fleet diff` to read them.\n"
	return fmt.Sprintf(note, diag.Count(len(omitted), "line"), among)
}
