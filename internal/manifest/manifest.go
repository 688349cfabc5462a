// Package manifest reads manifest.yaml into roles, and reports all its mistakes
// in one run.
package manifest

import (
	"crypto/sha256"
	"encoding/hex"
	"strconv"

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
	// Texts holds the text of each file, by the name that positions give it.
	Texts map[string][]byte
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
	return (&reader{Source: src}).manifest(data)
}

// ParseDraft is Parse for a manifest that is about to be given roles, and so need
// not have any.
func (src Source) ParseDraft(data []byte) (*Manifest, error) {
	return (&reader{Source: src, draft: true}).manifest(data)
}

func (r *reader) manifest(data []byte) (*Manifest, error) {
	root, err := r.Tree(data)
	if err != nil {
		return nil, err
	}
	m := &Manifest{Source: r.Source, Hash: Hash(data), Texts: map[string][]byte{r.Name: data}}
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

// Outdated reports whether the file has changed since it was read.
func (m *Manifest) Outdated() bool {
	data, err := m.Read()
	// A pipe has nothing the second time.
	return err == nil && len(data) > 0 && Hash(data) != m.Hash
}

// SourceOf returns the source of one of the manifest's files.
func (m *Manifest) SourceOf(string) Source { return m.Source }

// WithTexts returns the manifest as it would be if some of its files held other texts.
func (m *Manifest) WithTexts(edited map[string][]byte) (*Manifest, error) {
	if text, ok := edited[m.Name]; ok {
		return m.Parse(text)
	}
	return m, nil
}
