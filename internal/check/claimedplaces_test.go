package check_test

import (
	"fleet/internal/check"
)

// placeClaims are about the folders in which a policy holds.
func placeClaims() []claim {
	copied := func(after string) setup {
		return setup{git: true, role: "deny: [Read(f)]", files: files{roleDir + "f": "x"}, after: after}
	}
	return []claim{
		{
			name:  "linked worktree",
			setup: copied(addWorktree),
			dir:   "copy/roles/a",
			codes: codes(check.WorktreeUnlocked),
			steps: []step{read("f", runs)},
		},
		{
			name:  "worktree with its own file",
			setup: copied(addWorktree + "; cp -R " + dotClaude + ". copy/roles/a/.claude"),
			dir:   "copy/roles/a",
			steps: []step{read("f", refused)},
		},
		{
			name: "user's anchor",
			setup: setup{
				defaults: "allow: [Read(/**)]",
				files:    files{userSettings: allowsDocs, "config/docs/f": "x", "config/f": "x"},
			},
			codes: codes(check.OutsideAllow),
			steps: []step{read("ROOT/config/docs/f", runs), read("ROOT/config/f", refused)},
		},
		{
			name: "user's copy of the role's rule",
			setup: setup{
				defaults: "allow: [Read(/docs/**)]",
				files:    files{userSettings: allowsDocs, "config/docs/f": "x"},
			},
			steps: []step{read("ROOT/config/docs/f", refused)},
		},
		{
			name: "git root's anchor",
			setup: setup{
				git:      true,
				defaults: "allow: [Read(/docs/**)]",
				files:    files{gitRootSettings: allowsDocs, "fleet/docs/f": "x", roleDir + "docs/f": "x"},
			},
			steps: []step{read("docs/f", runs), read("ROOT/fleet/docs/f", refused)},
		},
	}
}
