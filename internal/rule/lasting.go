package rule

import (
	"slices"
	"strings"
	"sync"
)

// remoteAgents is the tool that starts agents on other machines, and remoteSubagent is the other way to start one.
const remoteAgents = "RemoteTrigger"

var remoteSubagent = Parse("Agent(isolation:remote)")

// LastingDenies returns a deny for each tool that outlives a run or reaches outside it,
// except for those that one of allows names. Most of them would run with no rule. The list must not be changed.
func LastingDenies(allows []Rule) []Rule {
	var allowed []string
	for _, allow := range allows {
		if allow.IsWholeTool() {
			allowed = append(allowed, toolNamed(allow.Tool()).Name)
		}
	}
	if allowed == nil {
		return allLastingDenies()
	}
	return lastingDeniesBut(allowed)
}

var allLastingDenies = sync.OnceValue(func() []Rule { return slices.Clip(lastingDeniesBut(nil)) })

func lastingDeniesBut(allowed []string) []Rule {
	denies := make([]Rule, 0, len(lastingTools)+1)
	for _, tool := range lastingTools {
		if !slices.Contains(allowed, tool.name) {
			denies = append(denies, tool.deny)
		}
	}
	if !slices.Contains(allowed, remoteAgents) {
		denies = append(denies, remoteSubagent)
	}
	return denies
}

// IsLastingDeny reports whether r is one of the rules that [LastingDenies] can return.
func (r Rule) IsLastingDeny() bool {
	return r == remoteSubagent || slices.ContainsFunc(lastingTools, func(t lastingTool) bool { return t.deny == r })
}

// NamesTool reports whether one of rules is for the whole of a tool, by its present name or an old one.
// A wildcard in the name does not count.
func NamesTool(rules []Rule, name string) bool {
	tool := toolNamed(name)
	return slices.ContainsFunc(rules, func(r Rule) bool {
		return (r.Tool() == tool.Name || slices.Contains(tool.OldNames, r.Tool())) && r.IsWholeTool()
	})
}

// lastingTool is a tool that a role must allow by name, with the rule that denies it otherwise.
type lastingTool struct {
	name string
	deny Rule
}

var lastingTools = func() (lasting []lastingTool) {
	for _, tool := range tools {
		if !tool.Lasting {
			continue
		}
		deny := ForTool(tool.Name)
		if tool.Recent {
			deny = Parse(tool.Name + "*")
		}
		lasting = append(lasting, lastingTool{name: tool.Name, deny: deny})
	}
	slices.SortFunc(lasting, func(a, b lastingTool) int { return strings.Compare(a.name, b.name) })
	return lasting
}()
