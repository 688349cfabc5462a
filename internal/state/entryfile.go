package state

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"io"
	"runtime"
	"slices"

	"fleet/internal/parallel"
)

// encode gives gzipped JSON lines: the header, then a line for each file.
func (d Dir) encode(e *Entry) ([]byte, error) {
	e.Roles, e.Originals = make([]string, len(e.Files)), 0
	for i, f := range e.Files {
		if e.Roles[i] = f.Role; f.original() {
			e.Originals++
		}
	}
	lines := make([]any, 1, 1+len(e.Files))
	lines[0] = e.Header
	for _, f := range e.Files {
		f.Dir = d.shorten(f.Dir)
		lines = append(lines, f)
	}
	// gzip streams can be joined end to end, so each core takes a share.
	shares := slices.Collect(slices.Chunk(lines, len(lines)/runtime.GOMAXPROCS(0)+100))
	streams, errs := make([][]byte, len(shares)), make([]error, len(shares))
	parallel.Each(context.Background(), len(shares), len(shares), nil, func(i int) { streams[i], errs[i] = compress(shares[i]) })
	return slices.Concat(streams...), errors.Join(errs...)
}

func compress(lines []any) ([]byte, error) {
	var buf bytes.Buffer
	zip, err := gzip.NewWriterLevel(&buf, gzip.BestSpeed)
	if err != nil {
		return nil, err
	}
	enc := newEncoder(zip)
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
	dec := json.NewDecoder(zip)
	if err := dec.Decode(h); err != nil || more == nil {
		return err
	}
	return more(dec)
}

func (d Dir) readEntry(name string) (*Entry, error) {
	e := &Entry{}
	return e, d.decode(name, &e.Header, func(dec *json.Decoder) error {
		for {
			var f File
			// Reading on to the end is what checks gzip's checksum.
			if err := dec.Decode(&f); errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
			f.Dir = d.expand(f.Dir)
			e.Files = append(e.Files, f)
		}
	})
}
