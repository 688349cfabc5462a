package lint

import (
	"strings"
	"sync"

	"fleet/internal/rule"
	"fleet/internal/rule/shell"
)

// readOnlyCommands is [shell.ReadOnlyExamples], worked out once.
var readOnlyCommands = sync.OnceValue(shell.ReadOnlyExamples)

// MissedWithArguments finds a call that the role can make, and that is the command of an exact
// deny with more arguments. The deny Bash(git) misses git status in this way.
func MissedWithArguments(set *rule.Set, deny rule.Rule) (rule.Call, bool) {
	words, wildcard := deny.Words()
	if deny.Tool() != "Bash" || wildcard || len(words) == 0 {
		return rule.Call{}, false
	}
	prefix := strings.Join(words, " ") + " "
	candidates := []string{prefix + "12"}
	for _, command := range readOnlyCommands() {
		if strings.HasPrefix(command, prefix) {
			candidates = append(candidates, command)
		}
	}
	for _, command := range candidates {
		call := rule.Call{Tool: "Bash", Input: command}
		if set.Judge(call).Allowed == rule.Yes {
			return call, true
		}
	}
	return rule.Call{}, false
}
