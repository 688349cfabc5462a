package claude

import (
	"slices"

	"fleet/internal/confine"
	"fleet/internal/rule"
	"fleet/internal/rule/lazyregexp"
	"fleet/internal/system/realpath"
)

// deniesAbove returns the role's denies as they stand in the folders between a launch in
// another folder and the top of its checkout.
func (l Launch) deniesAbove() []rule.Rule {
	if !l.Elsewhere {
		return nil
	}
	denies := l.Policy.Deny
	// From above, a deny at any depth would also close what a "!" rule opens in the launch folder.
	if slices.ContainsFunc(denies, rule.Rule.CarvesOut) {
		denies = slices.DeleteFunc(slices.Clone(denies), rule.Rule.AtAnyDepth)
	}
	return SandboxLaunch(l.Dir, l.User).DeniesAbove(denies)
}

// patternCharacter matches what has a meaning in a pattern of claudeMdExcludes.
var patternCharacter = lazyregexp.New(`[\\(){}|^$"]`)

// nestedInstructions returns patterns for the instructions in the subfolders of a confined role. The sandbox
// cannot keep a command from making such a file, so the build is told not to load any.
func (l Launch) nestedInstructions() []string {
	if l.Policy.Confine == nil {
		return nil
	}
	subfolders := patternCharacter().ReplaceAllString(realpath.Of(l.Dir), "?") + "/!(.claude)/**/"
	patterns := []string{subfolders + ".claude/**"}
	for _, name := range confine.InstructionFiles {
		patterns = append(patterns, subfolders+name)
	}
	return patterns
}
