package claude

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"sync"
)

// Relay stands between a build and a launcher that speaks stream-json to it, such as the Agent SDK.
// It passes on only what cannot widen a role. Its Write takes the build's output.
type Relay struct {
	// KeepServers passes on the launcher's MCP servers.
	KeepServers bool
	// HasActions keeps a server of the launcher's from taking the name of fleet's own.
	HasActions bool
	// LeftOut is told the name of each thing that is not passed on.
	LeftOut func(name string)
	// Instructions go before any text that the launcher adds to a system prompt, which would otherwise replace them.
	Instructions string
	// Prompted, if it is set, is told the text of each prompt.
	Prompted func(prompt string)

	input *bufio.Reader
	// first is the line that Initialization has read ahead.
	first []byte

	// mu guards the fields below.
	mu     sync.Mutex
	output io.Writer
	// partial is the start of a line of the build's output.
	partial []byte
	// amendments holds the fields to add to the build's answers, by the ID of the request.
	amendments map[string]rawObject
}

// NewRelay returns a relay for the launcher that writes to input and reads output.
func NewRelay(input io.Reader, output io.Writer) *Relay {
	return &Relay{input: bufio.NewReader(input), output: output, amendments: map[string]rawObject{}}
}

// Initialization is what a launcher sends in its first message in place of flags.
type Initialization struct {
	Settings        json.RawMessage `json:"settings"`
	ManagedSettings json.RawMessage `json:"managedSettings"`
	DisallowedTools []string        `json:"disallowedTools"`
}

// Initialization waits for the launcher's first message, which Feed still passes on.
func (r *Relay) Initialization() (Initialization, error) {
	r.first, _ = r.input.ReadBytes('\n') // At the end of the input, what was read is the line.
	if len(bytes.TrimSpace(r.first)) == 0 {
		return Initialization{}, nil
	}
	var message struct {
		Request Initialization `json:"request"`
	}
	err := json.Unmarshal(r.first, &message)
	return message.Request, err
}

// Feed passes the launcher's messages to the build, until either of them closes its end.
func (r *Relay) Feed(build io.Writer) {
	lines := bufio.NewReader(io.MultiReader(bytes.NewReader(r.first), r.input))
	for {
		line, readErr := lines.ReadBytes('\n')
		if message := r.filter(line); message != nil {
			if _, err := fmt.Fprintf(build, "%s\n", encodeRaw(message)); err != nil {
				return
			}
		}
		if readErr != nil {
			return
		}
	}
}

// Write passes the build's output to the launcher in whole lines, so that the relay's own answers
// fall between them.
func (r *Relay) Write(data []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for piece := range bytes.Lines(data) {
		r.partial = append(r.partial, piece...)
		if !bytes.HasSuffix(piece, []byte("\n")) {
			break
		}
		if _, err := r.output.Write(r.amend(r.partial)); err != nil {
			return 0, err
		}
		r.partial = r.partial[:0]
	}
	return len(data), nil
}

// Flush passes on a last line that has no line end.
func (r *Relay) Flush() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.partial) > 0 {
		_, _ = r.output.Write(r.partial) // The launcher may have gone.
	}
}

// amend adds to an answer of the build the fields that the launcher waits for.
func (r *Relay) amend(line []byte) []byte {
	if len(r.amendments) == 0 {
		return line
	}
	message := decodeRaw(line)
	answer := message.child("response")
	id := answer.text("request_id")
	fields, isAwaited := r.amendments[id]
	body := answer.child("response")
	if message.text("type") != "control_response" || !isAwaited || body == nil {
		return line
	}
	delete(r.amendments, id)
	maps.Copy(body, fields)
	answer["response"] = encodeRaw(body)
	message["response"] = encodeRaw(answer)
	return append(encodeRaw(message), '\n')
}

// refuse answers a request in the build's place.
func (r *Relay) refuse(id, subtype string) {
	r.LeftOut("the request " + subtype)
	answer := rawObject{
		"subtype":    encodeRaw("error"),
		"request_id": encodeRaw(id),
		"error":      encodeRaw("fleet does not pass on " + subtype + ", which could override the role's policy"),
	}
	message := rawObject{"type": encodeRaw("control_response"), "response": encodeRaw(answer)}
	r.mu.Lock()
	defer r.mu.Unlock()
	_, _ = fmt.Fprintf(r.output, "%s\n", encodeRaw(message)) // The launcher may have gone.
}
