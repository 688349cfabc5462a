package manifest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"text/template"

	"go.yaml.in/yaml/v4"

	"fleet/internal/claude"
	"fleet/internal/diag"
	"fleet/internal/policy"
)

// MaxBundles is the most instructions, skills, agents and commands that one role may have together.
const MaxBundles = 999

// bundle is one instruction, skill, agent or command with its files. Layers share it, so it must not be changed.
type bundle struct {
	kind policy.FileKind
	name string
	// files has one entry, except for a skill. An instruction gets its Path only once its place in a role is known.
	files []policy.File
	// realNames holds where each of the files is below the manifest's folder, with symlinks resolved.
	realNames []string
	// template is nil unless the bundle is an instruction that is rendered for each role.
	template *template.Template
}

type bundleEntry = policy.Entry[*bundle]

type bundleKey struct {
	kind policy.FileKind
	name string
}

type loadedBundle struct {
	bundle *bundle
	err    error
}

// keyOfKind holds the key of a layer that lists each kind of file.
var keyOfKind = map[policy.FileKind]string{
	policy.Instructions: "instructions",
	policy.Skill:        "skills",
	policy.Agent:        "agents",
	policy.Command:      "commands",
}

// hintOfKind says what each kind of source must be.
var hintOfKind = map[policy.FileKind]string{
	policy.Instructions: "name a UTF-8 text file inside the manifest's folder",
	policy.Skill:        "name a folder inside the manifest's folder, with a " + claude.SkillFile + " in it",
	policy.Agent:        "name a Markdown file inside the manifest's folder, with a name and a description",
	policy.Command:      "name a Markdown file inside the manifest's folder",
}

// bundleRow returns the row of [layerKeyTable] for one kind of file.
func bundleRow(kind policy.FileKind) layerKey {
	return layerKey{
		name: keyOfKind[kind],
		read: func(r *reader, l *layer, n *yaml.Node) {
			l.bundles = append(l.bundles, r.bundles(n, kind, l.name)...)
		},
		merge:   func(merged, upper *layer) { merged.addBundles(upper, kind) },
		guarded: func(_ *guard, _, l *layer) []guardedValue { return l.guardedBundles(kind) },
	}
}

// bundles reads the sources that one key of a layer lists.
func (r *reader) bundles(n *yaml.Node, kind policy.FileKind, layerName string) []bundleEntry {
	key := keyOfKind[kind]
	items := r.list(n, key)
	if len(items) > MaxBundles {
		r.problem(n, "%s is over the limit of %d entries", key, MaxBundles).Hintf("give it fewer")
		return nil
	}
	var entries []bundleEntry
	for _, item := range items {
		b := r.bundle(item, kind)
		if b == nil {
			continue
		}
		isRival := func(other bundleEntry) bool {
			return other.Value.identity() == b.identity() && other.Value.realNames[0] != b.realNames[0]
		}
		if i := slices.IndexFunc(entries, isRival); i >= 0 {
			line := entries[i].Origin.Pos.Line
			r.problem(item, "%s has two entries named %s; the other is on line %d", key, b.name, line).
				Hintf("rename one, or move it to a later layer, where it replaces the other")
		}
		entries = append(entries, bundleEntry{Value: b, Origin: r.origin(item, layerName)})
	}
	return entries
}

// bundle reads the source that item names. It returns nil after a mistake.
func (r *reader) bundle(item *yaml.Node, kind policy.FileKind) *bundle {
	key := keyOfKind[kind]
	written := r.word(item, "an entry of "+key)
	if written == "" {
		return nil
	}
	absolute, err := r.Resolve(written)
	name, below := r.Below(absolute)
	if err != nil || !below {
		r.problem(item, "%s: %s %w", key, written, errOutside).Hintf("copy it into that folder")
		return nil
	}
	id := bundleKey{kind: kind, name: name}
	loaded, known := r.library.bundles[id]
	if !known {
		loaded.bundle, loaded.err = r.library.load(kind, name)
		r.library.bundles[id] = loaded
	}
	if loaded.err != nil {
		r.problem(item, "%s: %w", key, loaded.err).Hintf("%s", cmp.Or(diag.HintOf(loaded.err), hintOfKind[kind]))
		return nil
	}
	return loaded.bundle
}

func (lib *library) load(kind policy.FileKind, name string) (*bundle, error) {
	source, err := lib.open(name)
	switch {
	case err != nil:
		return nil, err
	case kind == policy.Skill:
		return lib.loadSkill(source)
	case source.Mode.IsDir():
		return nil, fmt.Errorf("%s is a folder", name)
	case source.isBlank():
		return nil, emptyProblem(source)
	case kind == policy.Instructions:
		return loadInstruction(source)
	default:
		return loadDefinition(kind, source)
	}
}

// isBlank reports whether a file has no text, as after a save that failed.
func (f sourceFile) isBlank() bool {
	return len(bytes.TrimSpace(bytes.TrimPrefix(f.Data, []byte("\uFEFF")))) == 0
}

