package cli

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/fatih/color"

	"fleet/internal/fleet"
	"fleet/internal/manifest"
	"fleet/internal/plan"
)

var patchColours = map[byte][]color.Attribute{'+': {color.FgGreen}, '-': {color.FgRed}, '@': {color.FgCyan}}

// printPatch prints a unified diff. Down a pipe it is exact, so that patch can
// apply it; a terminal gets its control characters escaped.
func printPatch(a *app, p *plan.Plan, src manifest.Source) {
	for _, r := range p.Roles {
		if !r.Writes() {
			continue
		}
		for _, file := range r.Files {
			path := fleet.ShortPath(src, r.PlaceOf(file.Path).Path())
			printFilePatch(a, strings.TrimPrefix(path, "/"), file)
		}
	}
}

func printFilePatch(a *app, path string, file plan.FileChange) {
	from := "a/" + path
	if !file.Old.Exists {
		from = "/dev/null"
	}
	to := "b/" + path
	if !file.New.Exists {
		to = "/dev/null"
	}
	patch := udiff.Unified(from, to, string(file.Old.Data), string(file.New.Data))
	if !a.terminal {
		a.printf("%s", styled(patch))
		return
	}
	for text := range strings.Lines(patch) {
		shown := strings.ReplaceAll(strings.TrimRight(text, "\r\n"), "\t", "    ")
		a.printf("%s\n", a.paint(shown, patchColours[text[0]]...))
	}
}
