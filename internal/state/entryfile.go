package state

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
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
	var buf bytes.Buffer
	zip, err := gzip.NewWriterLevel(&buf, gzip.BestSpeed)
	if err != nil {
		return nil, err
	}
	enc := newEncoder(zip)
	err = enc.Encode(e.Header)
	for _, f := range e.Files {
		f.Dir = d.shorten(f.Dir)
		err = errors.Join(err, enc.Encode(f))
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
