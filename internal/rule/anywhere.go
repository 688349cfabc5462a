package rule

import (
	"slices"
	"strings"
	"sync"
)

// elsewhere is a second place for a role whose folder and home are not known. It shares no folder
// with the zero [Place], and it is deep, so that a few ".." do not lead to the root. Its names are
// short, because a proof reads the whole path.
var elsewhere = Place{
	Project: strings.Repeat("/P", 16),
	Home:    strings.Repeat("/H", 16),
}

// Anywhere is the rules of a role whose folder and home could have any name. What it proves holds
// wherever they are. A [Set] at the zero [Place] has to call them something, and so would take
// Read(~/**) to cover a rule that happens to spell that name.
type Anywhere struct {
	unnamed *Set
	// byAnchor holds, at another place, the rules that can be compared with a path from each anchor.
	byAnchor map[Anchor]func() *Set
}

// NewAnywhere is [NewSet] for a role at an unknown place.
func NewAnywhere(allow, deny []Rule, directories []string) *Anywhere {
	a := &Anywhere{
		unnamed:  NewSet(allow, deny, directories, Place{}),
		byAnchor: map[Anchor]func() *Set{},
	}
	for _, anchor := range []Anchor{ProjectAnchor, HomeAnchor, RootAnchor} {
		a.byAnchor[anchor] = sync.OnceValue(func() *Set {
			return NewSet(startingAt(anchor, allow), startingAt(anchor, deny), directories, elsewhere)
		})
	}
	return a
}

// Covers is [Set.Covers]. The answer is Unknown if it depends on where the folder or the home is.
func (a *Anywhere) Covers(list List, r Rule) (Answer, Rule, Call) {
	answer, by, outside := a.unnamed.Covers(list, r)
	if answer == Yes && !a.coversElsewhere(list, r) {
		return Unknown, Rule{}, Call{}
	}
	return answer, by, outside
}

// ProvablyCovers is [Set.ProvablyCovers].
func (a *Anywhere) ProvablyCovers(list List, r Rule) (by Rule, proven bool) {
	by, proven = a.unnamed.ProvablyCovers(list, r)
	if !proven || !a.coversElsewhere(list, r) {
		return Rule{}, false
	}
	return by, true
}

// PlainlyCovers reports whether it takes no search to see that [Anywhere.Covers] would say Yes.
func (a *Anywhere) PlainlyCovers(list List, r Rule) bool {
	anchor, isPath := r.start()
	return a.unnamed.plainlyCovers(list, r) && (!isPath || a.byAnchor[anchor]().plainlyCovers(list, r))
}

// plainlyCovers reports whether r has one pattern, and a rule of the list takes every text that starts as that does.
func (s *Set) plainlyCovers(list List, r Rule) bool {
	terms := r.terms(list, s.at)
	if len(terms) != 1 || terms[0].exact || r.CarvesOut() {
		return false
	}
	pattern := terms[0].pattern
	l := s.index(list)[terms[0].field]
	if l == nil || l.carveOuts {
		return false
	}
	return slices.ContainsFunc(l.matching(pattern.Prefix()), func(i int) bool {
		return !l.terms[i].unsure && l.terms[i].pattern.TakesAllOf(pattern)
	})
}

// Samples returns the rules at places that have no folder in common, for a question about one path.
func (a *Anywhere) Samples() []*Set { return []*Set{a.unnamed, a.byAnchor[ProjectAnchor]()} }

// coversElsewhere reports whether what was proved at the zero [Place] also holds at another.
func (a *Anywhere) coversElsewhere(list List, r Rule) bool {
	anchor, isPath := r.start()
	if !isPath && !slices.ContainsFunc(r.terms(list, Place{}), term.dependsOnPlace) {
		return true
	}
	_, proven := a.byAnchor[anchor]().ProvablyCovers(list, r)
	return proven
}

// dependsOnPlace reports whether a proof about t may look at paths. One about an exact command checks its files.
func (t term) dependsOnPlace() bool { return t.exact || t.field.subject() == PathSubject }

// start returns the folder that a path rule starts from, and whether r is a path rule.
// A path without an anchor starts from the project.
func (r Rule) start() (anchor Anchor, isPath bool) {
	anchor, _, isPath = r.Anchor()
	if !isPath || anchor == NoAnchor {
		return ProjectAnchor, isPath
	}
	return anchor, true
}

// startingAt leaves out the path rules that start from another anchor, since what they match
// below this one depends on where it is. A rule for any depth below the root is moved to the anchor.
func startingAt(anchor Anchor, rules []Rule) []Rule {
	prefix := "/"
	if anchor == HomeAnchor {
		prefix = "~/"
	}
	var kept []Rule
	for _, r := range rules {
		start, isPath := r.start()
		switch {
		case !isPath, start == anchor, r.CarvesOut():
			kept = append(kept, r)
		case r.Spec() == "//**", strings.HasPrefix(r.Spec(), "//**/"):
			kept = append(kept, withSpec(r.Tool(), prefix+strings.TrimPrefix(r.Spec(), "//")))
		}
	}
	return kept
}
