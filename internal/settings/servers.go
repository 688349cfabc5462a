package settings

import (
	"encoding/json"
	"slices"

	"fleet/internal/diag"
	"fleet/internal/jsonedit"
	"fleet/internal/policy"
	"fleet/internal/system/safefile"
)

const (
	// ServersFile is the file in a role's folder that lists its MCP servers.
	ServersFile = ".mcp.json"
	// ApprovedServersKey is the setting that lists the servers which start without an approval dialog.
	ApprovedServersKey = "enabledMcpjsonServers"

	serversKey = "mcpServers"
)

// Servers is a [ServersFile] that is edited one entry at a time.
type Servers struct {
	doc *jsonedit.Doc
}

// serverEntry is a server as Claude Code reads it.
type serverEntry struct {
	Type    string            `json:"type"`
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
}

// ServerEntry returns what stands for server in a [ServersFile].
func ServerEntry(server policy.Server) json.RawMessage {
	entry := serverEntry{Type: "http", Env: server.Env, URL: server.URL, Headers: server.Headers}
	if len(server.Command) > 0 {
		entry.Type = "stdio"
		entry.Command = server.Command[0]
		entry.Args = server.Command[1:]
	}
	return jsonedit.Encode(entry)
}

// ParseServerEntry is the reverse of [ServerEntry].
func ParseServerEntry(name string, data json.RawMessage) (policy.Server, error) {
	var entry serverEntry
	if err := json.Unmarshal(data, &entry); err != nil {
		return policy.Server{}, err
	}
	server := policy.Server{Name: name, Env: entry.Env, URL: entry.URL, Headers: entry.Headers}
	if entry.Command != "" {
		server.Command = append([]string{entry.Command}, entry.Args...)
	}
	return server, nil
}

// CanonicalServerEntry gives one text for entries that differ only in layout, order and defaults.
func CanonicalServerEntry(entry json.RawMessage) []byte {
	// An entry may have keys that fleet does not know, and they count.
	var fields map[string]any
	if json.Unmarshal(entry, &fields) != nil {
		return entry
	}
	defaults := map[string]string{"type": `"stdio"`, "args": "[]", "env": "{}", "headers": "{}"}
	for key, value := range defaults {
		if string(jsonedit.Encode(fields[key])) == value {
			delete(fields, key)
		}
	}
	return jsonedit.Encode(fields)
}

// ParseServers reads a [ServersFile]. Blank data is a file with no servers.
func ParseServers(name string, data []byte) (Servers, error) {
	doc, err := jsonedit.Parse(name, data)
	if err != nil {
		return Servers{}, err
	}
	for _, node := range []jsonedit.Node{doc.Root(), doc.Root().Get(serversKey)} {
		if node.Exists() && node.Kind() != jsonedit.Object {
			return Servers{}, diag.At(node.Pos(), "the file must hold an object, with an object under %s", serversKey)
		}
	}
	return Servers{doc: doc}, nil
}

// Names returns the name of each server.
func (s Servers) Names() []string {
	var names []string
	for name := range s.doc.Root().Get(serversKey).Members() {
		names = append(names, name)
	}
	return names
}

// Entry returns the server called name, or nil.
func (s Servers) Entry(name string) json.RawMessage { return s.doc.Root().Get(serversKey, name).JSON() }

// Set adds or replaces a server. If entry is nil, it removes the server.
func (s Servers) Set(name string, entry json.RawMessage) {
	if entry == nil {
		s.doc.Root().Delete(serversKey, name)
		return
	}
	s.doc.Root().Set([]string{serversKey, name}, entry)
}

// Content returns the edited file. A file with nothing left in it does not exist.
func (s Servers) Content() (safefile.Content, error) {
	if s.doc.Root().Len() == 0 {
		return safefile.Content{}, nil
	}
	data, err := s.doc.Bytes()
	return safefile.Content{Exists: true, Data: data}, err
}

// ApproveServers puts wanted into the list of approved servers, and takes out the other names of lastWritten.
// It keeps all other names, and reports whether the list changed.
func (f File) ApproveServers(wanted, lastWritten []string) bool {
	onDisk := f.Texts(ApprovedServersKey)
	names := slices.DeleteFunc(slices.Clone(onDisk), func(name string) bool {
		return slices.Contains(lastWritten, name) && !slices.Contains(wanted, name)
	})
	for _, name := range wanted {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	switch {
	case slices.Equal(names, onDisk):
		return false
	case len(names) == 0:
		f.Root().Delete(ApprovedServersKey)
	default:
		f.Root().Set([]string{ApprovedServersKey}, jsonedit.Encode(names))
	}
	return true
}
