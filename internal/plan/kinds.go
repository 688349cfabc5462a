package plan

import (
	"io/fs"

	"fleet/internal/policy"
	"fleet/internal/policy/change"
)

// fileKinds lists the kinds of file that fleet writes into a role besides its settings. To add a kind, add
// a row. Comparing, holding back, drift, the order of writes, the history and rollback then cover it.
var fileKinds []FileKind

// FileKind is a kind of file that fleet writes whole, and removes when the role no longer has it.
type FileKind struct {
	// Name is the kind that a change to such a file is shown with.
	Name change.Kind
	// Files returns the files of this kind that the role is to have. Several goroutines call it at once.
	Files func(role *policy.Role) []WantedFile
}

// WantedFile is one file that a role is to have.
type WantedFile struct {
	// Path starts at the role's folder, and must stay inside it. No two files of a role have the same path.
	Path string
	// Data is never changed, so roles can share it.
	Data []byte
	// Mode is 0 for [DefaultMode].
	Mode fs.FileMode
	// Grants means that the file lets the role do something that its settings alone would not.
	// To add or change such a file widens the role.
	Grants bool
}
