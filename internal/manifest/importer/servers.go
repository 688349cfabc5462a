package importer

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"fleet/internal/diag"
	"fleet/internal/jsonedit"
	"fleet/internal/manifest"
	"fleet/internal/policy"
	"fleet/internal/settings"
	"fleet/internal/system/safefile"
)

const disabledServersKey = "disabledMcpjsonServers"

// takeServers adopts the servers of the role's own .mcp.json. A server is adopted whole or not at all,
// since one that lost a part would stop working at the next sync.
func (r *Role) takeServers(warnings *diag.List) {
	servers, err := readServers(r.Dir)
	if err != nil {
		warnings.Add(diag.Pos{}, "%w", err).Hintf("its servers are not imported; fix the file, or remove it")
		return
	}
	for name, entry := range servers.Members() {
		server, err := r.adoptableServer(name, entry)
		if err != nil {
			warnings.Add(entry.Pos(), "the server %s is not imported, since %w", name, err).
				Hintf("it stays in this file as it is; to manage it with fleet, add it under servers by hand")
			continue
		}
		r.Servers = append(r.Servers, server)
	}
}

func readServers(dir string) (jsonedit.Node, error) {
	place := safefile.Place{Dir: dir, Name: settings.ServersFile}
	found, err := place.Read(settings.MaxSize)
	// The sandbox leaves an empty file here while a command runs.
	if err != nil || len(found.Data) == 0 {
		return jsonedit.Node{}, err
	}
	doc, err := jsonedit.Parse(place.Path(), found.Data)
	if err != nil {
		return jsonedit.Node{}, err
	}
	return doc.Root().Get("mcpServers"), nil
}

// adoptableServer returns an entry as the manifest would hold it, or the reason to leave it alone.
func (r *Role) adoptableServer(name string, entry jsonedit.Node) (policy.Server, error) {
	if slices.Contains(r.disabled, name) {
		return policy.Server{}, errors.New("the role's settings disable it")
	}
	server, err := parseServer(name, entry)
	if err != nil {
		return server, err
	}
	if part := partWithPossibleToken(server); part != "" {
		return server, fmt.Errorf("%s may hold a token", part)
	}
	return server, nil
}

// serverEntry is the part of an entry of .mcp.json that the manifest can express.
type serverEntry struct {
	Type    string            `json:"type"`
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env"`
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers"`
}

// serverKeys holds the keys that an entry may have, for each type that the manifest can express.
var serverKeys = map[string][]string{
	"":      {"command", "args", "env"},
	"stdio": {"type", "command", "args", "env"},
	"http":  {"type", "url", "headers"},
}

func parseServer(name string, node jsonedit.Node) (policy.Server, error) {
	var entry serverEntry
	if err := json.Unmarshal(node.JSON(), &entry); err != nil {
		return policy.Server{}, errors.New("a value in it has the wrong type")
	}
	keys, known := serverKeys[entry.Type]
	if !known {
		return policy.Server{}, fmt.Errorf("the manifest has no servers of the type %s", entry.Type)
	}
	for key := range node.Members() {
		if !slices.Contains(keys, key) {
			return policy.Server{}, fmt.Errorf("the manifest has no place for its key %s", key)
		}
	}
	server := policy.Server{Name: name, Env: entry.Env, URL: entry.URL, Headers: entry.Headers}
	switch {
	case entry.Command != "":
		server.Command = append([]string{entry.Command}, entry.Args...)
	case entry.URL == "":
		return server, errors.New("it has neither a command nor a URL")
	}
	return server, nil
}

// dropRefusedServers leaves out each server that the manifest would refuse, as it does under a ceiling,
// so that the rest of the role is still imported.
func (r *Role) dropRefusedServers(im Import, text []byte, warnings *diag.List) {
	accepts := func(servers ...policy.Server) error {
		trial := &Role{Name: r.Name, Dir: r.Dir, relative: r.relative, Servers: servers}
		return (&Result{Roles: []*Role{trial}}).addTo(im, &manifest.Manifest{}, text)
	}
	if len(r.Servers) == 0 || accepts(r.Servers...) == nil || accepts() != nil {
		return
	}
	r.Servers = slices.DeleteFunc(r.Servers, func(server policy.Server) bool {
		err := accepts(server)
		if err != nil {
			warnings.Add(diag.Pos{File: r.Dir}, "the server %s is not imported, since the manifest refuses it: %w",
				server.Name, err).Hintf("it stays in the role's .mcp.json as it is")
		}
		return err != nil
	})
}

func serverLines(servers []policy.Server) []string {
	if len(servers) == 0 {
		return nil
	}
	lines := []string{"servers:"}
	for _, server := range servers {
		body := appendList(nil, "command", server.Command)
		body = appendMap(body, "env", server.Env)
		if server.URL != "" {
			body = append(body, "url: "+manifest.Scalar(server.URL))
		}
		body = appendMap(body, "headers", server.Headers)
		lines = append(lines, "  "+manifest.Scalar(server.Name)+":")
		lines = append(lines, indent("    ", body)...)
	}
	return lines
}

func appendMap(lines []string, key string, values map[string]string) []string {
	if len(values) > 0 {
		lines = append(lines, key+":")
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		lines = append(lines, "  "+manifest.Scalar(name)+": "+manifest.Scalar(values[name]))
	}
	return lines
}
