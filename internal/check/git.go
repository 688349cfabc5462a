package check

import (
	"context"
	"errors"
	"maps"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"fleet/internal/git"
	"fleet/internal/parallel"
	"fleet/internal/policy"
)

// inGit finds the settings files that git tracks or would add, with one process
// for each repository.
func inGit(ctx context.Context, subjects []*subject) {
	byRepository := map[string][]*subject{}
	for _, s := range subjects {
		if s.repository != "" {
			byRepository[s.repository] = append(byRepository[s.repository], s)
		}
	}
	groups := slices.Collect(maps.Values(byRepository))
	parallel.Each(ctx, len(groups), runtime.GOMAXPROCS(0), nil, func(i int) {
		tags, err := listSettings(ctx, groups[i])
		for _, s := range groups[i] {
			s.gitStatus(tags[s.settingsInRepository()], err)
		}
	})
}

func (s *subject) settingsInRepository() string {
	name, _ := filepath.Rel(s.repository, filepath.Join(s.dir, policy.SettingsFile)) // The folder is in its repository.
	return name
}

// listSettings returns git's tag for each settings file that it does not ignore:
// "?" for an untracked one, and a letter for a tracked one.
func listSettings(ctx context.Context, subjects []*subject) (map[string]string, error) {
	// Naming the files spares git the rest of the tree, but costs the square of their number.
	const few = 20
	paths := []string{"*" + policy.SettingsFile}
	if len(subjects) <= few {
		paths = nil
		for _, s := range subjects {
			paths = append(paths, ":(literal)"+s.settingsInRepository())
		}
	}
	args := append([]string{"ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard", "--"}, paths...)
	out, err := git.Command(ctx, subjects[0].repository, args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		line, _, _ := strings.Cut(string(exit.Stderr), "\n")
		return nil, errors.New(line)
	}
	tags := map[string]string{}
	for line := range strings.SplitSeq(string(out), "\x00") {
		tag, name, _ := strings.Cut(line, " ")
		tags[name] = tag
	}
	return tags, err
}

func (s *subject) gitStatus(tag string, err error) {
	const ignore = "add **/" + policy.SettingsFile + " to .gitignore"
	switch pos := inFile(s.role.SettingsPath()); {
	case err != nil:
		s.add(cause(GitFailed, inFile(s.repository), "cannot tell whether git tracks the role's settings: %s", err).
			hint("install git, or run fleet as the repository's owner"))
	case tag == "?":
		s.add(cause(GitUnignored, pos, "git does not ignore this file, which holds this machine's paths; git clean or stash -u would unlock the role").hint(ignore))
	case tag != "":
		s.add(cause(GitTracked, pos, "git tracks this file, which holds this machine's paths; a stash, reset or checkout would undo the lock").
			hint("git rm --cached it, and " + ignore))
	}
}
