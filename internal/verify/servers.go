package verify

import (
	"path/filepath"
	"slices"

	"fleet/internal/claude"
	"fleet/internal/credential"
	"fleet/internal/policy"
	"fleet/internal/system/realpath"
)

// checkServers returns a check for each server of the manifest, and for any other whose program is missing.
func checkServers(l *loaded, found inventory) []Check {
	dir := realpath.Of(l.role.Dir)
	reader := claude.NewReader(l.ManagedDir)
	project := l.state.Projects[claude.Project(dir)]
	acceptsMissing := slices.ContainsFunc(l.role.Accept, func(acceptance policy.Acceptance) bool {
		return acceptance.Code == "server-missing"
	})
	var checks []Check
	for _, server := range reader.StartedServers(l.role, l.onDisk, project) {
		name := "server " + server.Name
		inManifest := slices.ContainsFunc(l.role.Servers, func(entry policy.Entry[policy.Server]) bool {
			return entry.Value.Name == server.Name
		})
		var check Check
		switch {
		case !acceptsMissing && server.LacksProgram(dir, l.onDisk):
			check = failed(name, "its program %s is missing or not executable", credential.Mask(server.Command)).
				hint("install the program, or correct the command at %s", server.Pos)
		case !inManifest:
			continue
		case !isInOwnFile(reader, dir, server):
			check = failed(name, "the role's .mcp.json lacks it, or has another command").hint("run fleet sync")
		case l.files().Approval(server.Name, project) == claude.Rejected:
			check = failed(name, "it is turned off").
				hint("take it out of disabledMcpjsonServers, in the settings or in %s", l.user.StatePath())
		case !slices.Contains(found.Servers, server.Name):
			check = failed(name, "the build refuses a server of this name").
				hint("see allowedMcpServers and deniedMcpServers in the settings")
		default:
			check = passed(name, "it is in .mcp.json, and the build takes a stub of that name; it was not started")
		}
		checks = append(checks, check)
	}
	return checks
}

// isInOwnFile reports whether the .mcp.json in dir has a server with the same name and command.
func isInOwnFile(reader *claude.Reader, dir string, wanted claude.MCPServer) bool {
	files := reader.MCPFiles(dir)
	if len(files) == 0 || filepath.Dir(files[0].Path) != dir {
		return false
	}
	return slices.ContainsFunc(files[0].Servers, func(server claude.MCPServer) bool {
		return server.Name == wanted.Name && server.Command == wanted.Command && slices.Equal(server.Args, wanted.Args)
	})
}
