package probe

import (
	"context"
	"encoding/json"
	"fmt"
)

// Inventory is what a build has loaded besides its settings. It leaves out what is built in.
type Inventory struct {
	// Instructions holds paths, and the other fields hold names.
	Instructions []string
	// Skills holds the commands too.
	Skills  []string
	Agents  []string
	Servers []string
}

// contextUsage is the part of the answer to get_context_usage that says what was loaded.
type contextUsage struct {
	MemoryFiles []struct {
		Path string `json:"path"`
	} `json:"memoryFiles"`
	Agents []struct {
		Name string `json:"agentType"`
	} `json:"agents"`
	Skills struct {
		Listed []struct {
			Name   string `json:"name"`
			Source Source `json:"source"`
		} `json:"skillFrontmatter"`
	} `json:"skills"`
}

// Inventory asks the build what it has loaded. It sends no prompt, so no skill or agent runs.
func (s *Session) Inventory(ctx context.Context) (Inventory, error) {
	var inventory Inventory
	type item struct {
		Name    string `json:"name"`
		Builtin bool   `json:"builtin"`
	}
	// This lists what a prompt can invoke, and the context lists what the model can.
	commands, err := ask[[]item](ctx, s, "initialize", "commands")
	if err != nil {
		return inventory, err
	}
	for _, command := range commands {
		if !command.Builtin {
			inventory.Skills = append(inventory.Skills, command.Name)
		}
	}
	servers, err := ask[[]item](ctx, s, "mcp_status", "mcpServers")
	if err != nil {
		return inventory, err
	}
	for _, server := range servers {
		inventory.Servers = append(inventory.Servers, server.Name)
	}
	usage, err := s.contextUsage(ctx)
	if err != nil {
		return inventory, err
	}
	for _, file := range usage.MemoryFiles {
		inventory.Instructions = append(inventory.Instructions, file.Path)
	}
	for _, agent := range usage.Agents {
		inventory.Agents = append(inventory.Agents, agent.Name)
	}
	for _, skill := range usage.Skills.Listed {
		if skill.Source == ProjectSettings {
			inventory.Skills = append(inventory.Skills, skill.Name)
		}
	}
	return inventory, nil
}

func (s *Session) contextUsage(ctx context.Context) (usage contextUsage, err error) {
	body, err := s.control(ctx, control{Subtype: "get_context_usage", Detail: "summary"})
	if err != nil {
		return usage, err
	}
	if err := json.Unmarshal(body, &usage); err != nil {
		return usage, s.named(fmt.Errorf("%w: in its answer to get_context_usage: %w", ErrProtocol, err))
	}
	return usage, nil
}
