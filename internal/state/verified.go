package state

import (
	"encoding/json"
	"maps"
)

const (
	verifiedName    = "verified.json"
	maxVerifiedSize = 64 << 20
)

// Verification is how one role fared in fleet verify.
type Verification struct {
	// Dir is the role's folder, and Version that of the Claude Code build.
	Dir, Version string
	Passed       bool
}

// Verified returns the version of the build on which the role in dir last passed
// fleet verify, or "" if there is none.
func (d Dir) Verified(dir string) string { return d.readVerified()[d.shorten(dir)] }

// readVerified takes a damaged file for an empty one, which costs a warning from
// fleet run until the next verify.
func (d Dir) readVerified() map[string]string {
	found, _ := d.place(verifiedName).Read(maxVerifiedSize)
	var versions map[string]string
	if json.Unmarshal(found.Data, &versions) != nil || versions == nil {
		return map[string]string{}
	}
	return versions
}

// SaveVerified records results. A failure takes back a pass on the same build.
func (s *Store) SaveVerified(results []Verification) error {
	old := s.readVerified()
	versions := maps.Clone(old)
	for _, r := range results {
		if key := s.shorten(r.Dir); r.Passed {
			versions[key] = r.Version
		} else if versions[key] == r.Version {
			delete(versions, key)
		}
	}
	if maps.Equal(old, versions) {
		return nil
	}
	data, err := json.MarshalIndent(versions, "", "  ")
	if err != nil {
		return err
	}
	// fleet run reads it as the role's user.
	return s.place(verifiedName).Write(append(data, '\n'), 0o644)
}
