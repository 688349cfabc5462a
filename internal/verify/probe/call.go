package probe

import (
	"slices"
	"strconv"
	"strings"

	"fleet/internal/jsonedit"
	"fleet/internal/rule"
	"fleet/internal/rule/lazyregexp"
	"fleet/internal/verify/probe/scripted"
)

// ToolUse is one use of a tool by the scripted model.
type ToolUse struct {
	Tool string
	// Input is encoded as the tool's JSON arguments.
	Input any
}

// Bash is a call that runs command.
func Bash(command string) ToolUse {
	return ToolUse{"Bash", map[string]string{"command": command}}
}

// Read is a call that reads the file at path.
func Read(path string) ToolUse {
	return ToolUse{"Read", map[string]string{"file_path": path}}
}

// Write is a call that puts content in the file at path.
func Write(path, content string) ToolUse {
	return ToolUse{"Write", map[string]string{"file_path": path, "content": content}}
}

// Edit is a call that replaces before with after in the file at path.
func Edit(path, before, after string) ToolUse {
	return ToolUse{"Edit", map[string]string{"file_path": path, "old_string": before, "new_string": after}}
}

// CallFor returns what a model would send for a call. An agent that it starts does nothing.
func CallFor(call rule.Call) ToolUse {
	tool, _ := rule.LookupTool(call.Tool)
	if tool.Name == "Agent" {
		call = call.With("prompt", promptPrefix+"idle")
	}
	return ToolUse{tool.Name, call.ToolInput()}
}

// ServersFor returns the stub servers that calls need, as [Config.Servers] takes them.
func ServersFor(calls []rule.Call) map[string][]string {
	servers := map[string][]string{}
	for _, call := range calls {
		if server, tool, _ := call.MCP(); tool != "" && !slices.Contains(servers[server], tool) {
			servers[server] = append(servers[server], tool)
		}
	}
	return servers
}

// Agent says who makes a call. It is one of the constants, the name of a subagent
// that the build knows, /NAME for the agent that a skill with "context: fork"
// starts, or PARAMETER=VALUE for the built-in subagent started with that parameter.
type Agent string

const (
	// Main is the agent that the session starts with.
	Main Agent = ""
	// Fork is a copy of the main agent that runs in the background.
	Fork Agent = "fork"
	// Teammate is a member of an agent team. The launch must set [TeamsVar].
	Teammate Agent = "name=fleet-probe-teammate"
)

// TeamsVar is the variable that turns agent teams on.
const TeamsVar = "CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS"

// Spawn returns the call by which the main agent starts a and hands it prompt.
func (a Agent) Spawn(prompt string) ToolUse {
	if skill, ok := strings.CutPrefix(string(a), "/"); ok {
		return ToolUse{"Skill", map[string]string{"skill": skill, "args": prompt}}
	}
	input := map[string]any{"subagent_type": a, "description": "probe", "prompt": prompt}
	if parameter, value, ok := strings.Cut(string(a), "="); ok {
		input["subagent_type"] = "general-purpose"
		input[parameter] = value
	}
	if a == Fork {
		input["run_in_background"] = true
	}
	return ToolUse{"Agent", input}
}

// Call returns the call that starts a, as a rule sees it.
func (a Agent) Call() rule.Call {
	spawn := a.Spawn("")
	return rule.DecodeCall(spawn.Tool, jsonedit.Encode(spawn.Input))
}

// Outcome is what became of a call.
type Outcome struct {
	// Result is the text that the call returned to the model.
	Result string
	// Failed is set if the call was refused, or ran and failed.
	Failed bool
	// Heard is all that the model was told in answer: Result, and whatever
	// context hooks added.
	Heard string
	// DeniedBy is the build's own word for what refused the call, such as
	// "mode" or "rule". Builds do not give one for every refusal.
	DeniedBy string
	// Prompted is set if the build asked a person about the call.
	Prompted bool
	// Waited is set if that question still stood after [Config.PromptTimeout]. The
	// probe then says no, so that the session can go on.
	Waited bool
}

var (
	// refusal matches the ways in which builds word a refusal.
	refusal = lazyregexp.New(`(?s)Permission to .* has been denied|denied by (your )?permission|` +
		`your permission settings|No such tool available|blocked by permission|denied access to`)
	// failureAfterAllow matches the failures of a call that was allowed.
	failureAfterAllow = lazyregexp.New(`File does not exist|proxy refused the connection|EISDIR|` +
		`\b` + strconv.Itoa(scripted.TunnelRefused) + `\b`)
)

// Allowed reports whether the rules let the call through. It is Unknown for a call that
// failed for another reason, such as an agent that does not exist.
func (o Outcome) Allowed() rule.Answer {
	switch {
	case o.Failed && (o.Prompted || o.DeniedBy != "" || refusal().MatchString(o.Result)):
		return rule.No
	case !o.Failed, failureAfterAllow().MatchString(o.Result):
		return rule.Yes
	}
	return rule.Unknown
}
