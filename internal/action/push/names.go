package push

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"fleet/internal/action"
	"fleet/internal/rule/lazyregexp"
)

// maxBranchLength keeps a branch's name within what a file system takes for a file's name.
const maxBranchLength = 200

var (
	branchPart = lazyregexp.New(`^[A-Za-z0-9_]([A-Za-z0-9._+-]*[A-Za-z0-9_+-])?$`)
	// ambiguousBranch matches the names that git would take for a commit or for another kind of ref.
	ambiguousBranch = lazyregexp.New(`^((refs|heads|tags|remotes|origin)/|([A-Z_]+_)?HEAD$|[0-9a-fA-F]{40,}$)`)
)

// checkBranch refuses a branch that the action may not write.
func (p *Pusher) checkBranch(branch string) error {
	// Reading a string cannot fail.
	if name, found, _ := p.Host.Secrets.FoundIn(strings.NewReader(branch)); found {
		return action.Refusef("the branch's name holds the value of the secret %s. Choose another name", name)
	}
	allowed := strings.Join(p.Action.Branches, " or ")
	if !isPlainBranch(branch) {
		return action.Refusef("%.200q is not a plain branch name. Give a name that matches %s, "+
			"made of letters, digits, and . _ + - between slashes, with no refs/ in front", branch, allowed)
	}
	if strings.EqualFold(branch, p.Action.Base) {
		return action.Refusef("%s is the base branch, which is never pushed to. Give another name that matches %s",
			branch, allowed)
	}
	for _, pattern := range p.Action.Branches {
		if matchParts(strings.Split(pattern, "/"), strings.Split(branch, "/")) {
			return nil
		}
	}
	return action.Refusef("the branch %s is not allowed. Give a name that matches %s, where * stands for no slash",
		branch, allowed)
}

func isPlainBranch(branch string) bool {
	if len(branch) > maxBranchLength || strings.Contains(branch, "..") || ambiguousBranch().MatchString(branch) {
		return false
	}
	for part := range strings.SplitSeq(branch, "/") {
		if !branchPart().MatchString(part) || strings.HasSuffix(part, ".lock") {
			return false
		}
	}
	return true
}

// matchParts reports whether a valid pattern matches a name, both split at their slashes. The part ** stands for any
// number of parts.
func matchParts(pattern, name []string) bool {
	// reached[i] says that the pattern so far matches the first i parts of the name.
	reached := make([]bool, len(name)+1)
	reached[0] = true
	for _, part := range pattern {
		// A shell negates a class with !, and Go with ^.
		part = strings.ReplaceAll(part, "[!", "[^")
		next := make([]bool, len(reached))
		for i := range next {
			switch {
			case part == "**":
				next[i] = reached[i] || (i > 0 && next[i-1])
			case i > 0 && reached[i-1]:
				next[i], _ = path.Match(part, name[i-1]) // The pattern is valid.
			}
		}
		reached = next
	}
	return reached[len(name)]
}

// protects reports whether a pattern of protect covers a file. As in .gitignore, a pattern with no slash matches at
// any depth, and one that matches a folder covers all that is in it. A link or a submodule is also covered where it
// stands in the place of a folder that leads to a match.
func protects(pattern, file string, isLink bool) bool {
	parts := foldedParts(pattern)
	if !strings.Contains(pattern, "/") {
		parts = slices.Insert(parts, 0, "**")
	}
	name := foldedParts(strings.ReplaceAll(file, `\`, "/"))
	if matchParts(append(parts, "**"), name) {
		return true
	}
	if !isLink {
		return false
	}
	for end := 1; end < len(parts); end++ {
		if parts[end-1] != "**" && matchParts(parts[:end], name) {
			return true
		}
	}
	return false
}

// foldedParts splits a path, and gives one spelling to the names that macOS or Windows take for the same file.
func foldedParts(name string) []string {
	visible := strings.Map(func(char rune) rune {
		if unicode.Is(unicode.Cf, char) {
			return -1
		}
		return char
	}, name)
	folded := norm.NFC.String(cases.Fold().String(norm.NFD.String(visible)))
	parts := strings.Split(folded, "/")
	for i, part := range parts {
		parts[i] = strings.TrimRight(part, `. \`)
	}
	return parts
}
