package state

import (
	"maps"
	"slices"

	"fleet/internal/policy"
	"fleet/internal/policy/change"
)

// publicName is the file that lets the manifest's readers read the [Extras] of the roles, and the openings
// of their sandboxes that no settings file shows.
const publicName = "public.jsonl"

// Extras is what a sync gave a role besides its settings. It holds no secret.
type Extras struct {
	// Files lists the files that fleet wrote whole, in order of path.
	Files []WrittenFile `json:"files,omitempty"`
	// Servers holds the hash of each entry of .mcp.json that is fleet's, by its name.
	Servers map[string]string `json:"servers,omitempty"`
	// Approved lists the servers that fleet approved in the settings file.
	Approved []string `json:"approved,omitempty"`
	// Run stands in no file of the role.
	Run policy.RunPolicy `json:"run,omitzero"`
}

// ExtrasOf returns the extras of a record, which may be nil.
func ExtrasOf(w *Written) Extras {
	if w == nil {
		return Extras{Run: policy.RunPolicy{Identity: policy.Identity{Unknown: true}}}
	}
	return w.Extras
}

// File returns the record of the file at path, or nil if there is none.
func (e Extras) File(path string) *WrittenFile {
	for i := range e.Files {
		if e.Files[i].Path == path {
			return &e.Files[i]
		}
	}
	return nil
}

// Grants identifies each server with its secrets, each action and each file that grants something.
// A run keeps those that it started with.
func (e Extras) Grants() []string {
	var grants []string
	for _, name := range slices.Sorted(maps.Keys(e.Servers)) {
		grants = append(grants, "server "+name+" "+e.Servers[name])
	}
	for _, file := range e.Files {
		if file.Grants {
			grants = append(grants, "file "+file.Path+" "+file.Hash)
		}
	}
	for _, action := range e.Run.Actions {
		grants = append(grants, e.ActionGrant(action))
	}
	return append(grants, e.serverSecretGrants()...)
}

func (e Extras) equal(other Extras) bool {
	return slices.Equal(e.Files, other.Files) &&
		maps.Equal(e.Servers, other.Servers) &&
		slices.Equal(e.Approved, other.Approved) &&
		e.Run.Identity == other.Run.Identity &&
		len(change.RunChanges(e.Run, other.Run)) == 0
}

// Extras returns those of the role in dir. It works for a user who may not read the rest of the record.
func (r *Record) Extras(dir string) Extras {
	if written := r.Get(dir); written != nil || r.public == nil {
		return ExtrasOf(written)
	}
	if shown := r.public.Get(dir); shown != nil {
		return shown.Extras
	}
	return r.unpublished
}

// PublicOpenings returns the [policy.Confinement.RunOnly] items that were synced for the role in dir.
// It returns nil to a user who may read the whole record.
func (r *Record) PublicOpenings(dir string) []policy.ConfineItem {
	if r.public == nil || r.public.Get(dir) == nil {
		return nil
	}
	return r.public.Get(dir).Policy.Confine.RunOnly()
}

// savePublic lets a role's own user run the role with what another user synced.
func (s *Store) savePublic(r *Record) error {
	public := newRecord()
	for _, line := range r.byDir {
		shown := &Written{Extras: line.Extras}
		if openings := line.Policy.Confine.RunOnly(); len(openings) > 0 {
			shown.Policy.Confine = &policy.Confinement{Items: openings}
		}
		if shown.Policy.Confine != nil || !shown.Extras.equal(Extras{}) {
			public.Set(line.Target, shown)
		}
	}
	if len(public.byDir) == 0 {
		return s.root.RemoveAll(publicName)
	}
	return s.writeForReaders(publicName, public, r)
}
