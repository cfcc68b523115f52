package live

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
)

// MCPURL returns the address of a remote MCP server for a config to name. It
// has one tool, "ping", which answers "pong".
func (s *Server) MCPURL() string { return s.model.url + "/mcp" }

// AwaitMCP waits until the folder's servers of these names, all at MCPURL, have
// answered a ping. OpenCode 2 connects in the background, and until then an
// unknown tool cannot be told from a denied one.
func (s *Server) AwaitMCP(ctx context.Context, dir string, servers ...string) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	for len(servers) > 0 && !s.V1() {
		o, err := s.Try(ctx, dir, Attempt{Agent: "build", Tool: s.MCPTool(servers[0], "ping", nil), Rules: []Rule{{Action: "*", Resource: "*", Effect: "allow"}}})
		if err == nil && o.Ran {
			servers = servers[1:]
		} else if err = cmp.Or(err, pause(ctx, pollInterval)); err != nil {
			return fmt.Errorf("waiting for the MCP server %s: %w", servers[0], err)
		}
	}
	return nil
}

func serveMCP(w http.ResponseWriter, r *http.Request) {
	var request struct {
		ID     json.RawMessage
		Method string
	}
	if r.Method != http.MethodPost || json.NewDecoder(r.Body).Decode(&request) != nil {
		http.Error(w, "post one JSON-RPC message", http.StatusMethodNotAllowed)
		return
	}
	if request.ID == nil {
		w.WriteHeader(http.StatusAccepted)
		return
	}
	answer := `"error": {"code": -32601, "message": "Method not found"}`
	switch request.Method {
	case "initialize":
		answer = `"result": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "permshift", "version": "1"}}`
	case "tools/list":
		answer = `"result": {"tools": [{"name": "ping", "description": "Answers pong", "inputSchema": {"type": "object", "properties": {}}}]}`
	case "tools/call":
		answer = `"result": {"content": [{"type": "text", "text": "pong"}]}`
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"jsonrpc": "2.0", "id": %s, %s}`, request.ID, answer)
}
