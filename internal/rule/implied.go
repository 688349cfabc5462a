package rule

import (
	"slices"
	"strings"
)

// A rule can do more than match calls of its own tool, so a rule that is covered
// is not always idle. These two say when it is.

// DenyImplied reports whether a deny list means the same with r as without it.
func DenyImplied(list []Rule, r Rule) bool {
	return coveredBy(list, r, func(other Rule) bool { return !r.reachesPast(other) })
}

// AllowImplied reports whether an allow list means the same with r as without it.
func AllowImplied(list []Rule, r Rule) bool {
	return coveredBy(list, r, func(other Rule) bool {
		return other == r || !other.SkippedInAllow() && !r.reachesPast(other) && !r.vouchesPast(other)
	})
}

// reachesPast reports whether other is a bare tool and r governs more than that
// tool: a path on Read or Edit also judges Write and commands, and a domain on
// WebFetch the sandbox's network.
func (r Rule) reachesPast(other Rule) bool {
	return other.Spec() == "" && r.Spec() != "" && (r.IsPath() || r.Tool() == "WebFetch")
}

// PlainPrograms are those for which a wildcard allows all that an exact rule would.
// For an open set of others, such as find -delete, awk -f and watch, Claude Code
// honours only the exact rule.
var PlainPrograms = []string{"cargo", "docker", "gh", "git", "go", "kubectl", "ls", "make", "npm", "pnpm", "yarn"}

// vouchesPast reports whether r is an exact command that may run where the
// wildcard other would not let it.
func (r Rule) vouchesPast(other Rule) bool {
	program, _, _ := strings.Cut(r.Spec(), " ")
	return r.IsCommand() && other.Spec() != "" && !strings.Contains(r.Spec(), "*") && !slices.Contains(PlainPrograms, program)
}
