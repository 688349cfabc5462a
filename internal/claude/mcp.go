package claude

import (
	"os"
	"path/filepath"
	"slices"

	"fleet/internal/diag"
)

// MCPFile is one .mcp.json.
type MCPFile struct {
	Path    string
	Servers []MCPServer
	// Err says why the file cannot be read.
	Err error
}

// MCPServer is a server that a .mcp.json names.
type MCPServer struct {
	Name string
	Pos  diag.Pos
	// Command and Args start the server, unless it is remote.
	Command string
	Args    []string
	// SearchPath is the PATH that the server sets for itself, or "".
	SearchPath string
}

// MCPFiles returns each .mcp.json that a start in dir loads, nearest first.
func (r *Reader) MCPFiles(dir string) []MCPFile {
	return slices.Clone(r.mcpFiles.Get(r.RealPath(dir), r.readMCPFiles))
}

// readMCPFiles is [Reader.MCPFiles] for a real path.
func (r *Reader) readMCPFiles(dir string) (files []MCPFile) {
	if file := readMCPFile(filepath.Join(dir, ".mcp.json")); file.Servers != nil || file.Err != nil {
		files = append(files, file)
	}
	if parent := filepath.Dir(dir); parent != dir {
		files = append(files, r.mcpFiles.Get(parent, r.readMCPFiles)...)
	}
	return files
}

func readMCPFile(path string) MCPFile {
	if _, err := os.Stat(path); Absent(err) {
		return MCPFile{Path: path}
	}
	doc, err := readDoc(path)
	file := MCPFile{Path: path, Err: err}
	if err != nil {
		return file
	}
	for name, n := range doc.Root().Get("mcpServers").Members() {
		file.Servers = append(file.Servers, MCPServer{
			Name:       name,
			Pos:        n.Pos(),
			Command:    n.Get("command").Text(),
			Args:       Texts(n.Get("args")),
			SearchPath: n.Get("env").Get("PATH").Text(),
		})
	}
	return file
}

// Approval is what has been decided about a server of a .mcp.json.
type Approval int

// The approvals. An interactive start waits at a server that is Undecided.
const (
	Undecided Approval = iota
	Rejected
	// ApprovedByName means that a setting or the user's state lists the server.
	ApprovedByName
	// ApprovedWithAll means that enableAllProjectMcpServers approves every server.
	ApprovedWithAll
)

// Approval returns what the settings and the user's state say of a server.
func (ls Layers) Approval(server string, project ProjectState) Approval {
	all, _ := ls.Effective("enableAllProjectMcpServers")
	switch {
	case slices.Contains(project.DisabledServers, server), slices.Contains(ls.Texts("disabledMcpjsonServers"), server):
		return Rejected
	case slices.Contains(project.EnabledServers, server), slices.Contains(ls.Texts("enabledMcpjsonServers"), server):
		return ApprovedByName
	case IsTrue(all):
		return ApprovedWithAll
	}
	return Undecided
}
