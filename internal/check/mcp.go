package check

import (
	"path/filepath"
	"slices"

	"fleet/internal/claude"
	"fleet/internal/diag"
)

// mcpFile is a .mcp.json: its servers' names and places, or why it cannot be read.
type mcpFile struct {
	servers map[string]diag.Pos
	faults  []Cause
}

func readMCP(dir string) mcpFile {
	path := filepath.Join(dir, ".mcp.json")
	doc, err := readJSON(path)
	if err != nil {
		return mcpFile{faults: []Cause{unreadable(path, err)}}
	}
	if doc == nil {
		return mcpFile{}
	}
	file := mcpFile{servers: map[string]diag.Pos{}}
	for name, n := range doc.Root().Get("mcpServers").Members() {
		file.servers[name] = n.Pos()
	}
	return file
}

func (s *subject) mcpServers(file mcpFile, project claude.ProjectState) {
	s.add(file.faults...)
	for name, pos := range file.servers {
		if !slices.Contains(project.EnabledServers, name) && !slices.Contains(project.DisabledServers, name) && !s.settingsDecide(name) {
			s.add(cause(MCPUnapproved, pos, "nobody has approved the MCP server %s, so an interactive start waits", name).
				hint("list it under settings.enabledMcpjsonServers or settings.disabledMcpjsonServers in the manifest"))
		}
	}
}

func (s *subject) settingsDecide(server string) bool {
	for _, l := range s.layers {
		for _, key := range []string{"enabledMcpjsonServers", "disabledMcpjsonServers"} {
			for _, n := range l.Root().Get(key).Items() {
				if n.Text() == server {
					return true
				}
			}
		}
	}
	all, _ := s.effective("enableAllProjectMcpServers")
	return isTrue(all)
}
