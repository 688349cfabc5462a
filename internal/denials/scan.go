package denials

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"time"

	"github.com/segmentio/encoding/json"

	"fleet/internal/diag"
	"fleet/internal/hook"
	"fleet/internal/manifest"
)

// maxRecord is the longest line that is taken for a record.
const maxRecord = 16 * hook.MaxLine

// recordStart cannot occur inside a record, where every quote in text is escaped.
var recordStart = []byte(`{"time":"`)

// Entry is a record whose time has been parsed.
type Entry struct {
	hook.Record
	At time.Time `json:"-"`
}

// decode reports whether text is a record.
func (e *Entry) decode(text []byte) bool {
	e.Record = hook.Record{}
	err := json.Unmarshal(text, &e.Record)
	if err == nil {
		e.At, err = time.Parse(time.RFC3339, e.Time)
	}
	// Times are ordered by their nanoseconds, which only some centuries have.
	return err == nil && e.Role != "" && time.Unix(0, e.At.UnixNano()).Equal(e.At)
}

// place is where a record stands, and its time.
type place struct {
	at                 int64
	file, offset, size uint32
}

// scan visits every wanted record, file by file. The entry is reused.
func (l *Logs) scan(ctx context.Context, visit func(*Entry, place)) error {
	buf := make([]byte, maxRecord)
	for i, f := range l.files {
		if err := l.scanFile(ctx, uint32(i), buf, visit); ctx.Err() != nil {
			return context.Cause(ctx)
		} else if err != nil {
			l.fail(f.path, err)
		}
	}
	return nil
}

func (l *Logs) scanFile(ctx context.Context, index uint32, buf []byte, visit func(*Entry, place)) error {
	f := l.files[index]
	opened, err := f.open()
	if err != nil {
		return err
	}
	defer opened.Close()
	pieces := bufio.NewScanner(io.LimitReader(opened, f.info.Size()))
	pieces.Buffer(buf, len(buf))
	pieces.Split(splitRecords)

	var e Entry
	var torn, foreign lines
	for line, end := 1, 0; pieces.Scan() && ctx.Err() == nil; {
		piece := pieces.Bytes()
		text := bytes.TrimLeft(piece, "\uFEFF \t\r\n")
		end += len(piece)
		switch {
		case len(text) == 0:
		case !e.decode(text) || !l.isRole(e.Role):
			torn.add(line)
		default:
			if f.claim(&e) {
				foreign.add(line)
			}
			if l.wants(e.Role) && !e.At.Before(l.filter.Since) {
				visit(&e, place{e.At.UnixNano(), index, uint32(end - len(text)), uint32(len(text))})
			}
		}
		if piece[len(piece)-1] == '\n' {
			line++
		}
	}
	l.warn(f, torn, "skipped %s with no whole record", "a full disk or a crash can tear a line; a log is UTF-8, with one JSON record a line")
	l.warn(f, foreign, "another role is named in %s, shown as this folder's role", "no hook writes that; read logs of several roles with --from")
	return pieces.Err()
}

func (l *Logs) isRole(name string) bool {
	_, met := l.wanted[name]
	return met || manifest.ValidName(name)
}

// claim gives the record to the role whose folder it is in, so that no role can
// ask for a rule in another's name. It reports whether that changed the record.
func (f *file) claim(e *Entry) bool {
	foreign := f.owner != "" && e.Role != f.owner
	if foreign {
		e.Role = f.owner
	}
	return foreign
}

// splitRecords cuts a log into pieces and drops no byte. A piece ends with its
// line or where a record starts, since a torn line has no newline of its own.
func splitRecords(data []byte, atEOF bool) (int, []byte, error) {
	if len(data) == 0 {
		return 0, nil, nil
	}
	end, whole := len(data), atEOF
	if i := bytes.IndexByte(data, '\n'); i >= 0 {
		end, whole = i+1, true
	}
	switch next := bytes.Index(data[1:end], recordStart); {
	case next >= 0:
		end = next + 1
	case whole:
	case len(data) < maxRecord:
		return 0, nil, nil
	default:
		end -= len(recordStart) // A record may start in the last few bytes.
	}
	return end, data[:end], nil
}

// lines counts the lines of one file that share a fault.
type lines struct{ first, last, count int }

func (s *lines) add(line int) {
	if s.count == 0 {
		s.first = line
	}
	if line != s.last {
		s.last = line
		s.count++
	}
}

func (l *Logs) warn(f *file, s lines, format, hint string) {
	if s.count > 0 {
		l.Warnings.Add(diag.Pos{File: f.path, Line: s.first}, format, diag.Count(s.count, "line")).Hintf("%s", hint)
	}
}
