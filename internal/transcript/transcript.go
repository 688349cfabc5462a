// Package transcript reads the calls out of Claude Code's transcripts.
//
// A transcript is large, holds secrets and changes between builds, and the
// role's user can put anything in its place. So it is read as a stream, only
// the calls are kept, and no message quotes it.
package transcript

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"fleet/internal/diag"
)

const (
	// MaxLine is the longest line that is read. A longer one is skipped.
	MaxLine = 16 << 20
	// maxPending is how many calls may wait for their results. A turn holds about 100 at most.
	maxPending = 256
)

// Entry is one call.
type Entry struct {
	ID, Session string
	// At is zero if the line has no time.
	At   time.Time
	Tool string
	// Input is the tool's arguments as a JSON object, without the bodies of files and prompts.
	Input string
	// Dir is the folder that the call was made in.
	Dir string
	// Start is the folder that the session started in, or "" if no prompt has said so.
	Start string
	// Refused is whether the transcript says that the call was refused.
	Refused bool
}

// Reader reads transcripts, and remembers what it had to skip.
type Reader struct {
	// Visit is given each call, except one that a person turned down.
	Visit func(Entry)
	// Files counts the transcripts that were read.
	Files int

	// starts holds each session's first folder, which its subagents' files do not repeat.
	starts  map[string]string
	pending []Entry
	lines   lineReader

	skippedLines, skippedFiles int
	firstSkip                  *diag.Problem
}

// Warning sums up all that was skipped, or is nil.
func (r *Reader) Warning() *diag.Problem {
	var parts []string
	if r.skippedFiles > 0 {
		parts = append(parts, diag.Count(r.skippedFiles, "file"))
	}
	if r.skippedLines > 0 {
		parts = append(parts, diag.Count(r.skippedLines, "line"))
	}
	if parts == nil {
		return nil
	}
	return diag.At(r.firstSkip.Pos, "%w; skipped %s of transcripts in all", r.firstSkip.Err, strings.Join(parts, " and ")).
		Hintf("any calls in them are not counted, so an allow that only they used looks unused")
}

func (r *Reader) skipLine(pos diag.Pos, why error) {
	if r.skippedLines++; r.firstSkip == nil {
		r.firstSkip = diag.At(pos, "%w", why)
	}
}

var (
	errLongLine = errors.New("the line is over the limit of 16 MiB")
	errDamaged  = errors.New("the line is cut short, or is not JSON")
	errUnknown  = errors.New("the line is of a kind that fleet does not know")
)

// Read reads one transcript. name is for the warning.
func (r *Reader) Read(ctx context.Context, name string, from io.Reader) error {
	r.Files++
	r.lines.reset(from)
	defer r.flush()
	for pos := (diag.Pos{File: name, Line: 1}); ; pos.Line++ {
		line, err := r.lines.next(ctx)
		switch {
		case err == nil && len(line) == 0:
		case err == nil:
			err = r.readLine(line)
		case errors.Is(err, io.EOF):
			return nil
		case !errors.Is(err, errLongLine):
			return err
		}
		if err != nil {
			r.skipLine(pos, err)
		}
	}
}

// kindsWithoutCalls are the kinds of line that builds are known to write beside
// the conversation. Some hold copies of calls, and none holds the only one.
var kindsWithoutCalls = []string{
	"agent-color", "agent-name", "agent-setting", "ai-title", "api-request", "api-request-blob", "api-request-route",
	"api-request-shape", "atis-latch", "attachment", "call-started", "cost-state", "custom-title", "file-history-snapshot", "last-prompt",
	"mode", "permission-mode", "pr-link", "progress", "queue-operation", "summary", "system", "tag", "tools-used", "worktree-state",
}

// fields are the members of a line that fleet reads. They point into the line.
type fields struct {
	kind, session, dir, time, mode, denial string
	message                                gjson.Result
}

