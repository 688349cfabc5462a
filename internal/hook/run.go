// Package hook is the whole of fleet-hook: the answers and the log record.
//
// Claude Code waits for a person when a hook crashes, exits 2, prints twice or
// prints nothing, so Run has no way to fail. It starts after every batch of tool
// calls, so it does no work until it finds a refusal.
package hook

import (
	"io"
	"slices"
	"strings"
	"time"
)

const (
	// promptInputWait is how long input may take, before the line is logged without it. It is short
	// because a remote client shows the prompt until the hook exits.
	promptInputWait = 300 * time.Millisecond
	// deadline is nearly all of the five seconds that Claude Code gives the handler. A hook that gives up
	// on its log loses the line, and a busy machine can keep a process waiting for seconds.
	deadline = 4500 * time.Millisecond
)

const defaultMessage = "This call was refused, and nobody is there to approve it. Allowed calls still work."

// flags holds the arguments that a hook line passes to the program.
type flags struct {
	event   Event
	role    string
	log     string
	message string
	// denies holds the role's list of [Deny] as JSON.
	denies string
	// revoked is "true" for the call that ends a run.
	revoked string
	// outcome says why that run was asked to end, in the words of its record.
	outcome string
}

// Run prints at most one answer and returns by a deadline, whatever happens.
func Run(args []string, stdin io.Reader, stdout io.Writer) {
	switch f := parseFlags(args); f.event {
	case PreToolUse:
		answerCall(f, stdin, stdout)
	case PostToolBatch:
		answerBatch(f, stdin, stdout)
	default:
		answerPrompt(f, stdin, stdout)
	}
}

// answerPrompt refuses a prompt or an elicitation. It answers before it reads, so
// that nothing in the input can change the answer.
func answerPrompt(f flags, stdin io.Reader, stdout io.Writer) {
	end := time.Now().Add(deadline)
	printAnswer(stdout, f.event, f.message)
	if f.log == "" {
		return
	}
	record, ok := withTimeout(promptInputWait, func() Record { return readRequest(stdin, f.event) })
	if !ok {
		record = unreadableRequest(f.event)
	}
	logBefore(end, f, []Record{record})
}

func printAnswer(stdout io.Writer, event Event, message string) {
	_, _ = io.WriteString(stdout, Answer(event, message)+"\n") // The shell line has a fallback for no answer.
}

// logBefore appends records to the role's log, and gives up at end.
func logBefore(end time.Time, f flags, records []Record) {
	if f.log == "" {
		return
	}
	// Nobody reads a hook's errors, so fleet log learns of a failure from the mark.
	_, _ = withTimeout(time.Until(end), func() error {
		if err := appendLog(f, records); err != nil {
			return markLost(f.log)
		}
		return nil
	})
}

// withTimeout returns what work does, unless it panics or takes longer than limit.
func withTimeout[T any](limit time.Duration, work func() T) (result T, ok bool) {
	done := make(chan T, 1)
	go func() {
		defer close(done)
		defer func() { _ = recover() }()
		done <- work()
	}()
	select {
	case result, ok = <-done:
	case <-time.After(limit):
	}
	return result, ok
}

// parseFlags skips what it does not know, where package flag would stop: a
// settings file may have been written by a later fleet than this hook.
func parseFlags(args []string) flags {
	var f flags
	values := map[string]*string{
		"--event":   (*string)(&f.event),
		"--role":    &f.role,
		"--log":     &f.log,
		"--message": &f.message,
		"--denies":  &f.denies,
		"--revoked": &f.revoked,
		"--outcome": &f.outcome,
	}
	for i := 0; i < len(args); i++ {
		name, value, joined := strings.Cut(args[i], "=")
		switch target := values[name]; {
		case target == nil:
		case joined:
			*target = value
		case i+1 < len(args):
			i++
			*target = args[i]
		}
	}
	if !slices.Contains(Events, f.event) && f.event != PreToolUse {
		f.event = PermissionRequest
	}
	if f.message == "" {
		f.message = defaultMessage
	}
	return f
}
