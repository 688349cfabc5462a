package claude

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"fleet/internal/policy"
	"fleet/internal/rule/lazyregexp"
)

// StartedServers returns the servers that a start in the role's folder tries to start: those of the
// manifest, and those of each .mcp.json that nobody has turned down.
func (r *Reader) StartedServers(role *policy.Role, layers Layers, project ProjectState) []MCPServer {
	var servers []MCPServer
	for _, entry := range role.Servers {
		server := MCPServer{Name: entry.Value.Name, Pos: entry.Origin.Pos, SearchPath: entry.Value.Env["PATH"]}
		if command := entry.Value.Command; len(command) > 0 {
			server.Command = command[0]
			server.Args = command[1:]
		}
		servers = append(servers, server)
	}
	for _, file := range r.MCPFiles(role.Dir) {
		for _, server := range file.Servers {
			// Of two servers with one name, the nearer one counts.
			shadowed := slices.ContainsFunc(servers, func(other MCPServer) bool { return other.Name == server.Name })
			if !shadowed && layers.Approval(server.Name, project) != Rejected {
				servers = append(servers, server)
			}
		}
	}
	return servers
}

// LacksProgram reports whether a start in dir would find no program for the server. It reports false for a
// remote server, and for a command that depends on a variable which only the launcher may have.
func (s MCPServer) LacksProgram(dir string, layers Layers) bool {
	lookup := func(name string) string {
		value, _ := layers.Effective("env", name)
		return cmp.Or(value.Text(), os.Getenv(name))
	}
	program, known := expandVariables(s.Command, lookup)
	if program == "" || !known {
		return false
	}
	runsFromDir := func(path string) bool {
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		_, err := exec.LookPath(path)
		return err == nil
	}
	if filepath.Base(program) != program {
		return !runsFromDir(program)
	}
	searchPath, known := expandVariables(cmp.Or(s.SearchPath, lookup("PATH")), lookup)
	return known && !slices.ContainsFunc(filepath.SplitList(searchPath), func(folder string) bool {
		return runsFromDir(filepath.Join(folder, program))
	})
}

// serverVariable matches ${NAME} and ${NAME:-DEFAULT}.
var serverVariable = lazyregexp.New(`\$\{(\w+)(?::-([^}]*))?\}`)

// expandVariables fills in the variables of a value in a .mcp.json, and reports whether each had a value.
func expandVariables(text string, lookup func(name string) string) (expanded string, known bool) {
	known = true
	expanded = serverVariable().ReplaceAllStringFunc(text, func(reference string) string {
		parts := serverVariable().FindStringSubmatch(reference)
		value := cmp.Or(lookup(parts[1]), parts[2])
		if value == "" {
			known = false
		}
		return value
	})
	return expanded, known
}
