package credential

import (
	"regexp/syntax"
	"slices"
	"testing"
)

// anyText stands for a part of a match that is not spelled out. No clue holds it.
const anyText = "…"

// outlines returns every way through a pattern, with anyText for what repeats and for large classes.
func outlines(pattern *syntax.Regexp) []string {
	var found []string
	switch pattern.Op {
	case syntax.OpLiteral:
		found = []string{string(pattern.Rune)}
	case syntax.OpCharClass:
		found = classOutlines(pattern.Rune)
	case syntax.OpEmptyMatch:
		found = []string{""}
	case syntax.OpQuest:
		found = append(outlines(pattern.Sub[0]), "")
	case syntax.OpAlternate, syntax.OpCapture:
		for _, choice := range pattern.Sub {
			found = append(found, outlines(choice)...)
		}
	case syntax.OpConcat:
		found = []string{""}
		for _, part := range pattern.Sub {
			found = joinEach(found, outlines(part))
		}
	default:
		found = []string{anyText}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

func classOutlines(ranges []rune) (found []string) {
	const mostSpelledOut = 5
	for bounds := range slices.Chunk(ranges, 2) {
		for c := bounds[0]; c <= bounds[1]; c++ {
			if len(found) == mostSpelledOut {
				return []string{anyText}
			}
			found = append(found, string(c))
		}
	}
	return found
}

func joinEach(starts, ends []string) (joined []string) {
	for _, start := range starts {
		for _, end := range ends {
			joined = append(joined, start+end)
		}
	}
	return joined
}

func TestEveryMatchOfAShapeHoldsOneOfItsClues(t *testing.T) {
	for _, each := range slices.Concat(shapes, []shape{afterSecretWord}) {
		parsed, err := syntax.Parse(each.pattern().String(), syntax.Perl)
		if err != nil {
			t.Fatal(err)
		}
		for _, outline := range outlines(parsed) {
			if !each.hasClueIn(foldCase(outline)) {
				t.Errorf("%s matches %q, which has none of the clues %q", each.pattern(), outline, each.clues)
				break
			}
		}
	}
}

func TestAClueIsFoundInEverySpellingThatItsPatternTakes(t *testing.T) {
	for _, name := range []string{"SeCrEt", "\u017fecret", "to\u212aen"} {
		if got := Mask(name + "=dummy"); got != name+"="+Placeholder {
			t.Errorf("the value of %s is masked as %s", name, got)
		}
	}
}
