package check

import (
	"slices"
	"strings"

	"fleet/internal/diag"
)

// toolNames lists the names that Claude Code has or has had. An old name is harmless
// in a rule, and a fleet may run several versions.
var toolNames = strings.Fields(`
	Agent Artifact AskUserQuestion Bash BashOutput CronCreate CronDelete CronList Edit EnterPlanMode
	EnterWorktree ExitPlanMode ExitWorktree Glob Grep KillBash KillShell ListAgents ListMcpResourcesTool
	LS LSP Monitor MultiEdit NotebookEdit NotebookRead PowerShell PushNotification Read
	ReadMcpResourceDirTool ReadMcpResourceTool ReadNotifications RefreshMcpTools RemoteTrigger
	ReportFindings ScheduleWakeup SendMessage SendUserFile SendUserMessage Skill SlashCommand Task
	TaskCreate TaskGet TaskList TaskOutput TaskStop TaskUpdate TeamCreate TeamDelete TodoRead TodoWrite
	ToolSearch WaitForMcpServers WebFetch WebSearch Workflow Write`)

// needNoRule lists tools that run whether or not a rule allows them.
var needNoRule = strings.Fields("Agent AskUserQuestion CronCreate Task TaskCreate TaskGet TaskList TaskUpdate TodoWrite")

func toolFlaw(rule listed) flaw {
	tool := rule.Tool()
	switch isMCP := strings.HasPrefix(tool, "mcp__"); {
	case !rule.WellFormed():
		return flaw{code: SkippedRule, why: "is skipped, because it is not Tool or Tool(specifier)", advice: "write it in one of those forms"}
	case rule.in == allow && rule.SkippedInAllow():
		return flaw{
			code: SkippedRule, why: "is skipped, because a * in an allowed tool's name must follow mcp__SERVER__",
			advice: "name each tool, or each server as mcp__SERVER__*",
		}
	case isMCP && rule.in != allow && strings.Contains(rule.Spec(), ":"):
		return flaw{code: SkippedRule, why: "is skipped by Claude Code 2.1.282, in which an MCP rule takes no parameter", meant: withSpec(tool, "")}
	case isMCP && rule.Spec() != "":
		return flaw{code: SkippedRule, why: "is skipped, because an MCP rule takes no parentheses", meant: withSpec(tool, "")}
	case isMCP, strings.Contains(tool, "*") && !rule.LacksCapital(), slices.Contains(toolNames, tool):
		return flaw{}
	}
	f := flaw{code: UnknownTool, why: "names no tool that fleet knows", advice: "check the spelling; if your Claude Code has this tool, accept " + string(UnknownTool)}
	if name := diag.Closest(tool, toolNames); name != "" {
		f.meant = withSpec(name, rule.Spec())
	}
	if rule.LacksCapital() {
		f.code, f.why, f.advice = SkippedRule, "is skipped, because a tool's name starts with a capital", "name a tool; a command is written Bash(COMMAND)"
	}
	return f
}
