package cli

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/fatih/color"

	"fleet/internal/check"
	"fleet/internal/diag"
	"fleet/internal/fleet"
	"fleet/internal/manifest"
)

func printReport(a *app, report *check.Report, f *fleet.Fleet) {
	// The findings come sorted, so those of one severity and code stand together.
	for rest := report.Findings; len(rest) > 0; {
		n := slices.IndexFunc(rest, func(next check.Finding) bool {
			return next.Code != rest[0].Code || next.Severity != rest[0].Severity
		})
		if n < 0 {
			n = len(rest)
		}
		printFindingsOfCode(a, rest[:n], f)
		rest = rest[n:]
	}
	found := "no findings"
	if len(report.Findings) > 0 {
		errorCount := diag.Count(report.Count(check.Error), "error")
		warningCount := diag.Count(report.Count(check.Warning), "warning")
		found = errorCount + ", " + warningCount
	}
	if n := len(report.Accepted); n > 0 {
		found += fmt.Sprintf(", %d accepted", n)
	}
	if report.Undecided > 0 {
		found += ", " + diag.Count(report.Undecided, "expect case") + " left to fleet verify"
	}
	a.printf("%s checked: %s.\n", diag.Count(len(f.Roles), "role"), found)
}

// mergedFinding stands for several findings that differ only in their places and roles.
type mergedFinding struct {
	check.Finding
	places []diag.Pos
}

func mergeFindings(findings []check.Finding) []*mergedFinding {
	type wording struct{ message, hint string }
	var all []*mergedFinding
	byWording := map[wording]*mergedFinding{}
	for _, f := range findings {
		key := wording{message: f.Message, hint: f.Hint}
		merged := byWording[key]
		if merged == nil {
			merged = &mergedFinding{Finding: check.Finding{Cause: f.Cause}}
			byWording[key] = merged
			all = append(all, merged)
		}
		merged.places = append(merged.places, f.Pos)
		merged.Roles = append(merged.Roles, f.Roles...)
	}
	for _, merged := range all {
		slices.Sort(merged.Roles)
		merged.Roles = slices.Compact(merged.Roles)
	}
	return all
}

// printFindingsOfCode prints findings of one code under their roles. A hint that several
// of them share follows the last.
func printFindingsOfCode(a *app, findings []check.Finding, f *fleet.Fleet) {
	merged := mergeFindings(findings)
	for i, finding := range merged {
		if i == 0 || !slices.Equal(finding.Roles, merged[i-1].Roles) {
			roles := a.paint(inRoles(finding.Roles, len(f.Roles)), color.Bold)
			a.printf("%s%s\n", severityText(a, finding.Finding), roles)
		}
		printFinding(a, finding, f.Manifest.Source)
		if i == len(merged)-1 || finding.Hint != merged[i+1].Hint {
			a.printf("    hint: %s\n", finding.Hint)
		}
	}
	a.printf("\n")
}

func printFinding(a *app, finding *mergedFinding, src manifest.Source) {
	if len(finding.places) == 1 {
		a.printf("    %s: %s\n", place(src, finding.Pos), finding.Message)
		return
	}
	const maxPlaces = 12
	a.printf("    in %d places: %s\n", len(finding.places), finding.Message)
	shown, omitted := firstOf(finding.places, maxPlaces)
	for _, pos := range shown {
		a.printf("        %s\n", place(src, pos))
	}
	if omitted > 0 {
		a.printf("        and %d more (--json lists them)\n", omitted)
	}
}

func severityText(a *app, f check.Finding) styled {
	colour := color.FgYellow
	if f.Severity == check.Error {
		colour = color.FgRed
	}
	return a.paint(string(f.Severity), colour, color.Bold) + " " + styled(f.Code)
}

func inRoles(names []string, total int) string {
	const maxNames = 9
	switch {
	case len(names) == 0:
		return ""
	case len(names) > maxNames && len(names) == total:
		return fmt.Sprintf(" in all %d roles", total)
	}
	return " in " + diag.Names(names)
}

// place gives FILE:LINE, with the file as the manifest would name it.
func place(src manifest.Source, pos diag.Pos) string {
	if pos.File != src.Name && filepath.IsAbs(pos.File) {
		pos.File = fleet.ShortPath(src, pos.File)
	}
	pos.Col = 0
	return pos.String()
}
