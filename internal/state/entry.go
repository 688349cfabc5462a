package state

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"time"

	"fleet/internal/safefile"
	"fleet/internal/settings"
)

// Header says who changed which roles, when, and from which manifest.
type Header struct {
	ID           int       `json:"id"`
	Time         time.Time `json:"time"`
	Command      string    `json:"command"`
	User         string    `json:"user"`
	Host         string    `json:"host"`
	Manifest     string    `json:"manifest"`
	ManifestHash string    `json:"manifest_hash"`
	Roles        []string  `json:"roles"`
	// Interrupted means that the command was killed or stopped part of the way.
	Interrupted bool `json:"interrupted"`
	// Originals counts the files whose old bytes are from before fleet.
	Originals int `json:"originals"`
}

// File is one file's change.
type File struct {
	Target
	Existed bool   `json:"existed"`
	Old     []byte `json:"old"`
	// NewHash is "" if the file was removed.
	NewHash string `json:"new_hash"`
	// Before and After are the file's record; nil means that it had none.
	Before *Written `json:"before"`
	After  *Written `json:"after"`
}

// OldContent returns what the file held.
func (f File) OldContent() safefile.Content { return safefile.Content{Exists: f.Existed, Data: f.Old} }

func (f File) original() bool { return f.Existed && f.Before == nil }

// Hash identifies a file's content, and is "" for no file.
func Hash(c safefile.Content) string {
	if !c.Exists {
		return ""
	}
	sum := sha256.Sum256(c.Data)
	return hex.EncodeToString(sum[:])
}

// Entry is one command in the history.
type Entry struct {
	Header
	Files []File
}

// settle brings the record up to what the entry's command got done, and drops the
// files that it never reached. done holds the folders whose files are known to be
// replaced, and is nil for a killed command; the disk is asked about the rest.
func (e *Entry) settle(r *Record, done map[string]bool) (unreached []File) {
	e.Files = slices.DeleteFunc(e.Files, func(f File) bool {
		if done[f.Dir] {
			r.Set(f.Target, f.After)
			return false
		}
		now, err := f.Place().Read(settings.MaxSize)
		switch {
		case err == nil && Hash(now.Content) == f.NewHash:
			r.Set(f.Target, f.After)
			return false
		case done == nil && (err != nil || !now.Equal(f.OldContent())):
			return false // It may have been replaced and then edited, so its old bytes stay.
		}
		unreached = append(unreached, f)
		return true
	})
	return unreached
}

// encode gives gzipped JSON lines: the header, then a line for each file.
func (d Dir) encode(e *Entry) ([]byte, error) {
	e.Roles, e.Originals = make([]string, len(e.Files)), 0
	for i, f := range e.Files {
		if e.Roles[i] = f.Role; f.original() {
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
