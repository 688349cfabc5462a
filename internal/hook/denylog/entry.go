package denylog

import (
	"bytes"
	"encoding/json"
	"time"

	"fleet/internal/hook"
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

// splitRecords cuts a log into pieces and drops no byte. A piece ends with its
// line or where a record starts, since a torn line has no newline of its own.
func splitRecords(data []byte, atEOF bool) (int, []byte, error) {
	if len(data) == 0 {
		return 0, nil, nil
	}
	end := len(data)
	complete := atEOF
	if i := bytes.IndexByte(data, '\n'); i >= 0 {
		end = i + 1
		complete = true
	}
	switch next := bytes.Index(data[1:end], recordStart); {
	case next >= 0:
		end = next + 1
	case complete:
	case len(data) < maxRecord:
		return 0, nil, nil
	default:
		end -= len(recordStart) // A record may start in the last few bytes.
	}
	return end, data[:end], nil
}
