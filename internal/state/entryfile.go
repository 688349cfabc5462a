package state

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"

	"fleet/internal/policy"
)

// entryLine is how a [RoleChange] is stored. The change to the settings file stands at the top
// level of the line, without a path, and Files holds only the other files.
type entryLine struct {
	RoleChange
	*FileChange
}

// encode returns the entry as gzipped JSON lines: the header, and then a line for each role.
func (d Dir) encode(e *Entry) ([]byte, error) {
	e.Roles = make([]string, len(e.Changes))
	e.Originals = 0
	lines := make([]entryLine, len(e.Changes))
	for i, c := range e.Changes {
		e.Roles[i] = c.Role
		if c.holdsOriginal() {
			e.Originals++
		}
		lines[i] = d.lineOf(c)
	}
	return encodeLines(e.Header, lines)
}

func (d Dir) lineOf(c RoleChange) entryLine {
	line := entryLine{RoleChange: c}
	line.Dir = d.Shorten(c.Dir)
	line.Files = nil
	for _, file := range c.Files {
		if file.Path == policy.SettingsFile {
			file.Path = ""
			line.FileChange = &file
		} else {
			line.Files = append(line.Files, file)
		}
	}
	return line
}

func encodeLines[T any](header Header, lines []T) ([]byte, error) {
	var buf bytes.Buffer
	zip, err := gzip.NewWriterLevel(&buf, gzip.BestSpeed)
	if err != nil {
		return nil, err
	}
	// Encoding takes as long as compressing, so each gets a core.
	text, pipe := io.Pipe()
	go func() { _ = pipe.CloseWithError(writeLines(pipe, header, lines)) }() // It never fails.
	_, err = io.CopyBuffer(zip, text, make([]byte, pieceSize))
	err = errors.Join(err, zip.Close())
	return buf.Bytes(), err
}

// pieceSize is how much text is compressed while the next is encoded.
const pieceSize = 256 << 10

func writeLines[T any](w io.Writer, header Header, lines []T) error {
	buffered := bufio.NewWriterSize(w, pieceSize)
	enc := newEncoder(buffered)
	err := enc.Encode(header)
	for _, line := range lines {
		err = errors.Join(err, enc.Encode(line))
	}
	return errors.Join(err, buffered.Flush())
}

// decode reads the header of the entry called name, and hands the rest to more.
func (d Dir) decode(name string, h *Header, more func(*json.Decoder) error) error {
	f, err := d.place(name).Open()
	if err != nil {
		return err
	}
	defer f.Close()
	zip, err := gzip.NewReader(f)
	if err != nil {
		return err
	}
	dec := json.NewDecoder(io.LimitReader(zip, maxRecord))
	if err := dec.Decode(h); err != nil || more == nil {
		return err
	}
	return more(dec)
}

// decodeLines reads a whole file that [encodeLines] wrote.
func decodeLines[T any](d Dir, name string, h *Header) (lines []T, err error) {
	err = d.decode(name, h, func(dec *json.Decoder) error {
		for {
			var line T
			// Reading on to the end is what checks gzip's checksum.
			if err := dec.Decode(&line); errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
			lines = append(lines, line)
		}
	})
	return lines, err
}

func (d Dir) readEntry(name string) (*Entry, error) {
	entry := &Entry{}
	format, err := d.readFormat()
	if err != nil {
		return entry, err
	}
	lines, err := decodeLines[entryLine](d, name, &entry.Header)
	for _, line := range lines {
		line.Dir = d.Expand(line.Dir)
		if line.FileChange != nil {
			line.Path = policy.SettingsFile
			line.Files = append(line.Files, *line.FileChange)
		}
		entry.Changes = append(entry.Changes, line.RoleChange)
	}
	format.upgradeEntry(entry)
	return entry, err
}
