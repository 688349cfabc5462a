// Package hook is the whole of fleet-hook: the answers and the log record.
//
// Claude Code waits for a person when a hook crashes, exits 2, prints twice or
// prints nothing, so Run has no way to fail. It starts after every batch of tool
// calls, and imports only the standard library to start fast.
package hook

import (
	"io"
	"slices"
	"strings"
	"time"
)

const (
	// inputWait is how long input may take, before the line is logged without it.
	inputWait = 300 * time.Millisecond
	// deadline leaves room, within half a second, for the process to start and end.
	deadline = 400 * time.Millisecond

	defaultMessage = "This call was refused, and nobody is there to approve it. Allowed calls still work."
)

type flags struct {
	event              Event
	role, log, message string
}

// Run prints at most one answer and returns by the deadline, whatever happens.
func Run(args []string, stdin io.Reader, stdout io.Writer) {
	end := time.Now().Add(deadline)
	f := parseFlags(args)
	say := func() { _, _ = io.WriteString(stdout, Answer(f.event, f.message)+"\n") }

	var records []Record
	if f.event == PostToolBatch {
		if records, _ = within(inputWait, func() []Record { return refusals(stdin, f.message) }); len(records) == 0 {
			return
		}
		say()
	} else {
		say() // First, so that nothing which follows can change it.
		if f.log == "" {
			return
		}
		record, ok := within(inputWait, func() Record { return request(stdin, f.event) })
		if !ok {
			record = unreadRequest(f.event)
		}
		records = []Record{record}
	}
	if f.log != "" {
		// Nobody reads a hook's errors; fleet check reports a log that cannot be written.
		_, _ = within(time.Until(end), func() error { return appendLog(f, records) })
	}
}

// within returns what work does, unless it panics or takes longer than limit.
func within[T any](limit time.Duration, work func() T) (result T, ok bool) {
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
		"--event": (*string)(&f.event), "--role": &f.role, "--log": &f.log, "--message": &f.message,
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
	if !slices.Contains(Events, f.event) {
		f.event = PermissionRequest
	}
	if f.message == "" {
		f.message = defaultMessage
	}
	return f
}
