package check_test

import "fleet/internal/check"

var actionFaults = []planted{
	{
		code:     check.ActionMissing,
		says:     []string{"warning", "action post", "no-such-program"},
		fault:    withAction("no-such-program"),
		nearMiss: withAction("cat"),
	},
	{
		code:     check.ActionWritable,
		says:     []string{"error", "action post", "roles/a/post.sh"},
		fault:    withAction("sh, ROOT/fleet/roles/a/post.sh"),
		nearMiss: withAction("sh, ROOT/bin/fleet-hook"),
	},
}

// withAction lets role a call an action with these words for its command.
func withAction(command string) setup {
	return setup{
		role: "allow: [mcp__fleet__post]",
		top:  "actions: {post: {description: Post, command: [" + command + "]}}",
	}
}
