package state

import (
	"crypto/sha256"
	"encoding/hex"
	"io/fs"
	"slices"
	"time"

	"fleet/internal/policy"
	"fleet/internal/settings"
	"fleet/internal/system/safefile"
)

// MaxFileSize is the size of the largest file of a role that fleet reads or writes.
const MaxFileSize = settings.MaxSize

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
	// Commit is the commit that the manifest's repository was at.
	Commit string `json:"commit,omitempty"`
	// Dirty means that a file of the manifest differed from Commit.
	Dirty bool `json:"dirty,omitempty"`
	// Message is the operator's reason.
	Message string `json:"message,omitempty"`
	// Interrupted means that the command was killed or stopped part of the way.
	Interrupted bool `json:"interrupted"`
	// Originals counts the roles for which the entry holds bytes that fleet did not write.
	Originals int `json:"originals"`
}

// The commands of the entries that a stop and a resume make.
const (
	StopCommand   = "stop"
	ResumeCommand = "resume"
)

// IsStopOrResume reports whether the entry is one that no rollback undoes.
func (h Header) IsStopOrResume() bool { return h.Command == StopCommand || h.Command == ResumeCommand }

// Entry is one command in the history. It holds all that is needed to undo the command.
type Entry struct {
	Header
	// Changes has one item for each role that the command changed.
	Changes []RoleChange
}

// RoleChange is what one command did to one role.
type RoleChange struct {
	Target
	// Files has one item for each file that was created, changed or removed.
	Files []FileChange `json:"files,omitempty"`
	// Before and After are the role's record. Nil means that it had none.
	Before *Written `json:"before"`
	After  *Written `json:"after"`
	// Notes are the changes that Before and After do not show: hand edits that were undone, and stops.
	Notes []Event `json:"notes,omitempty"`
	// Carried means that an earlier, interrupted entry made this change.
	Carried bool `json:"carried,omitempty"`
}

// FileChange holds the old bytes of one file, and enough to recognise the new ones.
type FileChange struct {
	// Path starts at the role's folder.
	Path    string      `json:"path,omitempty"`
	Existed bool        `json:"existed"`
	Old     []byte      `json:"old"`
	OldMode fs.FileMode `json:"old_mode,omitempty"`
	// NewHash is "" if the file was removed.
	NewHash string `json:"new_hash"`
	// NewMode is 0 if the file kept the mode that it had.
	NewMode fs.FileMode `json:"new_mode,omitempty"`
}

// OldContent returns what the file held before the change.
func (f FileChange) OldContent() safefile.Content {
	return safefile.Content{Exists: f.Existed, Data: f.Old}
}

// IsResult reports whether found is the file as the change left it.
func (f FileChange) IsResult(found safefile.Found) bool {
	return Hash(found.Content) == f.NewHash && (f.NewMode == 0 || f.NewMode == found.Mode)
}

// File returns the change to the file at path, or nil if that file did not change.
func (c RoleChange) File(path string) *FileChange {
	for i := range c.Files {
		if c.Files[i].Path == path {
			return &c.Files[i]
		}
	}
	return nil
}

// holdsOriginal reports whether the change replaced a file that fleet had no record of.
func (c RoleChange) holdsOriginal() bool {
	return slices.ContainsFunc(c.Files, func(f FileChange) bool {
		if f.Path == policy.SettingsFile {
			return f.Existed && c.Before == nil
		}
		if f.Path == settings.ServersFile {
			return f.Existed && c.addsServer()
		}
		return f.Existed && c.Before.File(f.Path) == nil
	})
}

// addsServer reports whether fleet takes a name in .mcp.json that may have been the user's.
func (c RoleChange) addsServer() bool {
	for name := range ExtrasOf(c.After).Servers {
		if ExtrasOf(c.Before).Servers[name] == "" {
			return true
		}
	}
	return false
}

// Hash identifies a file's content. It is "" for a file that does not exist.
func Hash(c safefile.Content) string {
	if !c.Exists {
		return ""
	}
	sum := sha256.Sum256(c.Data)
	return hex.EncodeToString(sum[:])
}

func countFiles(changes []RoleChange) int {
	count := 0
	for _, c := range changes {
		count += len(c.Files)
	}
	return count
}
