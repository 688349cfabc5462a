// Package transcript reads the calls out of Claude Code's transcripts.
//
// A transcript is large, holds secrets and changes between builds, and the
// role's user can put anything in its place. So it is read as a stream, only
// the calls are kept, and no message quotes it.
package transcript

import (
	"bytes"
	"context"
	"errors"
	"io"
	"path/filepath"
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
	// maxPathDepth is how many folders deep a call's path may go. Judging a path takes memory in the square of that.
	maxPathDepth = 1000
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
	// Start is the folder from which rules count their paths: the session's worktree if the call was made in one,
	// and otherwise the folder that the session started in. It is "" if the transcript has not said so.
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
	starts map[string]string
	// worktrees holds the worktrees that sessions have entered.
	worktrees map[worktree]bool
	pending   []Entry
	lines     lineReader

	skippedLines, skippedFiles int
	firstSkip                  *diag.Problem
}

// worktree is a folder that a session moved to, by --worktree or EnterWorktree.
type worktree struct {
	session, dir string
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
	skipped := strings.Join(parts, " and ")
	return diag.At(r.firstSkip.Pos, "%w; skipped %s of transcripts in all", r.firstSkip.Err, skipped).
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
	errDeepPath = errors.New("the line has a path that is over the limit of 1,000 folders deep")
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
	"api-request-shape", "atis-latch", "attachment", "call-started", "cost-state", "custom-title",
	"file-history-snapshot", "last-prompt",
	"mode", "permission-mode", "pr-link", "progress", "queue-operation",
	"relocated", "summary", "system", "tag", "tools-used",
}

// fields are the members of a line that fleet reads. They point into the line.
type fields struct {
	kind, session, dir, time, mode, denial string
	message                                gjson.Result
	// worktree is the worktree that the session is in, and origin is the folder that it came from.
	worktree, origin string
}

func parseLine(line []byte) (f fields, err error) {
	if !bytes.HasPrefix(line, []byte("{")) || !bytes.HasSuffix(line, []byte("}")) {
		return f, errDamaged
	}
	records := 0
	gjson.ParseBytes(line).ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "type":
			f.kind = value.Str
			records++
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
		case "worktreeSession":
			f.worktree = value.Get("worktreePath").Str
			f.origin = value.Get("originalCwd").Str
		}
		return true
	})
	// The fields of records that share a line would be taken for those of one.
	if records > 1 {
		return fields{}, errDamaged
	}
	if slices.ContainsFunc([]string{f.dir, f.worktree, f.origin}, isTooDeep) {
		return fields{}, errDeepPath
	}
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
	case f.kind == "worktree-state":
		r.readWorktreeLine(f)
	case !slices.Contains(kindsWithoutCalls, f.kind):
		return errUnknown
	}
	return nil
}

// noteStart records the folder that a session started in, unless that is known.
func (r *Reader) noteStart(session, dir string) {
	if r.starts == nil {
		r.starts = map[string]string{}
	}
	if r.starts[session] == "" {
		r.starts[strings.Clone(session)] = strings.Clone(dir)
	}
}

func (r *Reader) readWorktreeLine(f fields) {
	r.noteStart(f.session, f.origin)
	if r.worktrees == nil {
		r.worktrees = map[worktree]bool{}
	}
	r.worktrees[worktree{strings.Clone(f.session), strings.Clone(f.worktree)}] = true
}

// startOf returns [Entry.Start] for the calls of a line.
func (r *Reader) startOf(f fields) string {
	for dir := f.dir; len(r.worktrees) > 0 && len(dir) > 1; dir = filepath.Dir(dir) {
		if r.worktrees[worktree{f.session, dir}] {
			return dir
		}
	}
	return r.starts[f.session]
}

func (r *Reader) readUserLine(f fields) {
	// Only a prompt has a mode. A result's folder is the one that its call left.
	if f.mode != "" {
		r.noteStart(f.session, f.dir)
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
		tool := block.Get("name").Str
		input := block.Get("input")
		if tool == "" || !input.IsObject() {
			err = errUnknown
			return true
		}
		if hasDeepPath(input) {
			err = errDeepPath
			return true
		}
		if len(r.pending) == maxPending {
			r.flush()
		}
		// The copies let go of the line, which can be megabytes long.
		r.pending = append(r.pending, Entry{
			ID: strings.Clone(block.Get("id").Str), Session: strings.Clone(f.session), At: at,
			Tool: strings.Clone(tool), Input: withoutBodies(input), Dir: strings.Clone(f.dir),
			Start: strings.Clone(r.startOf(f)),
		})
		return true
	})
	return err
}

func isTooDeep(path string) bool { return strings.Count(path, "/") > maxPathDepth }

// hasDeepPath reports whether a call's arguments name a path that is too deep to judge.
func hasDeepPath(input gjson.Result) (deep bool) {
	input.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "file_path", "notebook_path", "path", "pattern":
			deep = isTooDeep(value.Str)
		case "command":
			// A long here-document can hold that many slashes, but not on one line.
			deep = slices.ContainsFunc(strings.Split(value.Str, "\n"), isTooDeep)
		}
		return !deep
	})
	return deep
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
