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
		path := strings.TrimPrefix(fleet.ShortPath(src, r.Place().Path()), "/")
		from := "a/" + path
		if !r.Old.Exists {
			from = "/dev/null"
		}
		patch := udiff.Unified(from, "b/"+path, string(r.Old.Unpack().Data), string(r.New.Unpack().Data))
		if !a.terminal {
			a.printf("%s", styled(patch))
			continue
		}
		for text := range strings.Lines(patch) {
			shown := strings.ReplaceAll(strings.TrimRight(text, "\r\n"), "\t", "    ")
			a.printf("%s\n", a.paint(shown, patchColours[text[0]]...))
		}
	}
}
