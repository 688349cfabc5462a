package check

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"fleet/internal/claude"
	"fleet/internal/diag"
	"fleet/internal/policy"
	"fleet/internal/rule"
	"fleet/internal/state"
)

// asset is a file that no role, other than its owner, should be able to edit.
type asset struct {
	path, what string
	owner      *policy.Role
}

// listAssets returns the assets, sorted by path.
func (c *checker) listAssets() []asset {
	stateDir := state.Dir(claude.RealPath(c.options.StateDir))
	assets := []asset{
		{path: claude.RealPath(c.manifest.Path()), what: "the manifest"},
		{path: claude.RealPath(c.options.Hook), what: "the hook"},
		{path: stateDir.RecordFile(), what: "the state directory"},
	}
	for _, role := range c.manifest.OnHost(c.options.Host) {
		dir := c.realPath(role.Dir)
		// Claude Code guards .claude itself, but not the instructions beside it.
		assets = append(assets,
			asset{filepath.Join(dir, policy.SettingsFile), "another role's files", role},
			asset{filepath.Join(dir, "CLAUDE.md"), "another role's files", role},
			asset{path: stateDir.LogFile(role.Name), what: "the state directory"})
	}
	slices.SortFunc(assets, func(a, b asset) int { return cmp.Compare(a.path, b.path) })
	return assets
}

func writes(r rule.Rule) bool {
	return r.Tool() == "Edit" || r.String() == "Write" || r.String() == "Write(*)"
}

func (s *subject) editsFleet(r rule.Rule, pos diag.Pos) {
	if reached := s.assetsReached(r); len(reached) > 0 {
		s.add(cause(EditsFleet, pos, "allow %s reaches %s", r, strings.Join(reached, ", ")).
			hint("allow only the role's own files, as in Edit(/src/**), or deny the others with Edit(//PATH)"))
	}
}

// assetsReached names what an allow would let the role edit, and should not.
func (s *subject) assetsReached(r rule.Rule) []string {
	if !writes(r) {
		return nil
	}
	g, assets := s.globOf(r), s.assets()
	prefix := g.prefix()
	first, _ := slices.BinarySearchFunc(assets, prefix, func(a asset, p string) int { return cmp.Compare(a.path, p) })
	var reached []string
	for _, a := range assets[first:] {
		if !strings.HasPrefix(a.path, prefix) {
			break
		}
		if a.owner != s.role && !slices.Contains(reached, a.what) && s.mayReplace(a.path) && s.matches(g, a.path) && !s.deniesEditOf(a.path) {
			reached = append(reached, a.what)
		}
	}
	slices.Sort(reached)
	return reached
}

// deniesEditOf follows the deny list in order, since a "!" rule takes paths back.
func (s *subject) deniesEditOf(path string) bool {
	denied := false
	for _, r := range s.role.Deny {
		// A bare Edit, or Edit(*), takes away that tool alone, and leaves Write.
		if r.Tool() == "Edit" && r.String() != "Edit" && r.String() != "Edit(*)" && s.matches(s.globOf(r), path) {
			denied = !r.CarvesOut()
		}
	}
	return denied
}

// worktreeGap finds a /path deny, which covers one copy of a file, in a role that
// can make a second copy and has the right to use it.
func (s *subject) worktreeGap(r rule.Rule, pos diag.Pos) {
	path, ok := fromProject(r)
	if !ok || strings.HasPrefix(path, "**") || s.repository == "" {
		return
	}
	var hint string
	switch {
	case r.Tool() == "Edit" && !s.mayEditCopyOf(path):
		return
	case !s.denies(rule.Parse("EnterWorktree")) || !s.deniesAgent("isolation:worktree"):
		hint = "deny EnterWorktree and Agent(isolation:worktree)"
	case s.isolated != "":
		hint = "remove isolation: worktree from " + s.isolated + ", or deny that agent by name"
	default:
		return
	}
	s.add(cause(WorktreeGap, pos, "deny %s misses the copy in a git worktree, which the role can make", r).hint("%s", hint))
}

func (s *subject) mayEditCopyOf(path string) bool {
	below, _ := filepath.Rel(s.repository, s.dir) // The folder is in its repository.
	worktree := filepath.Join(s.repository, ".claude", "worktrees", "any")
	copied := filepath.Join(worktree, below, strings.ReplaceAll(path, "*", "x"))
	return slices.ContainsFunc(s.allowed, func(r rule.Rule) bool {
		g := s.globOf(r)
		// A path with no anchor follows the agent into the worktree.
		if g.base == s.dir && !strings.HasPrefix(r.Spec(), "/") {
			g.base = worktree
		}
		return writes(r) && s.matches(g, copied)
	})
}
