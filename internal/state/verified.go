package state

import (
	"encoding/json"
	"maps"
	"slices"
)

const (
	verifiedName    = "verified.json"
	maxVerifiedSize = 64 << 20
	// maxBuilds is how many builds are remembered for a role. The oldest pass goes first.
	maxBuilds = 10
)

// Verification is how one role fared in fleet verify.
type Verification struct {
	// Dir is the role's folder, and Version that of the Claude Code build.
	Dir, Version string
	Passed       bool
}

// builds holds the versions on which a role passed, the latest pass last.
type builds []string

// UnmarshalJSON also reads the single version that the first release stored.
func (b *builds) UnmarshalJSON(data []byte) error {
	var one string
	if json.Unmarshal(data, &one) == nil && one != "" {
		*b = builds{one}
		return nil
	}
	return json.Unmarshal(data, (*[]string)(b))
}

// Verified records on which builds each role has passed fleet verify.
type Verified struct {
	dir   Dir
	roles map[string]builds
}

// Builds returns the versions on which the role in dir has passed, the latest pass last.
func (v Verified) Builds(dir string) []string { return v.roles[v.dir.Shorten(dir)] }

// Verified reads the record. It takes a damaged file for an empty one, which costs
// a warning from fleet run until the next verify.
func (d Dir) Verified() Verified {
	found, _ := d.place(verifiedName).Read(maxVerifiedSize)
	var roles map[string]builds
	if json.Unmarshal(found.Data, &roles) != nil || roles == nil {
		roles = map[string]builds{}
	}
	return Verified{d, roles}
}

// SaveVerified records results. A failure takes back a pass on the same build.
func (s *Store) SaveVerified(results []Verification) error {
	old := s.Verified().roles
	roles := maps.Clone(old)
	for _, r := range results {
		key := s.Shorten(r.Dir)
		passed := slices.DeleteFunc(slices.Clone(roles[key]), func(version string) bool { return version == r.Version })
		if r.Passed {
			passed = append(passed, r.Version)
		}
		roles[key] = passed[max(0, len(passed)-maxBuilds):]
		if len(passed) == 0 {
			delete(roles, key)
		}
	}
	if maps.EqualFunc(old, roles, slices.Equal) {
		return nil
	}
	data, err := json.MarshalIndent(roles, "", "  ")
	if err != nil {
		return err
	}
	// fleet run reads it as the role's user.
	return s.place(verifiedName).Write(append(data, '\n'), 0o644)
}
