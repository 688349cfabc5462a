package cli

import (
	"fmt"
	"slices"

	"github.com/fatih/color"

	"fleet/internal/check"
	"fleet/internal/diag"
	"fleet/internal/manifest"
)

func (a *app) printReport(report *check.Report, f *fleet) {
	// The findings come sorted, so those of one severity and code stand together.
	for rest := report.Findings; len(rest) > 0; {
		n := slices.IndexFunc(rest, func(next check.Finding) bool { return next.Code != rest[0].Code || next.Severity != rest[0].Severity })
		if n < 0 {
			n = len(rest)
		}
		a.printKind(rest[:n], f)
		rest = rest[n:]
	}
	found := "no findings"
	if len(report.Findings) > 0 {
		found = diag.Count(report.Count(check.Error), "error") + ", " + diag.Count(report.Count(check.Warning), "warning")
	}
	if n := len(report.Accepted); n > 0 {
		found += fmt.Sprintf(", %d accepted", n)
	}
	a.printf("%s checked: %s.\n", diag.Count(len(f.roles), "role"), found)
}

// printKind prints findings of one code under their roles. A hint that several
// lines share follows the last of them.
func (a *app) printKind(findings []check.Finding, f *fleet) {
	// Past this many lines about different roles, the list says no more than its count.
	const most = 20
	shown := findings
	if len(findings) > most && slices.ContainsFunc(findings, func(x check.Finding) bool { return !slices.Equal(x.Roles, findings[0].Roles) }) {
		shown = findings[:most]
	}
	for i, finding := range shown {
		if i == 0 || !slices.Equal(finding.Roles, shown[i-1].Roles) {
			a.printf("%s%s\n", a.severity(finding), a.paint(inRoles(finding.Roles, len(f.roles)), color.Bold))
		}
		a.printf("    %s: %s\n", place(f.manifest.Source, finding.Pos), finding.Message)
		if i == len(shown)-1 || finding.Hint != shown[i+1].Hint {
			a.printf("    hint: %s\n", finding.Hint)
		}
	}
	if n := len(findings) - len(shown); n > 0 {
		a.printf("%s in %d more places; fleet check ROLE shows a role's, and --json all\n", a.severity(findings[0]), n)
	}
	a.printf("\n")
}

func (a *app) severity(f check.Finding) styled {
	colour := color.FgYellow
	if f.Severity == check.Error {
		colour = color.FgRed
	}
	return a.paint(string(f.Severity), colour, color.Bold) + " " + styled(f.Code)
}

func inRoles(names []string, total int) string {
	const few = 9
	switch {
	case len(names) == 0:
		return ""
	case len(names) > few && len(names) == total:
		return fmt.Sprintf(" in all %d roles", total)
	}
	return " in " + diag.Names(names)
}

// place gives FILE:LINE, with the file as the manifest would name it.
func place(src manifest.Source, pos diag.Pos) string {
	if pos.File != src.Name {
		pos.File = shortPath(src, pos.File)
	}
	pos.Col = 0
	return pos.String()
}
