package e2e_test

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
)

// serveFlag makes the test binary an MCP server.
const serveFlag = "serve-mcp"

// mcpFlags give a build the server desk. Its tool ask puts a question to a person
// and returns what they did; its tool other is there to be refused.
func (s *site) mcpFlags() []string {
	self, err := os.Executable()
	s.must(err)
	config := fmt.Sprintf(`{"mcpServers": {"desk": {"command": %q, "args": [%q]}}}`, self, serveFlag)
	return []string{"--mcp-config", config}
}

func serveMCP(in io.Reader, out io.Writer) {
	var asking json.RawMessage
	reply := func(id json.RawMessage, body string) { fmt.Fprintf(out, `{"jsonrpc":"2.0","id":%s,%s}`+"\n", id, body) }
	for decoder := json.NewDecoder(in); ; {
		var m struct {
			ID     json.RawMessage
			Method string
			Result struct{ Action string }
		}
		if decoder.Decode(&m) != nil {
			return
		}
		switch {
		case m.ID == nil:
		case m.Method == "initialize":
			reply(m.ID, `"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},`+
				`"serverInfo":{"name":"desk","version":"1"}}`)
		case m.Method == "tools/list":
			reply(m.ID, `"result":{"tools":[{"name":"ask","inputSchema":{"type":"object"}},`+
				`{"name":"other","inputSchema":{"type":"object"}}]}`)
		case m.Method == "tools/call":
			asking = m.ID
			reply([]byte(`"question"`), `"method":"elicitation/create","params":{"message":"Which branch?",`+
				`"requestedSchema":{"type":"object","properties":{"branch":{"type":"string"}}}}`)
		case m.Method == "":
			reply(asking, `"result":{"content":[{"type":"text","text":"action: `+m.Result.Action+`"}]}`)
		default:
			reply(m.ID, `"error":{"code":-32601,"message":"unknown method"}`)
		}
	}
}
