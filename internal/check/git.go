package check

import (
	"context"

	"fleet/internal/git"
	"fleet/internal/policy"
)

// inGit finds the settings files that git tracks or would add.
func inGit(ctx context.Context, subjects []*subject) {
	dirs := make([]string, len(subjects))
	for i, s := range subjects {
		dirs[i] = s.dir
	}
	for i, answer := range git.StatusOf(ctx, dirs, policy.SettingsFile) {
		subjects[i].gitStatus(answer)
	}
}

func (s *subject) gitStatus(answer git.Answer) {
	const ignore = "add **/" + policy.SettingsFile + " to .gitignore"
	switch pos := inFile(s.role.SettingsPath()); {
	case answer.Err != nil:
		s.add(cause(GitFailed, inFile(s.repository), "cannot tell whether git tracks the role's settings: %s", answer.Err).
			hint("install git, or run fleet as the repository's owner"))
	case answer.Status == git.Untracked:
		s.add(cause(GitUnignored, pos, "git does not ignore this file, which holds this machine's paths; git clean or stash -u would unlock the role").hint(ignore))
	case answer.Status == git.Tracked:
		s.add(cause(GitTracked, pos, "git tracks this file, which holds this machine's paths; a stash, reset or checkout would undo the lock").
			hint("git rm --cached it, and " + ignore))
	}
}
