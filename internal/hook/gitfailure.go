package hook

import (
	"regexp"
	"slices"
	"strings"
)

// Git's own advice after these failures is of no use in the sandbox, and may have the agent try to delete a lock.
const (
	gitConfigNote = "Git's configuration is read-only in your sandbox, and no lock is stale. " +
		"If that was git push -u, the push itself is unaffected. You need no upstream: use a plain git push, " +
		"git pull REMOTE BRANCH and git switch -c NAME START. Give one command a setting with git -c NAME=VALUE."
	gitFilesNote = "Git could not update the files that it names, which are read-only in your sandbox. " +
		"If git status now lists them, do not commit them, since that would undo somebody's change: " +
		"stage your own files by name. A merge, rebase or stash that has to change them cannot succeed. " +
		"If the task needs one, say so in your answer."
	gitHiddenNote = "If git status does not list a file that git names here, your sandbox hides that file, " +
		"and no commit, stash, reset or -f will help. Git cannot move to a commit that changes it. " +
		"If the task needs that, say so in your answer."
	gitStandInNote = "The file that git cannot add is not yours: your sandbox has put an empty stand-in there. " +
		"Stage your own files by name, and commit without -a."
	gitHalfwayNote = "Git stopped halfway, because your sandbox keeps it from creating the folder that it names. " +
		"HEAD has not moved, but some files may have changed. Restore those that git status lists and that you " +
		"did not change yourself, before you commit. If the task needs that folder, say so in your answer."
)

// gitFailure is an error of git's that the sandbox can cause.
type gitFailure struct {
	// mark is a piece of the error. It spares most calls the pattern, which has to be compiled.
	mark    string
	pattern string
	note    string
}

// closedToGit matches the causes that git gives for a path that the sandbox keeps read-only.
const closedToGit = `: (?:Device or resource busy|Read-only file system)`

var gitFailures = []gitFailure{
	{" config file ", `^error: could not (?:lock|write) config file `, gitConfigNote},
	{"unable to unlink old ", `^error: unable to unlink old .*` + closedToGit, gitFilesNote},
	{" would be overwritten by ", `^error: Your local changes .* would be overwritten by `, gitHiddenNote},
	{" not uptodate", `^error: Entry .* not uptodate`, gitHiddenNote},
	{"can only add regular files", `^error: .*: can only add regular files`, gitStandInNote},
	{"cannot create directory at ", `^fatal: cannot create directory at .*` + closedToGit, gitHalfwayNote},
}

// gitMarks returns the mark of each of [gitFailures].
func gitMarks() []string {
	var marks []string
	for _, failure := range gitFailures {
		marks = append(marks, failure.mark)
	}
	return marks
}

// isIn reports whether a call is a command that printed the error.
func (f gitFailure) isIn(c call) bool {
	if !runsCommand(c.Tool) || !strings.Contains(c.Response, f.mark) {
		return false
	}
	return regexp.MustCompile("(?m)" + f.pattern).MatchString(c.Response)
}

// gitNotes returns what the agent hears after git has failed on something that the role's sandbox keeps closed.
func gitNotes(in *input) []string {
	var notes []string
	for _, failure := range gitFailures {
		if slices.ContainsFunc(in.Calls, failure.isIn) {
			notes = append(notes, failure.note)
		}
	}
	if len(notes) == 0 || !readRoleSettings().Sandbox.Enabled {
		return nil
	}
	return slices.Compact(notes)
}
