package plan

import (
	"maps"
	"os"
	"path/filepath"
	"slices"

	"fleet/internal/diag"
	"fleet/internal/policy"
	"fleet/internal/settings"
	"fleet/internal/state"
)

// SyncedServers returns the servers that the last sync gave the role in dir, in order of name. The record holds
// only their hashes, so they are read from the role's file, and one that has been edited there is an error.
func SyncedServers(dir string, last state.Extras) ([]policy.Server, error) {
	if len(last.Servers) == 0 {
		return nil, nil
	}
	path := filepath.Join(dir, settings.ServersFile)
	data, _ := os.ReadFile(path) // Claude Code starts no server from a file that it cannot read.
	file, err := settings.ParseServers(path, data)
	if err != nil {
		return nil, err
	}
	var servers []policy.Server
	for _, name := range slices.Sorted(maps.Keys(last.Servers)) {
		entry := file.Entry(name)
		if entry == nil {
			continue
		}
		server, err := settings.ParseServerEntry(name, entry)
		if err != nil || serverHash(entry) != last.Servers[name] {
			return nil, diag.At(diag.Pos{File: path}, "the server %s is not as it was synced", name)
		}
		server.Secrets = last.Run.ServerSecrets[name]
		servers = append(servers, server)
	}
	return servers, nil
}
