package check_test

import "fleet/internal/check"

// onPath gives the role's keys to a fixture that has a program in the first folder of its PATH.
func onPath(program, role string) setup {
	return setup{role: role, files: files{"sandbox/" + program: "#!/bin/sh\n"}}
}

var hiddenPrograms = []planted{
	{
		code:     check.ToolchainHidden,
		says:     []string{"warning", "sandbox/cargo", "add rust to confine.toolchains"},
		fault:    onPath("cargo", "allow: [Bash], confine: {hide: [ROOT/sandbox]}"),
		nearMiss: onPath("cargo", "allow: [Bash], confine: true"),
	},
	{
		code:     check.ToolchainHidden,
		says:     []string{"sandbox/lint-shop", "confine.read"},
		fault:    onPath("lint-shop", "allow: [Bash(lint-shop *)], confine: {hide: [ROOT/sandbox]}"),
		nearMiss: onPath("lint-shop", "allow: [Bash(ls *)], confine: {hide: [ROOT/sandbox]}"),
	},
}
