package lint

import (
	"fmt"
	"slices"

	"fleet/internal/rule"
)

// CodeFinder finds the allow with which a role can run code that it or a stranger wrote: a shell or an
// interpreter, a project's tests or build scripts, or an option that names a program. It remembers its
// answers, since roles share most of their rules. The zero value is ready, and is not safe for concurrent use.
type CodeFinder struct {
	candidates map[rule.Rule]bool
	answers    map[string]bool
}

// Find returns the first such allow that the denies leave open, and whether there is one.
func (f *CodeFinder) Find(allows, denies []rule.Rule) (rule.Rule, bool) {
	if f.candidates == nil {
		f.candidates = map[rule.Rule]bool{}
		f.answers = map[string]bool{}
	}
	for _, allow := range allows {
		if f.isCandidate(allow) && f.survives(allow, denies) {
			return allow, true
		}
	}
	return rule.Rule{}, false
}

// isCandidate reports whether an allow runs code in a role that denies nothing.
func (f *CodeFinder) isCandidate(allow rule.Rule) bool {
	candidate, known := f.candidates[allow]
	if !known {
		candidate = runsCode(allow, nil)
		f.candidates[allow] = candidate
	}
	return candidate
}

func (f *CodeFinder) survives(allow rule.Rule, denies []rule.Rule) bool {
	denies = slices.DeleteFunc(slices.Clone(denies), rule.Rule.IsPath)
	key := fmt.Sprintf("%q %q", allow, denies)
	answer, known := f.answers[key]
	if !known {
		answer = runsCode(allow, denies)
		f.answers[key] = answer
	}
	return answer
}

func runsCode(allow rule.Rule, denies []rule.Rule) bool {
	if allow.CarvesOut() || (!allow.IsCommand() && allow.Runner() == "") {
		return false
	}
	set := rule.NewSet([]rule.Rule{allow}, denies, nil, rule.Place{})
	if _, overruled := set.Overrules(allow); overruled {
		return false
	}
	if allow.Runner() != "" || allow.RunsProjectCode() {
		return true
	}
	return slices.ContainsFunc(RiskyOptions(set, allow), func(option RiskyOption) bool {
		return !option.Publishes || option.InBuild
	})
}
