package live

import (
	"encoding/json"
	"fmt"
	"net/http"
)

// MCPURL returns the address of a remote MCP server for a config to name. It
// has one tool, "ping", which answers "pong".
func (s *Server) MCPURL() string { return s.model.url + "/mcp" }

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
