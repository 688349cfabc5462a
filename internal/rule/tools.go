package rule

import (
	"strings"
	"sync"
)

// Subject is the kind of thing that a tool acts on, which a rule's specifier describes.
type Subject uint8

// The kinds of subject.
const (
	NoSubject Subject = iota
	CommandSubject
	PathSubject
	URLSubject
	NameSubject
)

// Tool is what fleet knows of one of Claude Code's tools.
type Tool struct {
	Name string
	// OldNames still work in a rule, where they mean Name.
	OldNames []string
	Subject  Subject
	// Field is the input field that holds the subject.
	Field string
	// RulesOf names the tool whose specifiers judge the subject, if it is another.
	RulesOf string
	// Unlisted is whether a call runs when no rule matches it. For commands and
	// paths it depends on the call, and is No here.
	Unlisted Answer
	// Lasting means that a call outlives the run or reaches outside it, so that a role must allow the tool by name.
	Lasting bool
	// Recent means that Claude Code 2.1.282 does not know the name, and warns of a rule that has it with no wildcard.
	Recent bool
	// Parameters are the other input fields, which a deny can name as Tool(name:value).
	Parameters []string
}

// tools is the one place to add a tool. It keeps those that Claude Code no longer
// has, since a fleet may run several builds.
var tools = []Tool{
	{Name: "Bash", Subject: CommandSubject, Field: "command", Unlisted: No, Parameters: commandParameters},
	{Name: "PowerShell", Subject: CommandSubject, Field: "command", Unlisted: No, Parameters: commandParameters},
	{
		Name: "Monitor", Subject: CommandSubject, Field: "command", RulesOf: "Bash", Unlisted: No,
		Parameters: []string{"description", "timeout_ms", "persistent"},
	},

	{
		Name: "Read", Subject: PathSubject, Field: "file_path", Unlisted: No,
		Parameters: []string{"offset", "limit", "pages"},
	},
	{
		Name: "Glob", Subject: PathSubject, Field: "path", RulesOf: "Read", Unlisted: No,
		Parameters: []string{"pattern"},
	},
	{
		Name: "Grep", Subject: PathSubject, Field: "path", RulesOf: "Read", Unlisted: No,
		Parameters: []string{"pattern", "glob", "type", "output_mode"},
	},
	{
		Name: "Edit", Subject: PathSubject, Field: "file_path", Unlisted: No,
		Parameters: []string{"old_string", "new_string", "replace_all"},
	},
	{
		Name: "Write", Subject: PathSubject, Field: "file_path", RulesOf: "Edit", Unlisted: No,
		Parameters: []string{"content"},
	},
	{Name: "MultiEdit", Subject: PathSubject, Field: "file_path", RulesOf: "Edit", Unlisted: No},
	{
		Name: "NotebookEdit", Subject: PathSubject, Field: "notebook_path", RulesOf: "Edit", Unlisted: No,
		Parameters: []string{"cell_id", "cell_type", "edit_mode", "new_source"},
	},

	{Name: "WebFetch", Subject: URLSubject, Field: "url", Unlisted: No, Parameters: []string{"prompt"}},
	{Name: "WebSearch", Field: "query", Unlisted: No},
	{Name: "Skill", Subject: NameSubject, Field: "skill", Parameters: []string{"args"}},
	{
		Name: "Agent", OldNames: []string{"Task"}, Subject: NameSubject, Field: "subagent_type", Unlisted: Yes,
		Parameters: []string{
			"description", "isolation", "mode", "model", "name", "prompt", "run_in_background", "subagent_type",
			"team_name",
		},
	},

	{Name: "AskUserQuestion", Unlisted: No},
	{Name: "TaskCreate", Unlisted: Yes},
	{Name: "TaskGet", Unlisted: Yes},
	{Name: "TaskList", Unlisted: Yes},
	{Name: "TaskUpdate", Unlisted: Yes},
	{Name: "TodoWrite", Unlisted: Yes},

	{Name: "ListMcpResourcesTool", OldNames: []string{"ListMcpResources"}},
	{Name: "ReadMcpResourceDirTool", OldNames: []string{"ReadMcpResourceDir"}},
	{Name: "ReadMcpResourceTool", OldNames: []string{"ReadMcpResource"}},
	{Name: "SendUserMessage", OldNames: []string{"Brief"}},
	{Name: "TaskStop", OldNames: []string{"KillShell", "KillBash"}},

	// These leave a prompt, a branch or a note behind.
	{Name: "CronCreate", Unlisted: Yes, Lasting: true},
	{Name: "EnterWorktree", Unlisted: Yes, Lasting: true},
	{Name: "CronDelete", Lasting: true},
	{Name: "ScheduleWakeup", Lasting: true},
	{Name: "memory_write", Lasting: true},
	{Name: "propose_skills", Lasting: true},

	// These reach other agents, or people.
	{Name: "ListAgents", OldNames: []string{"ListPeers"}, Lasting: true},
	{Name: "FetchInboxMessage", Lasting: true},
	{Name: "PushNotification", Lasting: true},
	{Name: "ReadNotifications", Lasting: true},
	{Name: "SendFeedback", Lasting: true},
	{Name: "SendFile", Lasting: true},
	{Name: "SendMessage", Lasting: true},
	{Name: "SendUserFile", Lasting: true},

	// These act in the account that the build is signed in to.
	{Name: "AppifactRepl", Lasting: true},
	{Name: "Artifact", Lasting: true},
	{Name: "ArtifactComments", Lasting: true},
	{Name: "ArtifactData", Lasting: true},
	{Name: "ClaudeDesign", Lasting: true, Recent: true},
	{Name: "DesignSync", Lasting: true},
	{Name: "Projects", Lasting: true},
	{Name: "RemoteTrigger", Lasting: true},
	{Name: "ShareOnboardingGuide", Lasting: true},
	{Name: "memory_list", Lasting: true},
	{Name: "memory_read", Lasting: true},

	{Name: "BashOutput"},
	{Name: "Cd"},
	{Name: "CronList"},
	{Name: "EndConversation"},
	{Name: "EnterPlanMode"},
	{Name: "ExitPlanMode"},
	{Name: "ExitWorktree"},
	{Name: "LS"},
	{Name: "LSP"},
	{Name: "NotebookRead"},
	{Name: "RefreshMcpTools"},
	{Name: "ReportFindings"},
	{Name: "SlashCommand"},
	{Name: "StructuredOutput"},
	{Name: "SubagentHandback"},
	{Name: "TaskOutput"},
	{Name: "TeamCreate"},
	{Name: "TeamDelete"},
	{Name: "TodoRead"},
	{Name: "ToolSearch"},
	{Name: "WaitForMcpServers"},
	{Name: "Workflow"},
}

