package check

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fleet/internal/claude"
	"fleet/internal/diag"
	"fleet/internal/policy"
	"fleet/internal/rule"
	"fleet/internal/settings"
	"fleet/internal/system/realpath"
)

// checkWorktreeGap finds a /path deny, which covers one copy of a file, in a role that
// can make a second copy and has the right to use it.
func checkWorktreeGap(rc *roleChecker, r rule.Rule, pos diag.Pos) {
	anchor, path, isPath := r.Anchor()
	if !isPath || anchor != rule.ProjectAnchor || strings.HasPrefix(path, "**") || rc.repository == "" {
		return
	}
	var hint string
	switch {
	case r.Tool() == "Edit" && !mayEditCopyOf(rc, path):
		return
	case mayMakeWorktree(rc):
		hint = "deny EnterWorktree and Agent(isolation:worktree)"
	case isolatedAgent(rc) != "":
		hint = "remove isolation: worktree from " + isolatedAgent(rc) + ", or deny that agent by name"
	default:
		return
	}
	rc.report(cause(WorktreeGap, pos, "deny %s misses the copy in a git worktree, which the role can make", r).
		hint("%s", hint))
}

// mayMakeWorktree reports whether the role can enter a worktree, or start an agent in one.
func mayMakeWorktree(rc *roleChecker) bool {
	isolated := rule.Call{Tool: "Agent"}.With("isolation", "worktree")
	return !rc.denies(rule.Parse("EnterWorktree")) || !rc.refuses(isolated)
}

// mayEditCopyOf reports whether an allow reaches the copy of path in a worktree that Claude Code makes.
func mayEditCopyOf(rc *roleChecker, path string) bool {
	below, _ := filepath.Rel(rc.repository, rc.dir) // The folder is in its repository.
	worktree := filepath.Join(rc.repository, ".claude", "worktrees", "any")
	copied := filepath.Join(worktree, below, strings.ReplaceAll(path, "*", "x"))
	// A path with no anchor follows the agent into the worktree.
	followed := make([]rule.Rule, len(rc.role.Allow))
	for i, r := range rc.role.Allow {
		followed[i] = r.Reanchored(rule.NoAnchor, worktree)
	}
	allows := rule.NewSet(followed, nil, nil, rc.rules.Place())
	return slices.ContainsFunc([]string{"Edit", "Write"}, func(tool string) bool {
		answer, _ := allows.Matches(rule.Allow, rule.Call{Tool: tool, Input: copied})
		return answer != rule.No
	})
}

// checkLinkedWorktrees finds copies of the role's folder in which a start has no policy.
func checkLinkedWorktrees(rc *roleChecker) {
	if rc.repository == "" {
		return
	}
	below, _ := filepath.Rel(rc.repository, rc.dir) // The folder is in its repository.
	for _, worktree := range rc.worktrees.Get(rc.project(), worktreesOf) {
		dir := filepath.Join(worktree, below)
		if exists(dir) && !rc.roleDirs()[dir] && !isLocked(rc, dir) {
			const message = "this git worktree has a copy of the role's folder, in which a start has no policy"
			rc.report(cause(WorktreeUnlocked, inFile(worktree), message).
				hint("list the copy as a role of its own, or remove it with git worktree remove"))
		}
	}
}

// isLocked reports whether dir has a settings file with fleet's lock.
func isLocked(rc *roleChecker, dir string) bool {
	data, _ := claude.ReadSmallFile(filepath.Join(dir, policy.SettingsFile)) // What cannot be read is no lock.
	file, err := settings.Parse("", data)
	return err == nil && file.Locked(rc.options.Hook)
}

// worktreesOf reads git's own list of a repository's linked worktrees. Those that
// Claude Code makes for itself keep the role's rules, and come and go.
func worktreesOf(project string) []string {
	list := filepath.Join(project, ".git", "worktrees")
	entries, _ := os.ReadDir(list) // Most repositories have none.
	var worktrees []string
	for _, e := range entries {
		data, _ := claude.ReadSmallFile(filepath.Join(list, e.Name(), "gitdir"))
		dotGit := strings.TrimSpace(string(data))
		if !filepath.IsAbs(dotGit) {
			dotGit = filepath.Join(list, e.Name(), dotGit)
		}
		if dir := realpath.Of(filepath.Dir(dotGit)); len(data) > 0 && !strings.Contains(dir, "/.claude/worktrees/") {
			worktrees = append(worktrees, dir)
		}
	}
	return worktrees
}
