// Package manifest reads manifest.yaml into roles, and reports all its mistakes
// in one run. keys.go lists the keys of the manifest, and says how to add one.
package manifest

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"fleet/internal/diag"
	"fleet/internal/policy"
	"fleet/internal/policy/change"
)

// Version is the manifest format that this fleet reads.
const Version = 1

// Manifest is a top file and the files that it includes, with the layers of every role applied.
type Manifest struct {
	Source
	// Hash identifies the texts and the sources.
	Hash string
	// Texts holds the text of each file, by the name that positions give it.
	Texts map[string][]byte
	// Sources holds the files of instructions, skills, agents and commands, by their real, absolute paths.
	Sources map[string][]byte
	// Options holds what the file sets, with paths made absolute.
	Options Options
	// Roles holds the roles of every host, in the file's order.
	Roles []*policy.Role
	// Profiles holds the names of all profiles, and ProfilesOf those of each included file.
	Profiles   []string
	ProfilesOf map[string][]string
	// Include holds the patterns under that key, made absolute.
	Include []string
	Require Require
	// OwnEntries holds what each role of an included file has from that file.
	OwnEntries map[*policy.Role]OwnEntries
	// Broken holds the mistakes of each included file that has any. Roles has none of such
	// a file's roles, unless [Manifest.KeepLastSynced] added them.
	Broken   map[string]diag.List
	Warnings diag.List

	// top holds the layers of the top file.
	top *resolver
	// matches holds the paths that each glob under include matched.
	matches map[string][]string
	// dependsOnState means that [Parsed.NeedsState] was true.
	dependsOnState bool
	// withdrawn holds the settings and hooks that each role of a broken file may no longer have.
	withdrawn map[*policy.Role][]change.Change
}

// Err returns the mistakes of the included files, or nil.
func (m *Manifest) Err() error {
	return slices.Concat(slices.Collect(maps.Values(m.Broken))...).Err()
}

// hash returns a short digest of the texts, the top file's first, and of the sources.
func (m *Manifest) hash() string {
	h := sha256.New()
	h.Write(m.Texts[m.Name])
	for _, name := range slices.Sorted(maps.Keys(m.Texts)) {
		if name != m.Name {
			h.Write(append([]byte{0}, m.Texts[name]...))
		}
	}
	nodes := m.top.library.nodes
	for _, name := range slices.Sorted(maps.Keys(nodes)) {
		node := nodes[name].node
		fmt.Fprintf(h, "\x00%q %t %d ", name, node.Mode&0o100 != 0, len(node.Data))
		h.Write(node.Data)
	}
	return hex.EncodeToString(h.Sum(nil)[:6])
}

// Short returns the path of one of the manifest's files from the top file's folder. Unlike
// its name, that does not depend on where fleet was started.
func (m *Manifest) Short(name string) string {
	if rel, err := filepath.Rel(filepath.Dir(m.Name), name); err == nil && filepath.IsLocal(rel) {
		return rel
	}
	// The name of a file outside that folder is its absolute path.
	rel, _ := m.Below(name)
	return rel
}

// SourceOf returns the source of one of the manifest's files. Its paths start where the top file's do.
func (m *Manifest) SourceOf(name string) Source { return Source{Name: name, Dir: m.Dir} }

// PathOf returns the absolute path of one of the manifest's files.
func (m *Manifest) PathOf(name string) string { return filepath.Join(m.Dir, m.Short(name)) }

// WithTexts returns the manifest as it would be if some of its files held other texts.
// It fails if that would put a mistake into any file.
func (m *Manifest) WithTexts(edited map[string][]byte) (*Manifest, error) {
	texts := maps.Clone(m.Texts)
	maps.Copy(texts, edited)
	files := Snapshot{}
	for name, text := range texts {
		files[m.PathOf(name)] = text
	}
	src := m.Source
	src.Files = withEdits{Snapshot: files, sources: m.top.library.files}
	after, err := src.ParseDraft(texts[m.Name])
	if err != nil {
		return nil, err
	}
	for name, mistakes := range after.Broken {
		if m.Broken[name] == nil || edited[name] != nil {
			return nil, mistakes.Err()
		}
	}
	return after, nil
}
