package rule

import (
	"path"
	"slices"
	"strings"

	"fleet/internal/rule/lazyregexp"
)

// fileChecks is what a build makes of the files that a command line names.
type fileChecks struct {
	// all is the verdict of every check.
	all Verdict
	// firm is the verdict of those that hold even where every command is allowed.
	firm Verdict
	// parts holds each file that needs a rule, or meets one.
	parts []Part
}

func (s *Set) checkFiles(line *script, dir string) fileChecks {
	files := usedFiles(line, s.at, dir)
	checks := fileChecks{all: s.judgeMoves(line, files, dir), firm: needsNoRule()}
	for _, use := range files {
		v, firm := s.checkFile(line, use)
		checks.all, checks.firm = checks.all.worse(v), checks.firm.worse(firm)
		if v.Reason != NeedsNoRule {
			tool := "Write"
			if use.access == reads {
				tool = "Read"
			}
			checks.parts = append(checks.parts, Part{Call: Call{Tool: tool, Input: use.path}, Verdict: v})
		}
	}
	return checks
}

// checkFile returns the verdict of every check on one file, and that of the firm ones.
func (s *Set) checkFile(line *script, use usedFile) (all, firm Verdict) {
	if line.piped && use.writesAfterCd() {
		all = undecidable("in a pipe, a build may lose track of the cd before a write")
		return all, all
	}
	denied := s.matchUse(Deny, use)
	if use.beforeCd != "" {
		earlier := use
		earlier.path = use.beforeCd
		deniedEarlier := s.matchUse(Deny, earlier)
		if line.piped {
			// The older build loses track of cd in a pipe, so only a deny of both paths is sure.
			denied = denied.atMost(deniedEarlier.answer.or(Unknown))
		}
		denied = denied.or(deniedEarlier.atMost(Unknown))
	}
	firm = denied.asDeny().worse(s.judgeDamage(use))
	all = firm.worse(s.judgeUse(use))
	if use.unsure && all.Allowed != Yes {
		all = undecidable("a build may take " + use.word.value + " for a path")
	}
	switch {
	case firm.Allowed == Yes:
	case use.unsure:
		firm = all
	case use.access == redirectsTo && (line.piped || line.runs("cd")), firm.Reason == NeedsPerson && line.runs("cd"):
		firm = undecidable("where every command is allowed, a build may not check a write beside a pipe or a cd")
	}
	return all, firm
}

// matchUse finds a path rule for a file that a command names. A bare Read or Edit is none.
func (s *Set) matchUse(list List, use usedFile) match {
	if use.access == reads {
		return s.matchPath(list, readField, use.path)
	}
	found := s.matchPath(list, editField, use.path)
	// A build refuses a write to a pattern of files before it looks at the rules.
	if use.word.glob && list != Allow {
		found = found.atMost(Unknown)
	}
	if list == Allow || use.program != "cp" && use.program != "mv" && use.program != "sed" {
		return found
	}
	// The builds differ on which operands of a copy are read and which are written.
	if use.program == "cp" {
		found = found.atMost(Unknown)
	}
	return found.or(s.matchPath(list, readField, use.path).atMost(Unknown))
}

// judgeDamage refuses a write to a protected file, and the removal of a folder that must stay.
func (s *Set) judgeDamage(use usedFile) Verdict {
	removes := use.program == "rm" || use.program == "rmdir"
	switch {
	case use.access == reads:
		return needsNoRule()
	case removes && (use.word.computed || use.word.glob || use.cdMayFail && strings.HasPrefix(use.word.value, ".")):
		return undecidable("a build may take the removal of " + use.word.value + " for a dangerous one")
	case removes && (within(use.path, s.at.project()) || within(use.path, s.at.home()) || path.Dir(use.path) == "/"):
		return refused(NeedsPerson, "it removes the project, the home or a top folder")
	case removes && (within(use.path, use.dir) || slices.ContainsFunc(s.workingDirs(), func(dir string) bool { return within(use.path, dir) })):
		return undecidable("a build may refuse the removal of a folder that it works in")
	}
	if target := s.at.resolve(use.path); target != use.path && !s.InWorkingDirectory(target) {
		return undecidable("a symlink leads the write out of the role's folders")
	}
	v := s.judgeProtected(use.path)
	if v.Allowed == No && (use.program == "cp" || use.program == "mv" || use.beforeCd != "" || use.word.glob || ProtectedName(use.word.value) == "") {
		return undecidable(v.Detail)
	}
	return v
}

// backtracks matches a path with .. after a name, which a symlink could turn anywhere.
var backtracks = lazyregexp.New(`(^|/)([^/.]|\.[^/.]|\.\.[^/])[^/]*/+(\./+)*\.\.(/|$)`)

// judgeUse says whether a command may touch a file that no deny names.
func (s *Set) judgeUse(use usedFile) Verdict {
	name := use.word.value
	switch {
	case use.word.computed && !homePath().MatchString(name), strings.ContainsAny(name, "{}"), strings.HasPrefix(name, "/dev/") && use.access != reads:
		return undecidable("fleet cannot tell which file " + name + " is")
	case !use.word.computed && strings.ContainsAny(name, "$`"):
		return refused(NeedsPerson, "a path holds $ or `")
	case strings.Contains(name, "%"), strings.HasPrefix(name, "="), strings.HasPrefix(name, "~") && use.word.source != name && use.word.source != "":
		return undecidable("a build may take " + name + " for an expansion")
	case backtracks().MatchString(name), strings.HasPrefix(name, "~") && name != "~" && !strings.HasPrefix(name, "~/"):
		return refused(NeedsPerson, "it cannot tell where "+name+" leads")
	case use.access != reads && strings.ContainsAny(name, "*?["):
		return refused(NeedsPerson, "it writes to a pattern of files")
	case use.program == "cd" && !s.InWorkingDirectory(use.path) && s.judgeReach(use, use.path).Reason == ByAllow:
		return undecidable("a Read allow may not hold for a cd")
	case !use.cdMayFail:
		return s.judgeReach(use, use.path)
	case use.access != reads:
		return refused(NeedsPerson, "it writes after a cd")
	case s.deniesReads() && use.program != "cd":
		return refused(NeedsPerson, "it reads a relative path after a cd, in a role that denies some paths")
	}
	v := s.judgeReach(use, use.path).worse(s.judgeReach(use, use.beforeCd))
	if v.Reason == ByAllow {
		return undecidable("a Read allow may not hold for a relative path after a cd")
	}
	return v
}

