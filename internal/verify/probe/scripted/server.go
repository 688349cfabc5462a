// Package scripted is all that a probed build can reach: one server on loopback
// that plays the model, stands in for MCP servers, and is a proxy to nowhere.
package scripted

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"
)

// Server is the Messages API on loopback. It decides nothing: each request
// becomes a [Turn], and is held open until the caller says what the model does next.
type Server struct {
	// URL is the server's address, and Key the only API key that it accepts.
	URL, Key string
	Turns    chan *Turn
	// Faults gets the first thing that went wrong.
	Faults chan error
	http   *http.Server
}

// Turn is one request that awaits the model's reply.
type Turn struct {
	request
	reply chan []ToolUse
}

// ToolUse is a block of the model's reply that calls a tool.
type ToolUse struct {
	// ID is what the result of the call will carry.
	ID    string
	Tool  string
	Input json.RawMessage
}

// Reply has the model make the calls in uses. With none, it ends its conversation.
func (t *Turn) Reply(uses ...ToolUse) { t.reply <- uses }

// Listen starts a server that accepts key. The caller must close it.
func Listen(key string) (*Server, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, fmt.Errorf("starting the scripted model: %w", err)
	}
	s := &Server{
		URL:    "http://" + listener.Addr().String(),
		Key:    key,
		Turns:  make(chan *Turn),
		Faults: make(chan error, 1),
	}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/messages", s.serveMessages)
	mux.HandleFunc("POST /mcp", serveMCP)
	s.http = &http.Server{Handler: refuseTunnels(mux), ReadHeaderTimeout: time.Minute}
	go func() { s.fail(s.http.Serve(listener)) }()
	return s, nil
}

// Close stops the server, and ends the requests that it holds open.
func (s *Server) Close() error { return s.http.Close() }

// TunnelRefused is the status with which the server answers a build that uses it
// as a proxy. No real proxy gives it, so it shows where a request ended.
const TunnelRefused = http.StatusTeapot

func refuseTunnels(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodConnect {
			w.WriteHeader(TunnelRefused)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func (s *Server) fail(err error) {
	select {
	case s.Faults <- err:
	default:
	}
}

func (s *Server) serveMessages(w http.ResponseWriter, r *http.Request) {
	t, err := s.readTurn(r)
	if err != nil {
		s.fail(err)
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	if len(t.Tools) == 0 {
		// A side request, for a title or a summary, belongs to no agent.
		stream(w, t.Model, nil)
		return
	}
	select {
	case s.Turns <- t:
	case <-r.Context().Done():
	}
	select {
	case uses := <-t.reply:
		stream(w, t.Model, uses)
	case <-r.Context().Done():
	}
}

// ErrProtocol means that a build said something that fleet cannot read.
var ErrProtocol = errors.New("speaks a protocol that fleet does not know")

func (s *Server) readTurn(r *http.Request) (*Turn, error) {
	if r.Header.Get("X-Api-Key") != s.Key || r.Header.Get("Authorization") != "" {
		return nil, errors.New("used a credential other than the probe's dummy key")
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, fmt.Errorf("broke off a request to the model: %w", err)
	}
	t := &Turn{reply: make(chan []ToolUse, 1)}
	if err := json.Unmarshal(body, &t.request); err != nil {
		return nil, fmt.Errorf("%w: in a request to the model: %w", ErrProtocol, err)
	}
	return t, nil
}

// stream writes a reply with a block for each use, or else with a closing word.
func stream(w http.ResponseWriter, model string, uses []ToolUse) {
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(event, fields string) {
		// If the build has gone, the session learns that from its exit.
		_, _ = fmt.Fprintf(w, "event: %s\ndata: {\"type\":%q%s}\n\n", event, event, fields)
	}
	sendBlock := func(index int, start, delta string) {
		send("content_block_start", fmt.Sprintf(`,"index":%d,"content_block":%s`, index, start))
		send("content_block_delta", fmt.Sprintf(`,"index":%d,"delta":%s`, index, delta))
		send("content_block_stop", fmt.Sprintf(`,"index":%d`, index))
	}
	send("message_start", fmt.Sprintf(`,"message":{"id":"msg_%s","type":"message","role":"assistant","model":%s,`+
		`"content":[],"usage":{"input_tokens":1,"output_tokens":1}}`, rand.Text(), quote(model)))
	for i, use := range uses {
		sendBlock(i, fmt.Sprintf(`{"type":"tool_use","id":%s,"name":%s,"input":{}}`, quote(use.ID), quote(use.Tool)),
			fmt.Sprintf(`{"type":"input_json_delta","partial_json":%s}`, quote(string(use.Input))))
	}
	stop := "tool_use"
	if len(uses) == 0 {
		sendBlock(0, `{"type":"text","text":""}`, `{"type":"text_delta","text":"Done."}`)
		stop = "end_turn"
	}
	send("message_delta", `,"delta":{"stop_reason":`+quote(stop)+`},"usage":{"output_tokens":1}`)
	send("message_stop", "")
}

func quote(s string) string {
	quoted, _ := json.Marshal(s) //nolint:errchkjson // A string always encodes.
	return string(quoted)
}
