package check

import (
	"regexp"
	"slices"
	"strings"
)

// filePatterns lists the tools whose specifier Claude Code vets as a path, whether
// or not it goes on to consult it.
var filePatterns = strings.Fields("Edit Glob NotebookEdit NotebookRead Read Write")

// syntaxFlaw finds a specifier that Claude Code refuses to load.
func syntaxFlaw(r listed) flaw {
	spec := r.Spec()
	switch backslashes := len(spec) - len(strings.TrimRight(spec, `\`)); {
	case backslashes%2 == 1:
		return flaw{code: SkippedRule, why: "is skipped, because the backslash escapes its closing parenthesis", advice: "remove the backslash, or double it"}
	case r.Rule.String() == "Bash(:*)":
		return flaw{code: SkippedRule, why: "is skipped, because no command stands before :*", advice: "name a command, as in Bash(git push *)"}
	case strings.Contains(spec, ":*") && slices.Contains(filePatterns, r.Tool()):
		return flaw{code: SkippedRule, why: "is skipped, because :* is for commands only", advice: "write * for part of a name, or /** for all below a folder"}
	}
	return flaw{}
}

// oddlyNamed fits a rule such as "Bash (x)", which Claude Code loads without a word,
// for a tool that does not exist.
var oddlyNamed = regexp.MustCompile(`(?s)^[^()a-z][^()]*(\(.+\))?$`)

// blocksStartup reports whether Claude Code skips r, and stops to warn of that.
func blocksStartup(r listed) bool {
	if !r.WellFormed() && oddlyNamed.MatchString(r.Rule.String()) {
		return r.in == allow && r.SkippedInAllow()
	}
	return toolFlaw(r).code == SkippedRule || webFlaw(r).code == SkippedRule || syntaxFlaw(r).code == SkippedRule
}
