package state

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"

	"github.com/klauspost/compress/gzip"
)

// encode gives gzipped JSON lines: the header, then a line for each file.
func (d Dir) encode(e *Entry) ([]byte, error) {
	e.Roles, e.Originals = make([]string, len(e.Files)), 0
	for i, f := range e.Files {
		e.Roles[i] = f.Role
		if f.original() {
			e.Originals++
		}
	}
	files := slices.Clone(e.Files)
	for i := range files {
		files[i].Dir = d.Shorten(files[i].Dir)
	}
	return encodeLines(e.Header, files)
}

func encodeLines[T any](header Header, lines []T) ([]byte, error) {
	var buf bytes.Buffer
	zip, err := gzip.NewWriterLevel(&buf, gzip.BestSpeed)
	if err != nil {
		return nil, err
	}
	enc := newEncoder(zip)
	err = enc.Encode(header)
	for _, line := range lines {
		err = errors.Join(err, enc.Encode(line))
	}
	err = errors.Join(err, zip.Close())
	return buf.Bytes(), err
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

func (d Dir) readEntry(name string) (e *Entry, err error) {
	e = &Entry{}
	e.Files, err = decodeLines[File](d, name, &e.Header)
	for i := range e.Files {
		e.Files[i].Dir = d.Expand(e.Files[i].Dir)
	}
	return e, err
}
