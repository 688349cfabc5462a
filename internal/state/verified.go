package state

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"slices"

	"fleet/internal/jsonedit"
	"fleet/internal/policy"
)

const (
	verifiedName    = "verified.json"
	maxVerifiedSize = 64 << 20
	// maxBuilds is how many builds are remembered for a role. The oldest pass goes first.
	maxBuilds = 10
)

// PolicyID identifies the policy that a pass belongs to.
type PolicyID string

// IdentifyPolicy returns the ID of a role's policy. guarded means that its hook guards the mode.
func IdentifyPolicy(p policy.Policy, guarded bool) PolicyID {
	// Decoding and encoding again sorts the keys of settings and hooks, whose order means nothing.
	var sorted any
	_ = json.Unmarshal(jsonedit.Encode(p), &sorted) // What was just encoded always decodes.
	sum := sha256.Sum256(jsonedit.Encode([]any{sorted, guarded}))
	return PolicyID(hex.EncodeToString(sum[:16]))
}

// With returns the ID of a role that also has these files and servers. A role with neither keeps its ID.
func (id PolicyID) With(extras Extras) PolicyID {
	if len(extras.Files) == 0 && len(extras.Servers) == 0 {
		return id
	}
	content := Extras{Files: extras.Files, Servers: extras.Servers}
	sum := sha256.Sum256(jsonedit.Encode([]any{id, content}))
	return PolicyID(hex.EncodeToString(sum[:16]))
}

// Verification is how one role fared in fleet verify.
type Verification struct {
	// Dir is the role's folder, and Version that of the Claude Code build.
	Dir, Version string
	Policy       PolicyID
	Passed       bool
}

// pass says that a policy passed on a build.
type pass struct {
	Version string `json:"version"`
	// Policy is empty if it is not known which policy passed. Such a pass counts for none.
	Policy PolicyID `json:"policy,omitempty"`
}

// Verified records on which builds each role has passed fleet verify, and with which policy.
type Verified struct {
	dir Dir
	// roles holds each role's latest pass on each build, the latest of all last.
	roles map[string][]pass
}

// Builds returns the versions on which the role in dir has passed with that policy, the latest pass last.
func (v Verified) Builds(dir string, id PolicyID) (versions []string) {
	for _, p := range v.roles[v.dir.Shorten(dir)] {
		if p.Policy == id {
			versions = append(versions, p.Version)
		}
	}
	return versions
}

// HasPasses reports whether the role in dir has passed with any policy.
func (v Verified) HasPasses(dir string) bool { return len(v.roles[v.dir.Shorten(dir)]) > 0 }

// Verified reads the record. It takes a damaged file for an empty one, in which no role has passed.
func (d Dir) Verified() Verified {
	format, _ := d.readFormat() // The record is read too, and reports a later format.
	found, _ := d.place(verifiedName).Read(maxVerifiedSize)
	var roles map[string][]pass
	if json.Unmarshal(format.upgradeVerified(found.Data), &roles) != nil || roles == nil {
		roles = map[string][]pass{}
	}
	return Verified{dir: d, roles: roles}
}

// SaveVerified records results. A failure takes back a pass on the same build.
func (s *Store) SaveVerified(results []Verification) error {
	old := s.Verified().roles
	roles := maps.Clone(old)
	for _, r := range results {
		key := s.Shorten(r.Dir)
		passed := slices.DeleteFunc(slices.Clone(roles[key]), func(p pass) bool { return p.Version == r.Version })
		if r.Passed {
			passed = append(passed, pass{Version: r.Version, Policy: r.Policy})
		}
		roles[key] = passed[max(0, len(passed)-maxBuilds):]
		if len(passed) == 0 {
			delete(roles, key)
		}
	}
	if maps.EqualFunc(old, roles, slices.Equal) {
		return nil
	}
	// fleet run reads it as the role's user.
	return s.place(verifiedName).Write(encodeVerified(roles), 0o644)
}

func encodeVerified(roles map[string][]pass) []byte {
	data, _ := json.MarshalIndent(roles, "", "  ") //nolint:errchkjson // Only strings, which always encode.
	return append(data, '\n')
}
