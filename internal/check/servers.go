package check

import (
	"path/filepath"
	"slices"

	"fleet/internal/claude"
	"fleet/internal/credential"
	"fleet/internal/policy"
)

// checkServerPrograms finds the MCP servers whose program is missing.
func checkServerPrograms(rc *roleChecker) {
	state, _ := userState(rc) // With no state, the user has turned no server down.
	for _, server := range rc.reader.StartedServers(rc.role, rc.layers, state.Projects[rc.project()]) {
		if server.LacksProgram(rc.dir, rc.layers) {
			const message = "the MCP server %s cannot start, because its program %s is missing or not executable"
			rc.report(cause(ServerMissing, server.Pos, message, server.Name, credential.Mask(server.Command)).
				hint("install the program on this host, or correct the server's command"))
		}
	}
}

// isManifestServer reports whether a server of a .mcp.json is one that fleet writes from the manifest.
func isManifestServer(rc *roleChecker, file claude.MCPFile, name string) bool {
	named := func(entry policy.Entry[policy.Server]) bool { return entry.Value.Name == name }
	return filepath.Dir(file.Path) == rc.dir && slices.ContainsFunc(rc.role.Servers, named)
}
