package probe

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

// api is the Messages API on loopback. It decides nothing: each request becomes
// a turn, and is held open until the session says what the model does next.
type api struct {
	url, key string
	turns    chan *turn
	faults   chan error
	server   *http.Server
}

// turn is one request that awaits the model's reply.
type turn struct {
	request
	reply chan *toolUse
}

// toolUse is a call and the id that its result will carry.
type toolUse struct {
	id    string
	tool  string
	input []byte
}

// finish has the model end its conversation.
func (t *turn) finish() { t.reply <- nil }

func listen(key string) (*api, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, fmt.Errorf("starting the scripted model: %w", err)
	}
	a := &api{
		url:    "http://" + listener.Addr().String(),
		key:    key,
		turns:  make(chan *turn),
		faults: make(chan error, 1),
	}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/messages", a.messages)
	a.server = &http.Server{Handler: mux, ReadHeaderTimeout: time.Minute}
	go func() { a.fail(a.server.Serve(listener)) }()
	return a, nil
}

// fail hands the session the first thing that went wrong.
func (a *api) fail(err error) {
	select {
	case a.faults <- err:
	default:
	}
}

func (a *api) messages(w http.ResponseWriter, r *http.Request) {
	t, err := a.read(r)
	if err != nil {
		a.fail(err)
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	if len(t.Tools) == 0 {
		// A side request, for a title or a summary, belongs to no agent.
		stream(w, t.Model, nil)
		return
	}
	select {
	case a.turns <- t:
	case <-r.Context().Done():
	}
	select {
	case use := <-t.reply:
		stream(w, t.Model, use)
	case <-r.Context().Done():
	}
}

func (a *api) read(r *http.Request) (*turn, error) {
	if r.Header.Get("X-Api-Key") != a.key || r.Header.Get("Authorization") != "" {
		return nil, errors.New("used a credential other than the probe's dummy key")
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, fmt.Errorf("broke off a request to the model: %w", err)
	}
	t := &turn{reply: make(chan *toolUse, 1)}
	if err := json.Unmarshal(body, &t.request); err != nil {
		return nil, fmt.Errorf("%w: in a request to the model: %w", ErrProtocol, err)
	}
	return t, nil
}

// stream writes a reply of one block: use, or without one a closing word.
func stream(w http.ResponseWriter, model string, use *toolUse) {
	start, delta, stop := `{"type":"text","text":""}`, `{"type":"text_delta","text":"Done."}`, "end_turn"
	if use != nil {
		start = fmt.Sprintf(`{"type":"tool_use","id":%s,"name":%s,"input":{}}`, quote(use.id), quote(use.tool))
		delta = fmt.Sprintf(`{"type":"input_json_delta","partial_json":%s}`, quote(string(use.input)))
		stop = "tool_use"
	}
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(event, fields string) {
		// If the build has gone, the session learns that from its exit.
		_, _ = fmt.Fprintf(w, "event: %s\ndata: {\"type\":%q%s}\n\n", event, event, fields)
	}
	send("message_start", fmt.Sprintf(`,"message":{"id":"msg_%s","type":"message","role":"assistant","model":%s,`+
		`"content":[],"usage":{"input_tokens":1,"output_tokens":1}}`, rand.Text(), quote(model)))
	send("content_block_start", `,"index":0,"content_block":`+start)
	send("content_block_delta", `,"index":0,"delta":`+delta)
	send("content_block_stop", `,"index":0`)
	send("message_delta", `,"delta":{"stop_reason":`+quote(stop)+`},"usage":{"output_tokens":1}`)
	send("message_stop", "")
}

func quote(s string) string {
	quoted, _ := json.Marshal(s) //nolint:errchkjson // A string always encodes.
	return string(quoted)
}
