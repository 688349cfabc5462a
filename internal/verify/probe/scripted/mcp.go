package scripted

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
)

// MCPURL returns the address of an MCP server that offers tools, each of which does nothing.
func (s *Server) MCPURL(tools []string) string {
	return s.URL + "/mcp?" + url.Values{"tool": tools}.Encode()
}

// serveMCP answers one JSON-RPC message of MCP's HTTP transport.
func serveMCP(w http.ResponseWriter, r *http.Request) {
	var message struct {
		ID     json.RawMessage `json:"id"`
		Method string          `json:"method"`
	}
	if json.NewDecoder(r.Body).Decode(&message) != nil || message.ID == nil {
		w.WriteHeader(http.StatusAccepted) // A notification gets no answer.
		return
	}
	answer := `"error":{"code":-32601,"message":"Method not found"}`
	switch message.Method {
	case "initialize":
		answer = `"result":{"protocolVersion":"2025-03-26","capabilities":{"tools":{}},` +
			`"serverInfo":{"name":"fleet-probe","version":"1"}}`
	case "tools/list":
		var tools []string
		for _, name := range r.URL.Query()["tool"] {
			tools = append(tools, `{"name":`+quote(name)+`,"inputSchema":{"type":"object"}}`)
		}
		answer = `"result":{"tools":[` + strings.Join(tools, ",") + `]}`
	case "tools/call":
		answer = `"result":{"content":[{"type":"text","text":"Done."}]}`
	}
	w.Header().Set("Content-Type", "application/json")
	// A write fails only if the build has gone, and its exit reports that.
	_, _ = fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,%s}`, message.ID, answer)
}
