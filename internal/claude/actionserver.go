package claude

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fleet/internal/diag"
	"fleet/internal/jsonedit"
	"fleet/internal/policy"
	"fleet/internal/rule"
)

const mcpConfigFlag = "--mcp-config"

// actionServerConfig is the entry of fleet's own server in --mcp-config.
type actionServerConfig struct {
	Command string   `json:"command"`
	Args    []string `json:"args"`
	// AlwaysLoad has the build wait for the server before the first turn, and keeps its tools out of tool search.
	AlwaysLoad bool `json:"alwaysLoad"`
}

// actionFlags give the build the server of the role's actions. It wins over a server of that name in any file.
func (l Launch) actionFlags() []string {
	if len(l.ActionBridge) == 0 {
		return nil
	}
	server := actionServerConfig{Command: l.ActionBridge[0], Args: l.ActionBridge[1:], AlwaysLoad: true}
	config := struct {
		Servers map[string]actionServerConfig `json:"mcpServers"`
	}{Servers: map[string]actionServerConfig{policy.ActionServer: server}}
	return []string{mcpConfigFlag, string(jsonedit.Encode(config))}
}

// posesAsActions reports whether the tools of a server with that name would be named as actions are.
func posesAsActions(server string) bool {
	return strings.HasPrefix(rule.MCPName(server)+"__", policy.ActionServer+"__")
}

// RequireOwnActionServer fails if the caller's --mcp-config could put another server in the place of fleet's.
func (l Launch) RequireOwnActionServer() error {
	for _, option := range l.Args.Options {
		if option.Name != mcpConfigFlag {
			continue
		}
		for _, value := range option.Values {
			names, err := l.serversIn(value)
			if err != nil {
				return diag.Errorf("cannot tell which servers %s names: %w", mcpConfigFlag, err).
					Hintf("give it JSON, or the path of a regular file that holds JSON")
			}
			if i := slices.IndexFunc(names, posesAsActions); i >= 0 {
				const message = "the server %q of %s would take the place of the actions of role %s"
				return diag.Errorf(message, names[i], mcpConfigFlag, l.Role.Name).Hintf("give it another name")
			}
		}
	}
	return nil
}

// serversIn returns the names of the servers in a value of --mcp-config, which is JSON or the path of a file.
func (l Launch) serversIn(value string) ([]string, error) {
	data := []byte(value)
	if !json.Valid(data) {
		if !filepath.IsAbs(value) {
			value = filepath.Join(l.Dir, value)
		}
		file := readMCPFile(value)
		if _, err := os.Stat(value); err != nil {
			return nil, err
		}
		var names []string
		for _, server := range file.Servers {
			names = append(names, server.Name)
		}
		return names, file.Err
	}
	var config rawObject
	err := json.Unmarshal(data, &config)
	return slices.Collect(maps.Keys(config.child("mcpServers"))), err
}

// keepActionServer takes out of a launcher's request each server that would take the place of fleet's.
func (r *Relay) keepActionServer(request rawObject) {
	if !r.HasActions {
		return
	}
	isLeftOut := func(name string) bool {
		if posesAsActions(name) {
			r.LeftOut("the server " + name)
		}
		return posesAsActions(name)
	}
	var names []string
	if json.Unmarshal(request["sdkMcpServers"], &names) == nil && names != nil {
		request["sdkMcpServers"] = encodeRaw(slices.DeleteFunc(names, isLeftOut))
	} else {
		delete(request, "sdkMcpServers")
	}
	for _, field := range []string{"mcpServers", "servers", "sdkMcpServerConfigs", "sdkMcpServerManifests"} {
		if servers := request.child(field); servers != nil {
			maps.DeleteFunc(servers, func(name string, _ json.RawMessage) bool { return isLeftOut(name) })
			request[field] = encodeRaw(servers)
		}
	}
}