var commandParameters = []string{"dangerouslyDisableSandbox", "description", "run_in_background", "timeout"}

const mcpPrefix = "mcp__"

// LookupTool finds a tool by its present name or an old one. For any other name it
// returns false, and what can be said of such a tool.
func LookupTool(name string) (Tool, bool) {
	if tool := toolsByName()[name]; tool != nil {
		return *tool, true
	}
	if strings.HasPrefix(name, mcpPrefix) {
		return Tool{Name: name, Unlisted: No}, false
	}
	return Tool{Name: name}, false
}

// toolsByName holds each tool under its present name and its old ones.
var toolsByName = sync.OnceValue(func() map[string]*Tool {
	byName := make(map[string]*Tool, len(tools))
	for i, tool := range tools {
		byName[tool.Name] = &tools[i]
		for _, name := range tool.OldNames {
			byName[name] = &tools[i]
		}
	}
	return byName
})

// ToolNames returns the present name of every tool that fleet knows.
func ToolNames() []string {
	names := make([]string, len(tools))
	for i, tool := range tools {
		names[i] = tool.Name
	}
	return names
}

func toolNamed(name string) Tool {
	tool, _ := LookupTool(name)
	return tool
}

// judgedBy names the tool whose specifiers judge t's subject.
func (t Tool) judgedBy() string {
	if t.RulesOf != "" {
		return t.RulesOf
	}
	return t.Name
}

// MCPName returns a server's or a tool's name as it stands in a rule, where each
// character other than a letter, a digit, - and _ has become _.
func MCPName(name string) string {
	return strings.Map(func(c rune) rune {
		if isAlphanumeric(c) || c == '-' {
			return c
		}
		return '_'
	}, name)
}

func isAlphanumeric(c rune) bool {
	return ('a' <= c && c <= 'z') || ('A' <= c && c <= 'Z') || ('0' <= c && c <= '9')
}

// splitMCP takes apart mcp__SERVER or mcp__SERVER__TOOL.
func splitMCP(name string) (server, tool string, ok bool) {
	rest, ok := strings.CutPrefix(name, mcpPrefix)
	if !ok {
		return "", "", false
	}
	server, tool, _ = strings.Cut(rest, "__")
	return server, tool, true
}
