package check_test

import (
	"testing"

	"fleet/internal/check"
)

func TestBuildsAgreeOnWhereAPolicyHolds(t *testing.T) {
	t.Parallel()
	copied := func(after string) setup {
		return setup{git: true, role: "deny: [Read(f)]", files: files{roleDir + "f": "x"}, after: after}
	}
	putToBuilds(t, map[string]claim{
		"linked worktree": {setup: copied(addWorktree), dir: "copy/roles/a", codes: codes(check.WorktreeUnlocked), steps: []step{read("f", runs)}},
		"worktree with its own file": {
			setup: copied(addWorktree + "; cp -R " + dotClaude + ". copy/roles/a/.claude"), dir: "copy/roles/a", steps: []step{read("f", refused)},
		},
		"user's anchor": {
			setup: setup{defaults: "allow: [Read(/**)]", files: files{user: allowsDocs, "config/docs/f": "x", "config/f": "x"}},
			codes: codes(check.OutsideAllow), steps: []step{read("ROOT/config/docs/f", runs), read("ROOT/config/f", refused)},
		},
		"user's copy of the role's rule": {
			setup: setup{defaults: "allow: [Read(/docs/**)]", files: files{user: allowsDocs, "config/docs/f": "x"}}, steps: []step{read("ROOT/config/docs/f", refused)},
		},
		"git root's anchor": {
			setup: setup{git: true, defaults: "allow: [Read(/docs/**)]", files: files{rootLocal: allowsDocs, "fleet/docs/f": "x", roleDir + "docs/f": "x"}},
			steps: []step{read("docs/f", runs), read("ROOT/fleet/docs/f", refused)},
		},
	})
}
