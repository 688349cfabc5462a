package lint

import (
	"slices"
	"strings"
	"unicode"

	"fleet/internal/rule"
	"fleet/internal/rule/lazyregexp"
)

var (
	homeVariable    = lazyregexp.New(`^/*\$(?:HOME|\{HOME\})/`)
	projectVariable = lazyregexp.New(`^/*\$\{?(?:CLAUDE_PROJECT_DIR|PWD)\}?/`)
	// anyVariable leaves out names such as $id.ts and $RECYCLE.BIN.
	anyVariable = lazyregexp.New(`\$\{[A-Z_]+\}|(?:^|/)\$[A-Z_]+(?:/|$)`)
	braces      = lazyregexp.New(`\{[^{}]*,[^{}]*\}`)
)

// literalFlaw finds what a shell would expand and a path rule does not.
func literalFlaw(r rule.Rule, at rule.Place) Flaw {
	const unexpanded = "never matches, because variables are not expanded"
	const spellOut = "write the path from the root as //PATH, or from home as ~/PATH"
	spec := r.Spec()
	hasDollar := strings.Contains(spec, "$")
	switch {
	case hasDollar && homeVariable().MatchString(spec):
		return Flaw{Kind: PathLiteral, Why: unexpanded, Fix: r.WithSpec(homeVariable().ReplaceAllString(spec, "~/"))}
	case hasDollar && projectVariable().MatchString(spec):
		fix := r.WithSpec(projectVariable().ReplaceAllString(spec, "/"))
		// $PWD/etc is in the role's folder, and as /etc it would be taken for the system's.
		if anchorFlaw(fix, at).Kind != "" {
			fix = r.WithSpec("." + fix.Spec())
		}
		return Flaw{Kind: PathLiteral, Why: unexpanded, Fix: fix}
	case hasDollar && anyVariable().MatchString(spec):
		return Flaw{Kind: PathLiteral, Why: unexpanded, Advice: spellOut}
	case strings.Contains(spec, "{") && braces().MatchString(spec):
		const why = "never matches, because braces are not expanded"
		return Flaw{Kind: PathLiteral, Why: why, Advice: "write one rule for each alternative"}
	case strings.IndexFunc(spec, unicode.IsSpace) == 0:
		// Claude Code trims the end of a path, but not its start.
		return paddingFlaw(r, PathLiteral, "path")
	case strings.Contains("/"+spec+"/", "/../"):
		return Flaw{Kind: PathLiteral, Why: "never matches, because .. is not resolved", Advice: spellOut}
	}
	return Flaw{}
}

// systemFolders are at the root of a file system, and seldom of a project.
var systemFolders = []string{
	"Applications", "Library", "System", "Users", "Volumes", "boot", "dev", "etc", "home", "mnt",
	"nix", "opt", "private", "proc", "root", "run", "sbin", "srv", "sys", "tmp", "usr", "var",
}

// anchorFlaw finds /etc/x where //etc/x was meant: the role has no such folder, and the file system has.
func anchorFlaw(r rule.Rule, at rule.Place) Flaw {
	anchor, pattern, isPath := r.Anchor()
	if !isPath || anchor != rule.ProjectAnchor || at.Exists == nil {
		return Flaw{}
	}
	first, rest, _ := strings.Cut(pattern, "/")
	second, _, _ := strings.Cut(rest, "/")
	isAtRoot := slices.Contains(systemFolders, first) || (second != "" && at.Exists("/"+first+"/"+second))
	inProject := at.Abs(rule.Call{Tool: "Read", Input: "./" + first})
	if !isAtRoot || at.Exists(inProject) {
		return Flaw{}
	}
	why := "looks below the role's folder, which has no " + first + "; the root of the file system is //"
	return Flaw{Kind: PathAnchor, Why: why, Fix: r.WithSpec("/" + r.Spec())}
}
