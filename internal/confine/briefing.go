package confine

import (
	"cmp"
	"slices"
	"strings"

	"fleet/internal/policy"
)

// maxNamed is the most entries of one list that a briefing names.
const maxNamed = 20

// Briefing returns the few lines that tell an agent of its sandbox, or "" if the policy has none.
// It names nothing that the manifest hides.
func Briefing(p policy.Policy, launch Workspace) string {
	reach := ReachOf(p)
	if reach == nil {
		return ""
	}
	writable := slices.Concat([]string{launch.Dir, "$TMPDIR"}, launch.paths(reach.Write))
	if len(reach.Toolchains) > 0 {
		writable = append(writable, "the caches of "+named(reach.Toolchains))
	}
	network := "They reach " + cmp.Or(named(reach.Domains), "no host") + "."
	if !reach.UnixSockets {
		network += " They cannot use Unix sockets."
	}
	return strings.Join([]string{
		"# Your sandbox",
		"Your commands run in a sandbox. They can write only to " + named(writable) + ".",
		"Even there, Claude Code's settings and instruction files, and git's config and hooks, are read-only.",
		"So git keeps no upstream and adds no worktree: use git switch -c NAME START, and neither --track nor -u. " +
			"If a change of branch leaves a read-only file modified, do not commit that file.",
		"Empty or unreadable files such as .bashrc at the top of your folder are the sandbox's own, so ignore them.",
		"Most of the home folder is hidden, so a file there can seem to be missing.",
		network,
		"These limits are deliberate, and a failure at one is no reason to work round it. " +
			"Do what you can within them, and say in your answer what you lacked.",
	}, "\n")
}

// named lists the entries, or the first of them.
func named(entries []string) string {
	if len(entries) > maxNamed {
		return strings.Join(entries[:maxNamed], ", ") + " and others that the operator listed"
	}
	return strings.Join(entries, ", ")
}
