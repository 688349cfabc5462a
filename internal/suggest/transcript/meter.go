package transcript

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"path/filepath"
	"time"

	"github.com/tidwall/gjson"

	"fleet/internal/system/safefile"
)

// Meter follows one transcript as it grows, and measures what was done in it since a moment.
// So it leaves out the earlier part of a conversation that was resumed.
type Meter struct {
	// Path is where the transcript began.
	Path  string
	Since time.Time

	// Turns counts the model's answers to the main agent.
	Turns int
	// OutOfTurns means that the build ended the latest prompt because of its own limit on turns.
	OutOfTurns bool
	// Failed means that the latest answer is an error of the build's, such as a request that the API refused.
	Failed bool
	// USD is what was spent, as far as the build has reported it. It does so when it ends.
	// In a fork it includes the cost of the first conversation, which the transcript does not give.
	USD float64

	offset     int64
	lastAnswer string
	earlierUSD float64
}

// Update reads the lines that were added since the last call. A transcript that cannot be read adds nothing.
func (m *Meter) Update(ctx context.Context) {
	path := Locate(m.Path).Path()
	file, err := safefile.Place{Dir: filepath.Dir(path), Name: filepath.Base(path)}.Open()
	if err != nil {
		return
	}
	defer file.Close()
	_ = m.readLines(ctx, io.NewSectionReader(file, m.offset, maxFile)) // The next call goes on from the same line.
}

// readLines stops before a last line that the build is still writing. A line over [MaxLine] counts for nothing.
func (m *Meter) readLines(ctx context.Context, from io.Reader) error {
	buffered := bufio.NewReader(from)
	var line []byte
	var length int64
	for ctx.Err() == nil {
		piece, err := buffered.ReadSlice('\n')
		length += int64(len(piece))
		if length <= MaxLine {
			line = append(line, piece...)
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		if err != nil {
			return err
		}
		m.measure(bytes.TrimSpace(line))
		m.offset += length
		line = line[:0]
		length = 0
	}
	return ctx.Err()
}

func (m *Meter) measure(line []byte) {
	f, _ := parseLine(line)                   // A damaged line has no kind.
	at, _ := time.Parse(time.RFC3339, f.time) // A line with no time counts as an earlier one.
	isNew := !at.Before(m.Since.Truncate(time.Millisecond))
	switch {
	case f.kind == "assistant" && isNew:
		// An answer has a line for each of its blocks, and the build writes its own errors as answers.
		id := f.message.Get("id").Str
		m.Failed = f.message.Get("model").Str == "<synthetic>"
		if id != m.lastAnswer && !m.Failed {
			m.lastAnswer = id
			m.Turns++
			m.OutOfTurns = false
		}
	case f.kind == "attachment" && isNew:
		if gjson.GetBytes(line, "attachment.type").Str == "max_turns_reached" {
			m.OutOfTurns = true
		}
	case f.kind == "cost-state":
		cost := parseTotal(line)
		if !cost.known {
			return
		}
		if m.Turns == 0 {
			m.earlierUSD = cost.usd
		}
		m.USD = cost.usd - m.earlierUSD
	}
}
