package state

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"time"

	"fleet/internal/settings"
	"fleet/internal/system/safefile"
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
	// Commit is the one that the manifest's repository was at. Dirty means that a file of the manifest differed from it.
	Commit string `json:"commit,omitempty"`
	Dirty  bool   `json:"dirty,omitempty"`
	// Message is the operator's reason.
	Message string `json:"message,omitempty"`
	// Interrupted means that the command was killed or stopped part of the way.
	Interrupted bool `json:"interrupted"`
	// Originals counts the files whose old bytes are from before fleet.
	Originals int `json:"originals"`
}

// File is one file's change.
type File struct {
	Target
	Existed bool            `json:"existed"`
	Old     safefile.Packed `json:"old"`
	// NewHash is "" if the file was removed.
	NewHash string `json:"new_hash"`
	// Before and After are the file's record; nil means that it had none.
	Before *Written `json:"before"`
	After  *Written `json:"after"`
	// Notes are the changes that Before and After do not show: hand edits that were undone, and stops.
	Notes []Event `json:"notes,omitempty"`
	// Carried means that an earlier, interrupted entry made this change.
	Carried bool `json:"carried,omitempty"`
}

// OldContent returns what the file held.
func (f File) OldContent() safefile.Content {
	return safefile.Content{Exists: f.Existed, Data: f.Old.Unpack().Data}
}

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
