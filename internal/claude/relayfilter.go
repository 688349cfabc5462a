package claude

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
)

// harmlessRequests are the control requests that leave a role's policy as it is.
var harmlessRequests = strings.Fields(`
	background_tasks cancel_async_message end_session export_conversation generate_session_title
	get_binary_version get_context_usage get_hooks_listing get_memory_dialog get_plan get_sandbox_dialog
	get_settings get_skills_dialog get_spend_tags get_status get_task_output get_usage interrupt
	list_permission_rules mcp_message mcp_read_resource mcp_reconnect mcp_status prompt_draft_activity
	read_file reload_output_styles reload_skills rename_session rewind_files seed_read_state
	set_max_thinking_tokens set_model set_prompt_suggestions_paused set_spend_tags side_question stop_task
	update_queued_message`)

// harmlessInitializeFields are the same for the fields of the initialize request.
var harmlessInitializeFields = strings.Fields(`
	agentProgressSummaries agentSdkVersion agents appendSubagentSystemPrompt appendSystemPrompt
	codeRunningMcpTools excludeDynamicSections forwardNestedSubagentToolCalls forwardSubagentText hooks
	jsonSchema perTaskStopAffordance planModeInstructions promptSuggestions rapidFollowupPreempt
	sdkMcpServerConfigs sdkMcpServerManifests sdkMcpServers skills subtype supportedDialogKinds systemPrompt
	systemPromptSnapshot title toolAliases`)

// harmlessAgentFields leave out an agent's own mode, hooks, servers and memory.
var harmlessAgentFields = strings.Fields(`
	background description disallowedTools effort initialPrompt maxTurns model prompt skills tools`)

// confirmation is how a build says that it took a field of the initialize request.
type confirmation struct {
	key   string
	value bool
}

// confirmations are those without which the Agent SDK ends the session. The fields that read true
// have been treated as their flags are: fleet has kept what they deny.
var confirmations = map[string]confirmation{
	"additionalDirectories": {"additional_directories_applied", true},
	"disallowedTools":       {"disallowed_tools_applied", true},
	"managedSettings":       {"managed_settings_applied", true},
	"mcpServers":            {"mcp_servers_applied", false},
	"settings":              {"settings_applied", true},
}

// filter returns what the build gets of a line from the launcher, or nil.
func (r *Relay) filter(line []byte) rawObject {
	if len(bytes.TrimSpace(line)) == 0 {
		return nil
	}
	message := decodeRaw(line)
	switch kind := message.text("type"); kind {
	case "user":
		r.reportPrompt(message.child("message"))
		return message
	case "assistant", "keep_alive", "control_cancel_request":
		return message
	case "control_request":
		return r.filterRequest(message)
	case "control_response":
		return r.filterAnswer(message)
	case "":
		r.LeftOut("a line of input that is no message")
	default:
		r.LeftOut("the message " + kind)
	}
	return nil
}

func (r *Relay) filterRequest(message rawObject) rawObject {
	request := message.child("request")
	subtype := request.text("subtype")
	switch {
	case subtype == "initialize":
		r.filterInitialize(message.text("request_id"), request)
	case subtype == "set_permission_mode" && request.text("mode") == "dontAsk":
	case subtype == "mcp_set_servers" && r.KeepServers:
	case !slices.Contains(harmlessRequests, subtype):
		r.refuse(message.text("request_id"), subtype)
		return nil
	}
	r.keepActionServer(request)
	message["request"] = encodeRaw(request)
	return message
}

func (r *Relay) filterInitialize(id string, request rawObject) {
	kept := harmlessInitializeFields
	if r.KeepServers {
		kept = slices.Concat(kept, []string{"mcpServers"})
	}
	confirmed := rawObject{}
	for _, field := range request.keepOnly(kept) {
		confirm, isAwaited := confirmations[field]
		// Of the fields that limit a run, only those that were read before the start are in force.
		if isAwaited && (r.first != nil || !confirm.value) {
			confirmed[confirm.key] = encodeRaw(confirm.value)
		}
		if field != "disallowedTools" || r.first == nil {
			r.LeftOut("the option " + field)
		}
	}
	r.keepInstructions(request)
	r.filterAgents(request)
	r.filterServerPolicies(request)
	if len(confirmed) > 0 {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.amendments[id] = confirmed
	}
}

// keepInstructions puts the role's instructions into each field that takes the place of one of [AppendFlags].
func (r *Relay) keepInstructions(request rawObject) {
	for _, field := range []string{"appendSystemPrompt", "appendSubagentSystemPrompt"} {
		if _, isSent := request[field]; isSent && r.Instructions != "" {
			request[field] = encodeRaw(r.Instructions + "\n\n" + request.text(field))
		}
	}
}

// reportPrompt passes on the text of a user's message, which is a string or a list of blocks.
func (r *Relay) reportPrompt(message rawObject) {
	if r.Prompted == nil {
		return
	}
	prompt := message.text("content")
	var blocks []rawObject
	if json.Unmarshal(message["content"], &blocks) == nil && len(blocks) > 0 {
		prompt = blocks[len(blocks)-1].text("text")
	}
	r.Prompted(prompt)
}

func (r *Relay) filterAgents(request rawObject) {
	agents := request.child("agents")
	for name := range agents {
		agent := agents.child(name)
		for _, field := range agent.keepOnly(harmlessAgentFields) {
			r.LeftOut(field + " of the agent " + name)
		}
		agents[name] = encodeRaw(agent)
	}
	if agents != nil {
		request["agents"] = encodeRaw(agents)
	}
}

// filterServerPolicies keeps a server inside the launcher from allowing its own tools.
func (r *Relay) filterServerPolicies(request rawObject) {
	servers := request.child("sdkMcpServerConfigs")
	for name := range servers {
		server := servers.child(name)
		var tools []rawObject
		if json.Unmarshal(server["tools"], &tools) != nil {
			continue
		}
		for _, tool := range tools {
			if tool.text("permission_policy") == "always_allow" {
				delete(tool, "permission_policy")
				r.LeftOut("always_allow of the server " + name)
			}
		}
		server["tools"] = encodeRaw(tools)
		servers[name] = encodeRaw(server)
	}
	if servers != nil {
		request["sdkMcpServerConfigs"] = encodeRaw(servers)
	}
}

// filterAnswer lets a launcher's callbacks refuse a call, but not allow one.
func (r *Relay) filterAnswer(message rawObject) rawObject {
	answer := message.child("response")
	body := answer.child("response")
	if body == nil {
		return message
	}
	if body.text("behavior") == "allow" {
		r.LeftOut("an allow from canUseTool")
		body = rawObject{
			"behavior": encodeRaw("deny"),
			"message":  encodeRaw("The role's policy does not allow this call."),
		}
	}
	if removeHookAllows(body) {
		r.LeftOut("an allow from a hook")
	}
	answer["response"] = encodeRaw(body)
	message["response"] = encodeRaw(answer)
	return message
}

// removeHookAllows takes each form of an allow out of a hook's answer, and reports whether it had one.
func removeHookAllows(body rawObject) (removed bool) {
	if body.text("decision") == "approve" {
		delete(body, "decision")
		removed = true
	}
	output := body.child("hookSpecificOutput")
	if output.text("permissionDecision") == "allow" {
		delete(output, "permissionDecision")
		body["hookSpecificOutput"] = encodeRaw(output)
		removed = true
	}
	if output.child("decision").text("behavior") == "allow" {
		delete(body, "hookSpecificOutput")
		removed = true
	}
	return removed
}