func (s *Set) deniesReads() bool {
	return s.deny()[readField] != nil || s.deny()[toolField].match("Read").answer != No
}

var homePath = lazyregexp.New("^\\$HOME(/[^$`]*)?$")

// judgeReach says whether a path, and where it leads, lie where a command may read or write.
func (s *Set) judgeReach(use usedFile, file string) Verdict {
	if use.access == redirectsTo {
		return s.matchPath(Allow, editField, file).asAllow(refused(Unlisted, ""))
	}
	rules := s.allow()[editField]
	if use.access == reads {
		rules = s.allow()[readField]
	}
	v := needsNoRule()
	for _, spelling := range s.at.spellings(file) {
		if !slices.ContainsFunc(s.workingDirs(), func(dir string) bool { return within(dir, spelling) }) {
			v = v.worse(rules.match(spelling).asAllow(refused(Unlisted, "")))
		}
	}
	if v.Allowed == No && use.program == "sed" && s.allow()[editField].match(file).answer != No {
		return undecidable("a build may take this sed for a write, which an Edit allow covers")
	}
	if v.Reason == ByAllow && (use.word.glob || strings.HasPrefix(use.word.source, "~") || use.word.computed || s.at.resolve(file) != file) {
		return undecidable("an allow may not hold through a glob, a ~ or a symlink")
	}
	return v
}

// judgeMoves applies the checks of a line as a whole: those on cd, and on options that hide a path.
func (s *Set) judgeMoves(line *script, files []usedFile, dir string) Verdict {
	moves, stays := countMoves(files, dir)
	hasOptions := func(c command) bool {
		words := valuesOf(c.run())
		return len(words) > 0 && (words[0] == "cp" || words[0] == "mv") && slices.ContainsFunc(words, func(w string) bool { return strings.HasPrefix(w, "-") })
	}
	leavesFromStart := func(use usedFile) bool {
		return !path.IsAbs(use.name()) && !s.InWorkingDirectory(s.at.abs(dir, use.name()))
	}
	switch {
	case slices.ContainsFunc(line.commands, hasOptions):
		return refused(NeedsPerson, "it gives cp or mv an option")
	case moves > 1 && line.piped:
		return undecidable("a build may count the cd commands on each side of a pipe apart")
	case moves > 1:
		return refused(NeedsPerson, "it changes folder more than once")
	case moves == 1 && line.runs("git"):
		return refused(NeedsPerson, "it runs git after a cd")
	case stays > 0 && (moves+stays > 1 || !movesToProject(line, dir) && !staysHarmlessly(line)):
		return undecidable("a build may count a cd to where it is already")
	case moves == 1 && slices.ContainsFunc(files, func(use usedFile) bool { return use.isRedirection() || use.access == changes && !use.cdMayFail }):
		return undecidable("it writes or redirects after a cd")
	case line.piped && line.runs("cd") && slices.ContainsFunc(files, s.dependsOnFolder) && !movesToProject(line, dir):
		return undecidable("the older build loses track of cd in a pipe")
	case line.piped && moves == 1 && slices.ContainsFunc(files, leavesFromStart):
		return undecidable("in a pipe, a build may also count a path from the folder before the cd")
	case moves == 1 && files[0].program != "cd" && s.deniesReads():
		return undecidable("it reads before a cd")
	case line.runs("git") && slices.ContainsFunc(files, makesRepository):
		return undecidable("it may make a repository and then run git")
	case slices.ContainsFunc(files, func(use usedFile) bool { return use.program == "cd" && use.unsure }):
		return undecidable("fleet cannot tell where cd goes")
	}
	return needsNoRule()
}

// countMoves counts the cd commands that lead away from dir, and those that lead to it.
func countMoves(files []usedFile, dir string) (moves, stays int) {
	for _, use := range files {
		switch {
		case use.program != "cd":
		case use.path == dir:
			stays++
		default:
			moves++
		}
	}
	return moves, stays
}

var repositoryPart = lazyregexp.New(`(?i)(^|/)(head|hooks|objects|refs)(/|$)`)

func makesRepository(use usedFile) bool {
	return use.access != reads && repositoryPart().MatchString(use.word.value)
}

// dependsOnFolder reports whether a build refuses a use of a file when it cannot tell the current folder.
func (s *Set) dependsOnFolder(use usedFile) bool {
	return use.access != reads || use.program != "cd" && !path.IsAbs(use.word.value) && s.deniesReads()
}

// movesToProject reports whether a line starts with a cd that spells out where it is already, which a build drops.
func movesToProject(line *script, dir string) bool {
	return line.commands[0].text == "cd "+dir
}

// staysHarmlessly reports whether a cd to where the line is already, however it is spelled, changes nothing for a build.
func staysHarmlessly(line *script) bool {
	return strings.HasPrefix(line.source, "cd ") && !line.branches && !line.piped && !line.runs("git")
}
