package hook

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"time"
)

// No prompt is shown while the hook reads a batch, so the hook may take nearly all of
// the five seconds that Claude Code gives the handler.
const (
	batchInputWait = 4 * time.Second
	reasonWait     = 300 * time.Millisecond
	deniesWait     = 100 * time.Millisecond
)

// answerBatch logs the calls of a batch that Claude Code itself refused, and gives
// the agent the role's message if there were any, with the reason of each deny.
// It also logs what the sandbox kept the batch's commands from.
func answerBatch(f flags, stdin io.Reader, stdout io.Writer) {
	end := time.Now().Add(deadline)
	found, _ := withTimeout(batchInputWait, func() batch { return readBatch(stdin, f.message) })
	answer := contextFor(found.failures, found.gitNotes)
	if len(found.refusals) > 0 {
		blameDenies(found.refusals)
		reasons, _ := withTimeout(reasonWait, func() string { return explainDenies(found.refusals, f.denies) })
		if answer != "" {
			reasons += "\n" + answer
		}
		answer = f.message + reasons
	}
	if answer != "" {
		printAnswer(stdout, PostToolBatch, answer)
	}
	if records := slices.Concat(found.refusals, found.failures); len(records) > 0 {
		logBefore(end, f, records)
	}
}

// batch is what the hook found in a batch of calls.
type batch struct {
	// refusals holds what Claude Code reports as refused, and failures the [Sandbox] records.
	refusals, failures []Record
	// gitNotes tell the agent how to go on after git has failed in the sandbox.
	gitNotes []string
}

func readBatch(stdin io.Reader, message string) batch {
	stdin = io.LimitReader(stdin, maxInput)
	seen, found := scanFor(stdin, slices.Concat(refusalMarks, failureMarks, gitMarks()))
	if !found {
		return batch{}
	}
	in, ok := decode(io.MultiReader(bytes.NewReader(seen), stdin))
	if !ok {
		return batch{refusals: []Record{unreadableRequest(PostToolBatch)}}
	}
	return batch{refusals: refusalsIn(in, message), failures: sandboxFailures(in), gitNotes: gitNotes(in)}
}

// refusalsIn returns a record for each call and each host that Claude Code refused.
func refusalsIn(in *input, message string) []Record {
	var records []Record
	for _, c := range in.Calls {
		for _, host := range refusedHosts(c.Tool, c.Response) {
			r := in.record(&c, Network)
			r.Tool = NetworkTool
			r.Input = host
			records = append(records, r)
		}
		if reason := refusalReason(c.Tool, c.Response); reason != "" && !answeredByFleet(&c, message) {
			r := in.record(&c, reason)
			r.input = string(c.Input)
			records = append(records, r)
		}
	}
	return records
}

// answeredByFleet reports whether another of fleet's handlers refused the call, and
// so has logged it.
func answeredByFleet(c *call, message string) bool {
	if c.Response == message {
		return true
	}
	said, byHook := strings.CutPrefix(c.Response, hookError(c.Tool))
	return byHook && (strings.HasPrefix(said, message) || strings.HasPrefix(said, EndedMessage))
}

// scanFor reads until a mark appears, and returns all that it read. Most batches
// hold no refusal, and searching their bytes is far cheaper than decoding them.
func scanFor(r io.Reader, marks []string) (seen []byte, found bool) {
	const overlap = 64 // Longer than any mark, which may straddle two reads.
	chunk := make([]byte, 32<<10)
	for {
		n, err := r.Read(chunk)
		from := max(0, len(seen)-overlap)
		seen = append(seen, chunk[:n]...)
		fresh := seen[from:]
		found = slices.ContainsFunc(marks, func(mark string) bool { return bytes.Contains(fresh, []byte(mark)) })
		if found || err != nil {
			return seen, found
		}
	}
}
