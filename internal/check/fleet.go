package check

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fleet/internal/change"
	"fleet/internal/claude"
	"fleet/internal/diag"
	"fleet/internal/plan"
	"fleet/internal/policy"
	"fleet/internal/settings"
)

const syncHint = "read fleet diff, then run fleet sync"

func (s *subject) inSync(planned *plan.Role) {
	pos := inFile(s.role.SettingsPath())
	explained := slices.ContainsFunc(s.layers, func(l *layer) bool { return l.scope == roleScope && l.faults != nil })
	var state string
	switch {
	case planned.Action == plan.None, explained:
		return
	case planned.Action == plan.Error:
		err := planned.Err
		if p, ok := errors.AsType[*diag.Problem](err); ok && p.Pos.File != "" {
			pos, err = p.Pos, p.Err
		}
		s.add(cause(Unreadable, pos, "%s", err).hint("%s", diag.HintOf(planned.Err)))
		return
	case planned.Action == plan.Create:
		state = "the settings file is missing, so the role is not locked down"
	case change.AnyDrift(planned.Changes):
		state = "the file was changed by hand since the last sync"
	default:
		state = "the file is not what the manifest says"
	}
	s.add(cause(OutOfSync, pos, "%s", state).hint(syncHint))
}

func (c *checker) listRoleDirs() map[string]bool {
	dirs := map[string]bool{}
	for _, role := range c.manifest.Roles {
		dirs[c.realPath(role.Dir)] = true
	}
	return dirs
}

// unlistedFolders finds the folders under roles/ that hold no role of any host.
func (c *checker) unlistedFolders(left []plan.Left) []Cause {
	top := filepath.Join(c.manifest.Dir, "roles")
	entries, err := os.ReadDir(top)
	if err != nil && !absent(err) {
		return []Cause{unreadable(top, err)}
	}
	holdsRole := map[string]bool{}
	for dir := range c.roleDirs() {
		for _, above := range ancestors(dir, top) {
			holdsRole[above] = true
		}
	}
	var found []Cause
	for _, e := range entries {
		path := filepath.Join(top, e.Name())
		if strings.HasPrefix(e.Name(), ".") || holdsRole[path] || holdsRole[c.realPath(path)] {
			continue
		}
		state := "so fleet does not lock it down"
		if slices.ContainsFunc(left, func(l plan.Left) bool { return l.Dir == path && l.Locked }) {
			state = "so it keeps the policy that it had when it left"
		}
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			found = append(found, cause(UnlistedFolder, inFile(path), "the manifest does not list this folder, %s", state).
				hint("add it with fleet import DIR, or remove it"))
		}
	}
	return found
}

// linkedWorktrees finds copies of the role's folder in which a start has no policy.
func (s *subject) linkedWorktrees() {
	if s.repository == "" {
		return
	}
	below, _ := filepath.Rel(s.repository, s.dir) // The folder is in its repository.
	for _, worktree := range s.worktrees.Get(s.project(), worktreesOf) {
		dir := filepath.Join(worktree, below)
		if exists(dir) && !s.roleDirs()[dir] && !s.locked(dir) {
			s.add(cause(WorktreeUnlocked, inFile(worktree), "this git worktree has a copy of the role's folder, in which a start has no policy").
				hint("list the copy as a role of its own, or remove it with git worktree remove"))
		}
	}
}

func (s *subject) locked(dir string) bool {
	data, _ := readFile(filepath.Join(dir, policy.SettingsFile)) // What cannot be read is no lock.
	file, err := settings.Parse("", data)
	return err == nil && file.Locked(s.options.Hook)
}

// worktreesOf reads git's own list of a repository's linked worktrees. Those that
// Claude Code makes for itself keep the role's rules, and come and go.
func worktreesOf(project string) []string {
	list := filepath.Join(project, ".git", "worktrees")
	entries, _ := os.ReadDir(list) // Most repositories have none.
	var worktrees []string
	for _, e := range entries {
		data, _ := readFile(filepath.Join(list, e.Name(), "gitdir"))
		dotGit := strings.TrimSpace(string(data))
		if !filepath.IsAbs(dotGit) {
			dotGit = filepath.Join(list, e.Name(), dotGit)
		}
		if dir := claude.RealPath(filepath.Dir(dotGit)); len(data) > 0 && !strings.Contains(dir, "/.claude/worktrees/") {
			worktrees = append(worktrees, dir)
		}
	}
	return worktrees
}
