// Package manifest reads manifest.yaml into roles, and reports all its mistakes
// in one run.
package manifest

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"path/filepath"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v4"

	"fleet/internal/diag"
	"fleet/internal/policy"
	"fleet/internal/policy/change"
	"fleet/internal/rule"
)

// Version is the manifest format that this fleet reads.
const Version = 1

var topKeys = []string{"version", "options", "include", "require", "forbid", "defaults", "profiles", "roles"}

// Manifest is a top file with no mistakes in it, and the files that it includes.
type Manifest struct {
	Source
	// Hash identifies the texts.
	Hash string
	// Texts holds the text of each file, by the name that positions give it.
	Texts map[string][]byte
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

	// forbid ends every role's deny list.
	forbid []policy.Entry[rule.Rule]
	// top holds the layers of the top file.
	top *resolver
	// withdrawn holds the settings and hooks that each role of a broken file may no longer have.
	withdrawn map[*policy.Role][]change.Change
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
	left := &budget{bytes: MaxSize, values: MaxValues}
	root, err := r.tree(data, left)
	if err != nil {
		return nil, err
	}
	m := &Manifest{Source: r.Source, Texts: map[string][]byte{r.Name: data}}
	top := r.fields(root, "the manifest", topKeys)
	if !r.version(top["version"]) {
		return nil, r.problems.Err()
	}
	m.Options = r.options(top["options"])
	r.hookProgram = m.Options.Hook
	if isNull(top["roles"]) && isNull(top["include"]) && root.Kind != yaml.SequenceNode && !r.draft {
		r.problem(cmp.Or(top["roles"], root), "the manifest lists no roles").Hintf("list at least roles: [{name: NAME}], add some with fleet import DIR, or write roles: []")
	}
	res := r.resolver(top)
	res.readOpenedKeys()
	m.Roles, m.Profiles, m.Require, m.forbid = res.roles(top["roles"]), res.names, res.ceiling.Require, res.last
	m.top = res
	m.withdrawn = map[*policy.Role][]change.Change{}
	m.OwnEntries = res.ceiling.ownEntries
	included := r.included(top["include"], m)
	if err := r.problems.Err(); err != nil {
		return nil, err
	}
	m.addTeams(res, included, left)
	res.warnOfIdleExcepts()
	m.Hash, m.Warnings = hashOf(m.Name, m.Texts), slices.Concat(r.warnings, m.Warnings).Sorted()
	return m, nil
}

// Err returns the mistakes of the included files, or nil.
func (m *Manifest) Err() error {
	return slices.Concat(slices.Collect(maps.Values(m.Broken))...).Err()
}

// hashOf returns a short digest of the texts, the top file's first.
func hashOf(top string, texts map[string][]byte) string {
	h := sha256.New()
	h.Write(texts[top])
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		if name != top {
			h.Write(append([]byte{0}, texts[name]...))
		}
	}
	return hex.EncodeToString(h.Sum(nil)[:6])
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
	texts, files := maps.Clone(m.Texts), Snapshot{}
	maps.Copy(texts, edited)
	for name, text := range texts {
		files[m.PathOf(name)] = text
	}
	src := m.Source
	src.Files = files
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
