package plan

import (
	"io/fs"

	"fleet/internal/policy"
	"fleet/internal/policy/change"
)

// fileKinds lists the kinds of file that fleet writes into a role besides its settings. To add a kind, add
// a row. Comparing, holding back, drift, the order of writes, the history and rollback then cover it.
var fileKinds = []KindRow{
	fromManifest(policy.Instructions),
	fromManifest(policy.Skill),
	fromManifest(policy.Agent),
	fromManifest(policy.Command),
}

// executableMode is the mode of a script.
const executableMode fs.FileMode = 0o755

// KindRow describes a kind of file that fleet writes whole, and removes when the role no longer has it.
type KindRow struct {
	// Name is the kind that a change to such a file is shown with.
	Name change.Kind
	// Files returns the files of this kind that the role is to have. Several goroutines call it at once.
	Files func(role *policy.Role) []WantedFile
}

// WantedFile is one file that a role is to have.
type WantedFile struct {
	// Path starts at the role's folder, and must stay inside it. No two files of a role have the same path.
	Path string
	// Name is that of the instruction, skill, agent or command that the file belongs to.
	Name string
	// Data is never changed, so roles can share it.
	Data []byte
	// Mode is 0 for [DefaultMode].
	Mode fs.FileMode
	// Grants means that the file lets the role do something that its settings alone would not.
	// To add or change such a file widens the role.
	Grants bool
	// Reason says what it grants, for a reviewer.
	Reason string
}

// fromManifest returns the kind whose files the manifest lists.
func fromManifest(kind policy.FileKind) KindRow {
	files := func(role *policy.Role) []WantedFile {
		var wanted []WantedFile
		for _, entry := range role.Files {
			if entry.Value.Kind == kind {
				wanted = append(wanted, wantedFileOf(entry.Value))
			}
		}
		return wanted
	}
	return KindRow{Name: change.Kind(kind), Files: files}
}

func wantedFileOf(file policy.File) WantedFile {
	wanted := WantedFile{
		Path:   file.Path,
		Name:   file.Name,
		Data:   file.Data,
		Grants: file.Grants != "",
		Reason: file.Grants,
	}
	if file.Executable {
		wanted.Mode = executableMode
	}
	return wanted
}
