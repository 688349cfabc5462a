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
		n := slices.IndexFunc(rest, func(next check.Finding) bool { return next.Code != rest[0].Code || next.Severity != rest[0].Severity })
		if n < 0 {
			n = len(rest)
		}
		printKind(a, rest[:n], f)
		rest = rest[n:]
	}
	found := "no findings"
	if len(report.Findings) > 0 {
		found = diag.Count(report.Count(check.Error), "error") + ", " + diag.Count(report.Count(check.Warning), "warning")
	}
	if n := len(report.Accepted); n > 0 {
		found += fmt.Sprintf(", %d accepted", n)
	}
	if report.Undecided > 0 {
		found += ", " + diag.Count(report.Undecided, "expect case") + " left to fleet verify"
	}
	a.printf("%s checked: %s.\n", diag.Count(len(f.Roles), "role"), found)
}

// remark is findings that differ only in their places and roles.
type remark struct {
	check.Finding
	places []diag.Pos
}

func remarksOf(findings []check.Finding) []*remark {
	var remarks []*remark
	byText := map[[2]string]*remark{}
	for _, f := range findings {
		text := [2]string{f.Message, f.Hint}
		if byText[text] == nil {
			byText[text] = &remark{Finding: check.Finding{Cause: f.Cause}}
			remarks = append(remarks, byText[text])
		}
		e := byText[text]
		e.places, e.Roles = append(e.places, f.Pos), append(e.Roles, f.Roles...)
	}
	for _, e := range remarks {
		slices.Sort(e.Roles)
		e.Roles = slices.Compact(e.Roles)
	}
	return remarks
}

// printKind prints findings of one code under their roles. A hint that several
// of them share follows the last.
func printKind(a *app, findings []check.Finding, f *fleet.Fleet) {
	remarks := remarksOf(findings)
	for i, e := range remarks {
		if i == 0 || !slices.Equal(e.Roles, remarks[i-1].Roles) {
			a.printf("%s%s\n", severityText(a, e.Finding), a.paint(inRoles(e.Roles, len(f.Roles)), color.Bold))
		}
		printRemark(a, e, f.Manifest.Source)
		if i == len(remarks)-1 || e.Hint != remarks[i+1].Hint {
			a.printf("    hint: %s\n", e.Hint)
		}
	}
	a.printf("\n")
}

func printRemark(a *app, e *remark, src manifest.Source) {
	if len(e.places) == 1 {
		a.printf("    %s: %s\n", place(src, e.Pos), e.Message)
		return
	}
	const most = 12
	a.printf("    in %d places: %s\n", len(e.places), e.Message)
	for _, pos := range e.places[:min(most, len(e.places))] {
		a.printf("        %s\n", place(src, pos))
	}
	if len(e.places) > most {
		a.printf("        and %d more (--json lists them)\n", len(e.places)-most)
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
	if pos.File != src.Name && filepath.IsAbs(pos.File) {
		pos.File = fleet.ShortPath(src, pos.File)
	}
	pos.Col = 0
	return pos.String()
}
