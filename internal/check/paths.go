package check

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"fleet/internal/rule"

	"mvdan.cc/sh/v3/pattern"
)

var (
	homeVariable    = regexp.MustCompile(`^/*\$(?:HOME|\{HOME\})/`)
	projectVariable = regexp.MustCompile(`^/*\$\{?(?:CLAUDE_PROJECT_DIR|PWD)\}?/`)
	// anyVariable leaves out names such as $id.ts and $RECYCLE.BIN.
	anyVariable = regexp.MustCompile(`\$\{[A-Z_]+\}|(?:^|/)\$[A-Z_]+(?:/|$)`)
	braces      = regexp.MustCompile(`\{[^{}]*,[^{}]*\}`)
)

// literalFlaw finds what a shell would expand and a path rule does not.
func literalFlaw(r rule.Rule) flaw {
	const unexpanded = "never matches, because variables are not expanded"
	const spellOut = "write the path from the root as //PATH, or from home as ~/PATH"
	spec := r.Spec()
	switch {
	case homeVariable.MatchString(spec):
		return flaw{code: PathLiteral, why: unexpanded, meant: withSpec(r.Tool(), homeVariable.ReplaceAllString(spec, "~/"))}
	case projectVariable.MatchString(spec):
		return flaw{code: PathLiteral, why: unexpanded, meant: withSpec(r.Tool(), projectVariable.ReplaceAllString(spec, "/"))}
	case anyVariable.MatchString(spec):
		return flaw{code: PathLiteral, why: unexpanded, advice: spellOut}
	case braces.MatchString(spec):
		return flaw{code: PathLiteral, why: "never matches, because braces are not expanded", advice: "write one rule for each alternative"}
	// Claude Code trims the end of a path, but not its start.
	case strings.IndexFunc(spec, unicode.IsSpace) == 0:
		return unspaced(r, PathLiteral, "path")
	case slices.Contains(strings.Split(spec, "/"), ".."):
		return flaw{code: PathLiteral, why: "never matches, because .. is not resolved", advice: spellOut}
	}
	return flaw{}
}

// systemFolders are at the root of a file system, and seldom of a project.
var systemFolders = strings.Fields("Applications Library System Users Volumes boot dev etc home mnt nix opt private proc root run sbin srv sys tmp usr var")

// fromProject returns the path of a /path rule, which starts at the role's folder.
func fromProject(r rule.Rule) (string, bool) {
	path, ok := strings.CutPrefix(r.Spec(), "/")
	return path, ok && r.IsPath() && !strings.HasPrefix(path, "/")
}

// misanchored finds /etc/x where //etc/x was meant: the role has no such folder,
// and the file system is known to.
func misanchored(rc *roleChecker, r rule.Rule) flaw {
	path, ok := fromProject(r)
	if !ok {
		return flaw{}
	}
	first, rest, _ := strings.Cut(path, "/")
	second, _, _ := strings.Cut(rest, "/")
	atRoot := slices.Contains(systemFolders, first) || second != "" && rc.present.Get("/"+first+"/"+second, exists)
	if !atRoot || exists(filepath.Join(rc.dir, first)) {
		return flaw{}
	}
	why := "looks below the role's folder, which has no " + first + "; the root of the file system is //"
	return flaw{code: PathAnchor, why: why, meant: withSpec(r.Tool(), "//"+path)}
}

// glob is a path rule as it stands for one role: a folder, and a pattern below it.
type glob struct{ base, pattern string }

// globOf anchors a rule. A tool with no path reaches every file.
func globOf(rc *roleChecker, r rule.Rule) glob {
	spec := strings.TrimPrefix(r.Spec(), "!")
	if spec == "" || spec == "*" {
		return glob{"/", "**"}
	}
	spec = trimEnd(spec)
	for _, anchor := range []glob{{"/", "//"}, {rc.user.Home, "~/"}, {rc.dir, "/"}, {rc.dir, "./"}} {
		if rest, ok := strings.CutPrefix(spec, anchor.pattern); ok {
			return glob{anchor.base, rest}
		}
	}
	if !strings.Contains(strings.TrimSuffix(spec, "/"), "/") {
		spec = "**/" + spec
	}
	return glob{rc.dir, spec}
}

// prefix is the text that every path which g matches starts with.
func (g glob) prefix() string {
	literal := g.pattern
	if i := strings.IndexAny(literal, `*?[\`); i >= 0 {
		literal = literal[:i]
	}
	return strings.TrimSuffix(g.base, "/") + "/" + literal
}

// matches reports whether g matches path or a folder above it.
func (c *checker) matches(g glob, path string) bool {
	below, ok := strings.CutPrefix(path, strings.TrimSuffix(g.base, "/")+"/")
	if !ok || !strings.HasPrefix(path, g.prefix()) {
		return false
	}
	re := c.patterns.Get(g.pattern, compileGlob)
	return re != nil && re.MatchString(below)
}

// compileGlob returns nil for a malformed pattern.
func compileGlob(text string) *regexp.Regexp {
	expr, err := pattern.Regexp(strings.TrimSuffix(text, "/"), pattern.Filenames|pattern.GlobLeadingDot)
	if err != nil {
		return nil
	}
	re, _ := regexp.Compile("^(?:" + expr + ")(?:/|$)")
	return re
}
