// Package manifest reads manifest.yaml into roles, and reports all its mistakes
// in one run.
package manifest

import (
	"crypto/sha256"
	"encoding/hex"
	"path"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"fleet/internal/diag"
	"fleet/internal/policy"
)

// Version is the manifest format that this fleet reads.
const Version = 1

var topKeys = []string{"version", "options", "forbid", "defaults", "profiles", "roles"}

// Manifest is a manifest with no mistakes in it.
type Manifest struct {
	Source
	// Hash identifies the text.
	Hash string
	// Options holds what the file sets, with paths made absolute.
	Options Options
	// Roles holds the roles of every host, in the file's order.
	Roles    []*policy.Role
	Warnings diag.List
}

// Load reads and parses the manifest.
func (src Source) Load() (*Manifest, error) {
	data, err := src.Read()
	if err != nil {
		return nil, err
	}
	return src.Parse(data)
}

// Parse turns the text of a manifest into roles.
func (src Source) Parse(data []byte) (*Manifest, error) {
	root, err := src.Tree(data)
	if err != nil {
		return nil, err
	}
	r := &reader{Source: src}
	m := &Manifest{Source: src, Hash: Hash(data)}
	top := r.fields(root, "the manifest", topKeys)
	if r.version(top["version"]) {
		m.Options = r.options(top["options"])
		r.hookProgram = m.Options.Hook
		m.Roles = r.roles(root, top)
	}
	if err := r.problems.Err(); err != nil {
		return nil, err
	}
	m.Warnings = r.warnings.Sorted()
	return m, nil
}

// Hash returns a short digest of a manifest's text.
func Hash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:6])
}

// version reports whether the manifest is of the version that this fleet reads.
func (r *reader) version(n *yaml.Node) bool {
	if n == nil || n.Value == strconv.Itoa(Version) {
		return true
	}
	// The keys of another version would only add noise.
	r.problems = nil
	r.problem(n, "this fleet reads manifests of version %d, not %q", Version, n.Value).
		Hintf("write version: %d, or upgrade fleet", Version)
	return false
}

// OnHost returns the roles that belong on host.
func (m *Manifest) OnHost(host string) []*policy.Role {
	return slices.DeleteFunc(slices.Clone(m.Roles), func(r *policy.Role) bool { return !r.RunsOn(host) })
}

// Select returns the roles on host that match any of globs, or all of them if
// there are no globs. A glob that matches none is an error.
func (m *Manifest) Select(host string, globs []string) ([]*policy.Role, error) {
	here := m.OnHost(host)
	var problems diag.List
	for _, glob := range globs {
		matches := func(r *policy.Role) bool { return Matches([]string{glob}, r.Name) }
		if slices.ContainsFunc(here, matches) {
			continue
		}
		if i := slices.IndexFunc(m.Roles, matches); i >= 0 {
			problems.Add(m.Roles[i].Pos, "role %s is not for the host %q", m.Roles[i].Name, host).
				Hintf("it has hosts: %s; --host NAME acts as another host", strings.Join(m.Roles[i].Hosts, ", "))
			continue
		}
		problems.Add(diag.Pos{File: m.Name}, "no role matches %q", glob).Hintf("%s", diag.Choices(glob, Names(here)))
	}
	return slices.DeleteFunc(here, func(r *policy.Role) bool { return !Matches(globs, r.Name) }), problems.Err()
}

// Matches reports whether name matches any of globs, or there are none.
func Matches(globs []string, name string) bool {
	return len(globs) == 0 || slices.ContainsFunc(globs, func(glob string) bool {
		ok, _ := path.Match(glob, name) // A malformed glob matches nothing, and is reported as that.
		return ok
	})
}

// Names returns the names of roles.
func Names(roles []*policy.Role) []string {
	names := make([]string, len(roles))
	for i, r := range roles {
		names[i] = r.Name
	}
	return names
}
