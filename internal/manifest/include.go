package manifest

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"fleet/internal/diag"
	"fleet/internal/policy"
	"fleet/internal/rule/lazyregexp"
)

// MaxIncluded is the most files that a manifest may include.
const MaxIncluded = 1000

// team is an included file.
type team struct {
	*reader
	text     []byte
	roles    []*policy.Role
	profiles profiles
	claims   map[Claim]diag.Pos
}

var globSpecial = lazyregexp.New(`[*?[\\]`)

// included reads the texts of the files under include.
func (r *reader) included(n *yaml.Node, m *Manifest) []*team {
	var teams []*team
	files := cmp.Or[Files](r.Files, disk{})
	seen := map[string]bool{r.Path(): true}
	for _, item := range r.list(n, "include") {
		for _, path := range r.expand(item, files, m) {
			if seen[path] {
				continue
			}
			seen[path] = true
			if len(teams) == MaxIncluded {
				r.problem(item, "include is over the limit of %d files", MaxIncluded).Hintf("give each team one file")
				return nil
			}
			teams = append(teams, r.readTeam(item, files, path))
		}
	}
	return teams
}

// readTeam reads the text of one file. If item names a file that is missing, that is the top file's mistake.
func (r *reader) readTeam(item *yaml.Node, files Files, path string) *team {
	text, err := files.Read(path)
	src := Source{Name: r.nameOf(path), Dir: r.Dir}
	teamReader := &reader{Source: src, isTeamFile: true, hookProgram: r.hookProgram, library: r.library}
	t := &team{reader: teamReader, text: text}
	switch {
	case errors.Is(err, fs.ErrNotExist) && !globSpecial().MatchString(item.Value):
		r.problem(item, "the included file %s does not exist", item.Value).Hintf("create it, or take it out of include")
	case err != nil:
		t.problems.Add(diag.Pos{}, "%s is not read: %w", t.Name, err).
			Hintf("put a regular file of at most %d MiB there", MaxSize>>20)
	}
	return t
}

// expand returns the paths that one entry of include stands for.
func (r *reader) expand(item *yaml.Node, files Files, m *Manifest) []string {
	// The manifest's own folder is no pattern, whatever its name holds.
	escaped := &reader{Source: Source{Name: r.Name, Dir: escapeGlob(r.Dir)}}
	pattern := escaped.path(item, "an entry of include")
	r.problems = append(r.problems, escaped.problems...)
	if pattern == "" {
		return nil
	}
	if _, err := filepath.Match(pattern, ""); err != nil {
		r.problem(item, "%q is not a path or a glob", item.Value).Hintf("close the [, or escape it with a backslash")
		return nil
	}
	m.Include = append(m.Include, pattern)
	if !globSpecial().MatchString(item.Value) {
		return []string{r.path(item, "an entry of include")}
	}
	paths, _ := files.Glob(pattern) // Its only error is a malformed pattern.
	m.matches[pattern] = slices.Clone(paths)
	// An editor keeps its locks and backups under names that start with a dot.
	paths = slices.DeleteFunc(paths, func(path string) bool { return strings.HasPrefix(filepath.Base(path), ".") })
	if len(paths) == 0 {
		r.warnings.Add(r.PosOf(item), "include: no file matches %s", item.Value).
			Hintf("paths start from the manifest's folder")
	}
	return paths
}

// IncludesMayHaveChanged reports whether reading the included files again could give other roles.
func (m *Manifest) IncludesMayHaveChanged() bool {
	if m.dependsOnState {
		return true
	}
	files := cmp.Or[Files](m.Files, disk{})
	for pattern, before := range m.matches {
		if now, err := files.Glob(pattern); err != nil || !slices.Equal(now, before) {
			return true
		}
	}
	for name, before := range m.Texts {
		if name == m.Name {
			continue
		}
		if now, err := files.Read(m.PathOf(name)); err != nil || !bytes.Equal(now, before) {
			return true
		}
	}
	return false
}

// nameOf returns how messages show an included file.
func (r *reader) nameOf(path string) string {
	if rel, below := r.Below(path); below {
		return filepath.Join(filepath.Dir(r.Name), rel)
	}
	return path
}

// parseTeams parses the smallest files first, so that the file which is over a shared limit is the
// one that took most of it.
func parseTeams(teams []*team, top *resolver, left *budget) {
	bySize := func(a, b *team) int { return cmp.Compare(len(a.text), len(b.text)) }
	type parsedYAML struct {
		team *team
		root *yaml.Node
		err  error
	}
	// The YAML of the next files is parsed while the roles of one are resolved.
	const filesAhead = 8
	parsed := make(chan parsedYAML, filesAhead)
	go func() {
		defer close(parsed)
		for _, t := range slices.SortedStableFunc(slices.Values(teams), bySize) {
			if t.problems == nil {
				root, err := t.tree(t.text, left)
				parsed <- parsedYAML{team: t, root: root, err: err}
			}
		}
	}()
	for file := range parsed {
		file.team.read(top, file.root, file.err)
	}
}

// read takes the team's profiles and roles from its YAML, unless parsing that gave err.
func (t *team) read(top *resolver, root *yaml.Node, err error) {
	if errors.Is(err, ErrEmpty) {
		// A file that was cut short to nothing must not look like a team that has left.
		err = diag.At(diag.Pos{File: t.Name}, "the file is empty").Hintf("list its roles, or write roles: []")
	}
	if problem, ok := errors.AsType[*diag.Problem](err); ok {
		t.problems = append(t.problems, problem)
		return
	}
	fields := t.fields(root, "an included file", topKeys)
	for key, n := range fields {
		if !slices.Contains(teamKeys, key) {
			t.problem(n, "an included file cannot set %s", key).
				Hintf("only %s can; this file may hold profiles and roles", top.Name)
		}
	}
	if !t.checkVersion(fields["version"]) {
		return
	}
	t.profiles = t.readProfiles(fields["profiles"], top.profiles)
	res := *top
	res.profiles = t.profiles
	res.inTeam = true
	t.roles = res.roles(fields["roles"])
	t.claims = claimsIn(t.roles, t.profiles)
}

// addTeams adds the roles of each included file that has no mistake.
func (m *Manifest) addTeams(teams []*team) {
	m.Broken = map[string]diag.List{}
	m.ProfilesOf = map[string][]string{}
	for _, t := range teams {
		m.Texts[t.Name] = t.text
		m.Warnings = append(m.Warnings, t.warnings...)
		if t.problems == nil {
			t.refuseNested(t.roles, m.Roles)
		}
		if t.problems != nil {
			m.Broken[t.Name] = t.problems
			continue
		}
		m.Roles = append(m.Roles, t.roles...)
		m.Profiles = append(m.Profiles, t.profiles.own...)
		m.ProfilesOf[t.Name] = t.profiles.own
	}
}
