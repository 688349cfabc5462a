package manifest

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"fleet/internal/diag"
	"fleet/internal/policy"
)

// MaxIncluded is the most files that a manifest may include.
const MaxIncluded = 1000

var teamKeys = []string{"version", "profiles", "roles"}

// team is an included file.
type team struct {
	*reader
	text     []byte
	roles    []*policy.Role
	profiles profiles
	claims   map[Claim]diag.Pos
}

var globSpecial = regexp.MustCompile(`[*?[\\]`)

// included reads the files under include. A name that is missing is the top file's mistake.
func (r *reader) included(n *yaml.Node, m *Manifest) (teams []*team) {
	files, seen := cmp.Or[Files](r.Files, disk{}), map[string]bool{r.Path(): true}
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
			t := &team{reader: &reader{Source: m.SourceOf(r.nameOf(path)), hookProgram: r.hookProgram}}
			var err error
			if t.text, err = files.Read(path); errors.Is(err, fs.ErrNotExist) && !globSpecial.MatchString(item.Value) {
				r.problem(item, "the included file %s does not exist", item.Value).Hintf("create it, or take it out of include")
			} else if err != nil {
				t.problems.Add(diag.Pos{}, "%s is not read: %w", t.Name, err).Hintf("put a regular file of at most %d MiB there", MaxSize>>20)
			}
			teams = append(teams, t)
		}
	}
	return teams
}

// expand returns the paths that one entry of include stands for.
func (r *reader) expand(item *yaml.Node, files Files, m *Manifest) []string {
	// The manifest's own folder is no pattern, whatever its name holds.
	escaped := &reader{Source: Source{Name: r.Name, Dir: globSpecial.ReplaceAllString(r.Dir, `\$0`)}}
	pattern := escaped.path(item, "an entry of include")
	r.problems = append(r.problems, escaped.problems...)
	if _, err := filepath.Match(pattern, ""); err != nil {
		r.problem(item, "%q is not a path or a glob", item.Value).Hintf("close the [, or escape it with a backslash")
		return nil
	}
	m.Include = append(m.Include, pattern)
	if pattern == "" || !globSpecial.MatchString(item.Value) {
		return slices.DeleteFunc([]string{r.path(item, "an entry of include")}, func(path string) bool { return path == "" })
	}
	paths, _ := files.Glob(pattern) // Its only error is a malformed pattern.
	// An editor keeps its locks and backups under names that start with a dot.
	paths = slices.DeleteFunc(paths, func(path string) bool { return strings.HasPrefix(filepath.Base(path), ".") })
	if len(paths) == 0 {
		r.warnings.Add(r.PosOf(item), "include: no file matches %s", item.Value).Hintf("paths start from the manifest's folder")
	}
	return paths
}

// nameOf returns how messages show an included file.
func (r *reader) nameOf(path string) string {
	if rel, below := r.Below(path); below {
		return filepath.Join(filepath.Dir(r.Name), rel)
	}
	return path
}

// addTeams adds the roles of each included file that has no mistake.
func (m *Manifest) addTeams(top *resolver, teams []*team, left *budget) {
	m.Broken, m.ProfilesOf = map[string]diag.List{}, map[string][]string{}
	// The smallest go first, so that the file which is over a shared limit is the one that took most of it.
	for _, t := range slices.SortedStableFunc(slices.Values(teams), func(a, b *team) int { return len(a.text) - len(b.text) }) {
		if t.problems == nil {
			t.parse(top, left)
		}
	}
	m.settleClaims(top, teams)
	for _, t := range teams {
		m.Texts[t.Name], m.Warnings = t.text, append(m.Warnings, t.warnings...)
		if t.problems != nil {
			m.Broken[t.Name] = t.problems
			continue
		}
		m.Roles, m.Profiles, m.ProfilesOf[t.Name] = append(m.Roles, t.roles...), append(m.Profiles, t.profiles.own...), t.profiles.own
	}
}

func (t *team) parse(top *resolver, left *budget) {
	root, err := t.tree(t.text, left)
	if errors.Is(err, ErrEmpty) {
		// A file that was cut short to nothing must not look like a team that has left.
		err = diag.At(diag.Pos{File: t.Name}, "the file is empty").Hintf("list its roles, or write roles: []")
	}
	if problem, ok := errors.AsType[*diag.Problem](err); ok {
		t.problems = append(t.problems, problem)
		return
	}
	f := t.fields(root, "an included file", topKeys)
	for key, n := range f {
		if !slices.Contains(teamKeys, key) {
			t.problem(n, "an included file cannot set %s", key).Hintf("only %s can; this file may hold profiles and roles", top.Name)
		}
	}
	if !t.version(f["version"]) {
		return
	}
	res := *top
	res.profiles, res.inTeam = t.readProfiles(f["profiles"], top.profiles), true
	t.profiles, t.roles = res.profiles, res.roles(f["roles"])
}
