package check

import (
	"bytes"
	"context"
	"path/filepath"
	"slices"

	"fleet/internal/claude"
	"fleet/internal/policy"
	"fleet/internal/settings"
	"fleet/internal/system/git"
)

// askGit returns what git makes of each file that a sync writes for the roles, by its real path.
func (c *checker) askGit(ctx context.Context, roles []*policy.Role) map[string]git.Answer {
	var paths []string
	for _, role := range roles {
		dir := c.reader.RealPath(role.Dir)
		paths = append(paths, filepath.Join(dir, policy.SettingsFile))
		for _, file := range role.Files {
			paths = append(paths, filepath.Join(dir, file.Value.Path))
		}
		if len(role.Servers) > 0 {
			paths = append(paths, filepath.Join(dir, settings.ServersFile))
		}
	}
	return git.StatusOfFiles(ctx, paths)
}

// checkGitStatus finds generated files that git tracks or would add.
func checkGitStatus(rc *roleChecker) {
	const ignore = "add **/" + policy.SettingsFile + " to .gitignore"
	answer := rc.gitAnswer(policy.SettingsFile)
	pos := inFile(rc.role.SettingsPath())
	switch {
	case answer.Err != nil:
		const message = "cannot tell whether git tracks the role's settings: %s"
		rc.report(cause(GitFailed, inFile(rc.repository), message, answer.Err).
			hint("install git, or run fleet as the repository's owner"))
	case answer.Status == git.Untracked:
		const message = "git does not ignore this file, " +
			"which holds this machine's paths; git clean or stash -u would unlock the role"
		rc.report(cause(GitUnignored, pos, message).
			hint(ignore))
	case answer.Status == git.Tracked:
		const message = "git tracks this file, which holds this machine's paths; a stash, " +
			"reset or checkout would undo the lock"
		rc.report(cause(GitTracked, pos, message).
			hint("git rm --cached it, and " + ignore))
	}
	for _, entry := range rc.role.Files {
		file := entry.Value
		if rc.gitAnswer(file.Path).Status != git.Ignored && rc.holdsCopyOf(file) {
			rc.reportGeneratedFile(file.Path)
		}
	}
	if rc.gitAnswer(settings.ServersFile).Status != git.Ignored && rc.ownsEveryServer() {
		rc.reportGeneratedFile(settings.ServersFile)
	}
}

// gitAnswer returns what git makes of a file below the role's folder.
func (rc *roleChecker) gitAnswer(name string) git.Answer {
	return rc.gitStatus()[filepath.Join(rc.dir, name)]
}

// holdsCopyOf reports whether the role's folder holds fleet's copy of a file, and not one of the user's.
func (rc *roleChecker) holdsCopyOf(file policy.File) bool {
	path := filepath.Join(rc.dir, file.Path)
	if path == rc.reader.RealPath(filepath.Join(rc.manifest.Dir, file.Source)) {
		return false
	}
	data, err := claude.ReadFile(path)
	return err == nil && bytes.Equal(data, file.Data)
}

// ownsEveryServer reports whether the role's .mcp.json holds the manifest's servers and no others.
func (rc *roleChecker) ownsEveryServer() bool {
	files := rc.reader.MCPFiles(rc.dir)
	if len(files) == 0 || files[0].Err != nil || files[0].Path != filepath.Join(rc.dir, settings.ServersFile) {
		return false
	}
	for _, server := range files[0].Servers {
		isSame := func(entry policy.Entry[policy.Server]) bool { return entry.Value.Name == server.Name }
		if !slices.ContainsFunc(rc.role.Servers, isSame) {
			return false
		}
	}
	return true
}

// reportGeneratedFile gives a pattern that matches only this role's file, since another role may keep
// a file of the same name by hand.
func (rc *roleChecker) reportGeneratedFile(name string) {
	// A finding in a generated file would be shown at its source, which git should track.
	pos := inFile(rc.role.Dir)
	const ignore = "add %s to the .gitignore in the role's folder"
	pattern := git.IgnorePattern(name)
	if rc.gitAnswer(name).Status == git.Tracked {
		const message = "git tracks %s, which fleet sync writes; a stash, reset or checkout would undo the sync"
		rc.report(cause(GitTracked, pos, message, name).hint("git rm --cached it, and "+ignore, pattern))
		return
	}
	const message = "git does not ignore %s, which fleet sync writes; git clean or stash -u would remove it"
	rc.report(cause(GitUnignored, pos, message, name).hint(ignore, pattern))
}