func parseLine(line []byte) (f fields, err error) {
	if !bytes.HasPrefix(line, []byte("{")) || !bytes.HasSuffix(line, []byte("}")) {
		return f, errDamaged
	}
	gjson.ParseBytes(line).ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "type":
			f.kind = value.Str
		case "sessionId":
			f.session = value.Str
		case "cwd":
			f.dir = value.Str
		case "timestamp":
			f.time = value.Str
		case "permissionMode":
			f.mode = value.Str
		case "toolDenialKind":
			f.denial = value.Str
		case "message":
			f.message = value
		}
		return true
	})
	return f, nil
}

func (r *Reader) readLine(line []byte) error {
	f, err := parseLine(line)
	switch {
	case err != nil:
		return err
	case f.kind == "assistant":
		return r.readCalls(f)
	case f.kind == "user":
		r.readUserLine(f)
	case !slices.Contains(kindsWithoutCalls, f.kind):
		return errUnknown
	}
	return nil
}

func (r *Reader) readUserLine(f fields) {
	// Only a prompt has a mode. A result's folder is the one that its call left.
	if f.mode != "" && r.starts[f.session] == "" {
		if r.starts == nil {
			r.starts = map[string]string{}
		}
		r.starts[strings.Clone(f.session)] = strings.Clone(f.dir)
	}
	if f.denial == "" {
		return
	}
	for _, id := range f.message.Get("content.#.tool_use_id").Array() {
		i := slices.IndexFunc(r.pending, func(e Entry) bool { return e.ID == id.Str })
		switch {
		case i < 0:
		case f.denial == "user-rejected":
			r.pending = slices.Delete(r.pending, i, i+1)
		default:
			r.pending[i].Refused = true
		}
	}
}

func (r *Reader) readCalls(f fields) (err error) {
	content := f.message.Get("content")
	if !content.IsArray() && content.Type != gjson.String {
		return errUnknown
	}
	at, _ := time.Parse(time.RFC3339, f.time) // A call with no time is still a call.
	content.ForEach(func(_, block gjson.Result) bool {
		if block.Get("type").Str != "tool_use" {
			return true
		}
		tool, input := block.Get("name").Str, block.Get("input")
		if tool == "" || !input.IsObject() {
			err = errUnknown
			return true
		}
		if len(r.pending) == maxPending {
			r.flush()
		}
		// The copies let go of the line, which can be megabytes long.
		r.pending = append(r.pending, Entry{
			ID: strings.Clone(block.Get("id").Str), Session: strings.Clone(f.session), At: at,
			Tool: strings.Clone(tool), Input: withoutBodies(input), Dir: strings.Clone(f.dir), Start: r.starts[f.session],
		})
		return true
	})
	return err
}

// withoutBodies leaves out the arguments that hold a file or prose, which no rule looks at.
func withoutBodies(input gjson.Result) string {
	var kept []string
	input.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "content", "old_string", "new_string", "edits", "new_source", "prompt", "description", "todos", "plan":
		default:
			kept = append(kept, key.Raw+":"+value.Raw)
		}
		return true
	})
	return "{" + strings.Join(kept, ",") + "}"
}

func (r *Reader) flush() {
	for _, e := range r.pending {
		r.Visit(e)
	}
	r.pending = slices.Delete(r.pending, 0, len(r.pending))
}

// lineReader differs from a bufio.Scanner in that it goes on after a line that is too long.
type lineReader struct {
	from *bufio.Reader
	long []byte
}

func (l *lineReader) reset(from io.Reader) {
	if l.from == nil {
		l.from = bufio.NewReaderSize(nil, 256<<10)
	}
	l.from.Reset(from)
}

// next returns the next line, which is good until the one after is asked for. It may be empty.
func (l *lineReader) next(ctx context.Context) ([]byte, error) {
	line, err := l.from.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		l.long = append(l.long[:0], line...)
		for errors.Is(err, bufio.ErrBufferFull) && ctx.Err() == nil {
			line, err = l.from.ReadSlice('\n')
			if len(l.long) <= MaxLine {
				l.long = append(l.long, line...)
			}
		}
		line = l.long
	}
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case len(line) > MaxLine:
		return nil, errLongLine
	case len(line) > 0 && errors.Is(err, io.EOF):
		err = nil
	}
	return bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF"))), err
}
