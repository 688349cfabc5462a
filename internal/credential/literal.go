package credential

import (
	"slices"
	"strings"

	"fleet/internal/rule/lazyregexp"
)

var (
	// prefixedToken needs a long run after its prefix, which a name such as npm_config_registry does not have.
	prefixedToken = lazyregexp.New(`\b` + tokenPrefix + `[\w.-]*?[A-Za-z0-9]{16}`)
	privateKey    = lazyregexp.New(`-----BEGIN [A-Z ]*PRIVATE KEY-----\s+[A-Za-z0-9+/]{16}`)
	// passwordInAddress leaves out a password that is a variable or a template.
	passwordInAddress = lazyregexp.New(`://[^/\s@:]*:[^/\s@${}%]+@`)
)

// WrittenOut reports whether a command holds the value of a credential. It is stricter than [In], which also takes
// the name of a secret, as in --secret=github, or a reference to one, as in "Bearer $TOKEN".
func WrittenOut(command string) bool {
	if prefixedToken().MatchString(command) || privateKey().MatchString(command) {
		return true
	}
	if passwordInAddress().MatchString(command) {
		return true
	}
	folded := foldCase(command)
	for _, shape := range shapes {
		for _, match := range shape.findAll(command, folded) {
			found := lastGroup(match)
			if isRandomValue(command[found.start:found.end]) {
				return true
			}
		}
	}
	return false
}

// isRandomValue leaves out a path, which often has a hash in it.
func isRandomValue(text string) bool {
	return !strings.HasPrefix(text, "/") && slices.ContainsFunc(longRun().FindAllString(text, -1), looksRandom)
}
