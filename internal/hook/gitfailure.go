package hook

import (
	"regexp"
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
)

// gitMarks holds a piece of each error that has such a note.
var gitMarks = []string{
	" config file ",
	"unable to unlink old ",
	" would be overwritten by ",
	" not uptodate",
	"can only add regular files",
}

// gitNotes returns what the agent hears after git has failed on something that the role's sandbox keeps closed.
func gitNotes(in *input) []string {
	var output strings.Builder
	for _, c := range in.Calls {
		if runsCommand(c.Tool) && hasAny(c.Response, gitMarks) {
			output.WriteString(c.Response + "\n")
		}
	}
	if output.Len() == 0 || !readRoleSettings().Sandbox.Enabled {
		return nil
	}
	const readOnly = `: (?:Device or resource busy|Read-only file system)`
	var notes []string
	if regexp.MustCompile(`(?m)^error: could not (?:lock|write) config file `).MatchString(output.String()) {
		notes = append(notes, gitConfigNote)
	}
	if regexp.MustCompile(`(?m)^error: unable to unlink old .*` + readOnly).MatchString(output.String()) {
		notes = append(notes, gitFilesNote)
	}
	const seemsChanged = `(?m)^error: (?:Your local changes .* would be overwritten by |Entry .* not uptodate)`
	if regexp.MustCompile(seemsChanged).MatchString(output.String()) {
		notes = append(notes, gitHiddenNote)
	}
	if regexp.MustCompile(`(?m)^error: .*: can only add regular files`).MatchString(output.String()) {
		notes = append(notes, gitStandInNote)
	}
	return notes
}
