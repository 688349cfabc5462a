package state

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"fleet/internal/confine"
	"fleet/internal/hook/hookcmd"
	"fleet/internal/policy"
	"fleet/internal/policy/change"
	"fleet/internal/system/safefile"
)

// Target says where a role's files are. The state knows a role by its folder, so a
// role keeps its past when it is renamed.
type Target struct {
	Role   string `json:"role"`
	Dir    string `json:"dir"`
	Follow bool   `json:"follow_symlinks,omitempty"`
}

// TargetOf returns the target of a role.
func TargetOf(r *policy.Role) Target {
	return Target{Role: r.Name, Dir: r.Dir, Follow: r.FollowSymlinks}
}

// PlaceOf returns the place of the role's file at path, which starts at the role's folder.
func (t Target) PlaceOf(path string) safefile.Place {
	return safefile.Place{Dir: t.Dir, Name: path, Follow: t.Follow}
}

// Place returns the place of the role's settings file.
func (t Target) Place() safefile.Place { return t.PlaceOf(policy.SettingsFile) }

// Written is what fleet last wrote to one role. A value in a [Record] is shared, and must not be changed.
type Written struct {
	Policy policy.Policy `json:"policy"`
	Hook   hookcmd.Hook  `json:"hook"`
	// Site is what the sandbox of a confined role was made from, besides the policy.
	Site *confine.Site `json:"site,omitempty"`
	// Origin says where the role was defined.
	Origin Origin `json:"origin,omitzero"`
	// Fingerprint identifies a settings file that is known to hold the policy, the hook and the site.
	Fingerprint string `json:"seal,omitempty"`
	Extras
}

// WrittenFile describes a file that fleet wrote whole, and will remove when the role no longer has it.
type WrittenFile struct {
	// Path starts at the role's folder.
	Path string      `json:"path"`
	Kind change.Kind `json:"kind"`
	// Name is that of the instruction, skill, agent or command that the file belongs to.
	Name string      `json:"name,omitempty"`
	Hash string      `json:"hash"`
	Mode fs.FileMode `json:"mode"`
	// Grants means that the file lets the role do something that its settings alone would not.
	Grants bool `json:"grants,omitempty"`
}

// SortFiles puts files into the order that [Written] keeps them in.
func SortFiles(files []WrittenFile) {
	slices.SortFunc(files, func(a, b WrittenFile) int { return strings.Compare(a.Path, b.Path) })
}

// Origin is the manifest that a role was synced from. For a role of an included file it
// also holds what it takes to go on with the role while that file has a mistake.
type Origin struct {
	// Manifest is the top file, as [Dir.Shorten] gives it.
	Manifest string `json:"manifest"`
	// File is the included file. Its path starts at the top file's folder.
	File string `json:"file,omitempty"`
	// Profiles holds the names that File defines, with spaces between them.
	Profiles  string `json:"profiles,omitempty"`
	User      string `json:"user,omitempty"`
	ConfigDir string `json:"config_dir,omitempty"`
	Retired   bool   `json:"retired,omitempty"`
	// Left means that a later sync found that File no longer has the role on this host.
	Left bool `json:"left,omitempty"`
	// Own has a line for each entry that File itself gave the role.
	Own string `json:"own,omitempty"`
}

// OtherFiles returns w.Files, or nil if w is nil.
func (w *Written) OtherFiles() []WrittenFile {
	if w == nil {
		return nil
	}
	return w.Files
}

// File returns the record of the file at path, or nil if there is none. w may be nil.
func (w *Written) File(path string) *WrittenFile {
	return ExtrasOf(w).File(path)
}

// SameSettings reports whether w has the same policy, hook, site and origin as other.
func (w *Written) SameSettings(other *Written) bool {
	return w.Hook == other.Hook && w.Origin == other.Origin && w.Policy.Equal(other.Policy) && w.Site.Equal(other.Site)
}

func (w *Written) equal(other *Written) bool {
	if w == other {
		return true
	}
	return w.Fingerprint == other.Fingerprint && w.SameSettings(other) && w.Extras.equal(other.Extras)
}

// valid reports whether a decoded record has every part that its users rely on.
func (w *Written) valid() bool {
	if w == nil {
		return false
	}
	for _, setting := range w.Policy.Settings {
		if len(setting.Path) == 0 || setting.Value == nil {
			return false
		}
	}
	for _, handler := range w.Policy.Handlers {
		if handler.Body == nil {
			return false
		}
	}
	return !slices.ContainsFunc(w.Files, func(file WrittenFile) bool { return !filepath.IsLocal(file.Path) })
}