func emptyProblem(source sourceFile) error {
	return diag.Errorf("%s is empty", source.name).Hintf("put its text back, or take the entry out of the manifest")
}

func (lib *library) loadSkill(folder sourceFile) (*bundle, error) {
	if !folder.Mode.IsDir() {
		return nil, fmt.Errorf("%s is not a folder", folder.name)
	}
	if !slices.Contains(folder.Names, claude.SkillFile) {
		return nil, fmt.Errorf("%s has no %s", folder.name, claude.SkillFile)
	}
	b := &bundle{kind: policy.Skill, name: path.Base(folder.name)}
	if err := b.checkName(folder); err != nil {
		return nil, err
	}
	main, err := lib.open(path.Join(folder.name, claude.SkillFile))
	if err != nil {
		return nil, err
	}
	if main.Mode.IsDir() {
		return nil, fmt.Errorf("%s is a folder", main.name)
	}
	if main.isBlank() {
		return nil, emptyProblem(main)
	}
	definition, err := claude.ParseDefinition(main.Data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", main.name, err)
	}
	sources, err := lib.filesBelow(folder)
	if err != nil {
		return nil, err
	}
	for _, source := range sources {
		if source.name == main.name {
			source.Data = definition.Loadable
		}
		b.add(source, path.Join(".claude/skills", b.name, strings.TrimPrefix(source.name, folder.name)))
	}
	b.files = claude.WithRunFilesMarked(b.files)
	return b, nil
}

// loadDefinition reads an agent, which Claude Code knows by the name in its frontmatter, or a command,
// which it knows by the name of its file.
func loadDefinition(kind policy.FileKind, source sourceFile) (*bundle, error) {
	name, isMarkdown := strings.CutSuffix(path.Base(source.name), ".md")
	if !isMarkdown {
		return nil, fmt.Errorf("%s does not end in .md", source.name)
	}
	definition, err := claude.ParseDefinition(source.Data)
	if kind == policy.Agent {
		name = definition.Name
		if definition.Name == "" || definition.Description == "" {
			err = cmp.Or(err, errors.New("its frontmatter lacks a name or a description"))
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source.name, err)
	}
	source.Data = definition.Loadable
	b := &bundle{kind: kind, name: name}
	b.add(source, path.Join(".claude", keyOfKind[kind], name+".md"))
	return b, b.checkName(source)
}

func (b *bundle) checkName(source sourceFile) error {
	if ValidName(b.name) {
		return nil
	}
	const message = "%s has the name %q, but a name has up to %d letters, digits, dots, underscores and dashes"
	return fmt.Errorf(message, source.name, b.name, maxName)
}

// add gives the bundle a file, which goes to destination below a role's folder.
func (b *bundle) add(source sourceFile, destination string) {
	file := policy.File{
		Kind:       b.kind,
		Name:       b.name,
		Path:       destination,
		Source:     source.name,
		Data:       source.Data,
		Executable: b.kind == policy.Skill && source.Mode&0o100 != 0,
	}
	file.Grants = claude.Grants(file)
	b.files = append(b.files, file)
	b.realNames = append(b.realNames, source.realName)
}

// identity is the same for two bundles of which a role can have only one. Some disks ignore letter case.
func (b *bundle) identity() string {
	if b.kind == policy.Instructions {
		return string(b.kind) + " " + b.realNames[0]
	}
	return string(b.kind) + " " + strings.ToLower(b.name)
}

// addBundles lays the bundles of one kind in upper over those of l. An instruction that is listed
// again keeps its first place, and any other bundle replaces the one that has its name.
func (l *layer) addBundles(upper *layer, kind policy.FileKind) {
	for _, entry := range upper.bundles {
		if entry.Value.kind != kind {
			continue
		}
		identity := entry.Value.identity()
		i := slices.IndexFunc(l.bundles, func(old bundleEntry) bool { return old.Value.identity() == identity })
		switch {
		case i < 0:
			l.bundles = append(l.bundles, entry)
		case kind != policy.Instructions:
			l.bundles[i] = entry
		}
	}
}

// guardedBundles returns the entries of one kind that could widen a role, or copy what is not a team's to read.
func (l *layer) guardedBundles(kind policy.FileKind) (found []guardedValue) {
	for _, entry := range l.bundles {
		if entry.Value.kind != kind {
			continue
		}
		if why := entry.Value.risk(); why != "" {
			found = append(found, guardedValue{pos: entry.Origin.Pos, key: keyOfKind[kind], why: why})
		}
	}
	return found
}

func (b *bundle) risk() string {
	for i, file := range b.files {
		realName := b.realNames[i]
		switch {
		case file.Grants != "":
			return file.Source + " " + file.Grants
		case strings.Contains("/"+realName, "/."):
			return realName + " is a hidden file, which could hold a secret"
		case strings.HasPrefix(strings.ToLower(realName), "roles/"):
			return realName + " is in a role's folder, which could hold a secret"
		}
	}
	return ""
}
