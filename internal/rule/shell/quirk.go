package shell

import (
	"cmp"
	"slices"
	"strings"
)

// The builds of Claude Code on which the quirks were measured.
var (
	only282 = []string{"2.1.282"}
	only358 = []string{"2.1.358"}
	both    = []string{"2.1.282", "2.1.358"}
	neither []string
)

// Effect is what a quirk means for the verdict on a line.
type Effect uint8

// The effects.
const (
	// Unparsed means that a build may find other commands in the line than [Parse] does.
	Unparsed Effect = iota
	// Opaque means that no wildcard allows the line.
	Opaque
	// Unsure means that the builds differ, or that not every form of the construct was measured.
	Unsure
	// Complex means that a command which only reads may need a rule all the same.
	Complex
	// LosesFolder means that a build may resolve a relative path from the wrong folder.
	LosesFolder
)

// Quirk is a construct for which Claude Code does more than compare each command with the rules.
type Quirk struct {
	// Name identifies the quirk in the corpus of recorded verdicts.
	Name   string
	Effect Effect
	// Builds are those that refuse the recorded case, although its commands would run without the construct.
	// If there are none, the model is only being cautious about other forms of the construct.
	Builds []string
	// Why describes the construct in a clause. The word PROGRAM stands for the command's program.
	Why string
}

// Quirks returns every quirk that [Parse] looks for.
func Quirks() []Quirk { return slices.Clone(quirks[:]) }

// Has reports whether the line has the quirk with a name.
func (l *Line) Has(name string) bool {
	return slices.ContainsFunc(l.quirks, func(id quirkID) bool { return quirks[id].Name == name })
}

// note records that the line has a quirk.
func (l *Line) note(id quirkID) { l.noteFor(id, "") }

// noteFor records that the line has a quirk, in a command that runs program.
func (l *Line) noteFor(id quirkID, program string) {
	l.quirks = append(l.quirks, id)
	why := strings.Replace(quirks[id].Why, "PROGRAM", program, 1)
	switch quirks[id].Effect {
	case Unparsed:
		l.Unparsed = true
		l.Unsure = cmp.Or(l.Unsure, why)
	case Opaque:
		l.Opaque = cmp.Or(l.Opaque, why)
	case Unsure:
		l.Unsure = cmp.Or(l.Unsure, why)
	case Complex:
		l.HasComplexSyntax = true
	case LosesFolder:
		l.LostFolder = why
	}
}
