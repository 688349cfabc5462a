package rule

import (
	"strings"
	"sync"
)

// readOnlyCommands is [ReadOnlyExamples], worked out once.
var readOnlyCommands = sync.OnceValue(ReadOnlyExamples)

// MissedWithArguments finds a call that the role can make, and that is the command of an exact
// deny with more arguments. The deny Bash(git) misses git status in this way.
func (s *Set) MissedWithArguments(deny Rule) (Call, bool) {
	words, wildcard := deny.Words()
	if deny.Tool() != "Bash" || wildcard || len(words) == 0 {
		return Call{}, false
	}
	prefix := strings.Join(words, " ") + " "
	candidates := []string{prefix + "12"}
	for _, command := range readOnlyCommands() {
		if strings.HasPrefix(command, prefix) {
			candidates = append(candidates, command)
		}
	}
	for _, command := range candidates {
		call := Call{Tool: "Bash", Input: command}
		if s.Judge(call).Allowed == Yes {
			return call, true
		}
	}
	return Call{}, false
}
