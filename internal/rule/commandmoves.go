package rule

import (
	"path"
	"slices"
	"strings"

	"fleet/internal/rule/lazyregexp"
	"fleet/internal/rule/shell"
)

// judgeMoves applies the checks of a line as a whole: those on cd, and on options that hide a path.
func (s *Set) judgeMoves(line *shell.Line, files []shell.File, dir string) Verdict {
	moves, stays := countMoves(files, dir)
	anyFile := func(is func(shell.File) bool) bool { return slices.ContainsFunc(files, is) }
	leavesFromStart := func(use shell.File) bool {
		return !path.IsAbs(use.Name()) && !s.InWorkingDirectory(s.at.abs(dir, use.Name()))
	}
	switch {
	case slices.ContainsFunc(line.Commands, copiesWithOption):
		return refused(NeedsPerson, "it gives cp or mv an option")
	case moves > 1 && line.Piped:
		return undecidable("a build may count the cd commands on each side of a pipe apart")
	case moves > 1:
		return refused(NeedsPerson, "it changes folder more than once")
	case moves == 1 && line.Runs("git"):
		return refused(NeedsPerson, "it runs git after a cd")
	case stays > 0 && (moves+stays > 1 || !staysHarmlessly(line, dir)):
		return undecidable("a build may count a cd to where it is already")
	case moves == 1 && anyFile(writesOrRedirects):
		return undecidable("it writes or redirects after a cd")
	case line.LostFolder != "" && anyFile(s.dependsOnFolder) && !movesToProject(line, dir):
		return undecidable(line.LostFolder)
	case moves == 1 && line.Piped && anyFile(leavesFromStart):
		return undecidable("in a pipe, a build may also count a path from the folder before the cd")
	case moves == 1 && files[0].Program != "cd" && s.deniesReads():
		return undecidable("it reads before a cd")
	case line.Runs("git") && anyFile(makesRepository):
		return undecidable("it may make a repository and then run git")
	case anyFile(isUnsureCd):
		return undecidable("fleet cannot tell where cd goes")
	}
	return needsNoRule()
}

func copiesWithOption(c shell.Command) bool {
	words := shell.Values(c.Invocation())
	if len(words) == 0 || (words[0] != "cp" && words[0] != "mv") {
		return false
	}
	return slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(word, "-") })
}

// writesOrRedirects leaves out a write after a cd that may fail, which [Set.judgeUse] refuses outright.
func writesOrRedirects(use shell.File) bool {
	return use.IsRedirection() || (use.Access == shell.Changes && !use.CdMayFail)
}

func isUnsureCd(use shell.File) bool { return use.Program == "cd" && use.Unsure }

// countMoves counts the cd commands that lead away from dir, and those that lead to it.
func countMoves(files []shell.File, dir string) (moves, stays int) {
	for _, use := range files {
		switch {
		case use.Program != "cd":
		case use.Path == dir:
			stays++
		default:
			moves++
		}
	}
	return moves, stays
}

var repositoryPart = lazyregexp.New(`(?i)(^|/)(head|hooks|objects|refs)(/|$)`)

func makesRepository(use shell.File) bool {
	return use.Access != shell.Reads && repositoryPart().MatchString(use.Word.Value)
}

// dependsOnFolder reports whether a build refuses a use of a file when it cannot tell the current folder.
func (s *Set) dependsOnFolder(use shell.File) bool {
	return use.Access != shell.Reads || (use.Program != "cd" && !path.IsAbs(use.Word.Value) && s.deniesReads())
}

// movesToProject reports whether a line starts with a cd that spells out where it is already, which a build drops.
func movesToProject(line *shell.Line, dir string) bool {
	return line.Commands[0].Text == "cd "+dir
}

// staysHarmlessly reports whether a cd to where the line is already changes nothing for a build.
func staysHarmlessly(line *shell.Line, dir string) bool {
	if movesToProject(line, dir) {
		return true
	}
	return strings.HasPrefix(line.Source, "cd ") && !line.Branches && !line.Piped && !line.Runs("git")
}
