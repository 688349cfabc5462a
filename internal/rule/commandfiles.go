package rule

import (
	"path"
	"slices"
	"strings"

	"fleet/internal/rule/lazyregexp"
	"fleet/internal/rule/shell"
	"fleet/internal/system/realpath"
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

func (s *Set) checkFiles(line *shell.Line, dir string) fileChecks {
	files := line.Files(dir, s.at.abs)
	checks := fileChecks{all: s.judgeMoves(line, files, dir), firm: needsNoRule()}
	for _, use := range files {
		v, firm := s.checkFile(line, use)
		checks.all = checks.all.worse(v)
		checks.firm = checks.firm.worse(firm)
		if v.Reason != NeedsNoRule {
			tool := "Write"
			if use.Access == shell.Reads {
				tool = "Read"
			}
			checks.parts = append(checks.parts, Part{Call: Call{Tool: tool, Input: use.Path}, Verdict: v})
		}
	}
	return checks
}

// checkFile returns the verdict of every check on one file, and that of the firm ones.
func (s *Set) checkFile(line *shell.Line, use shell.File) (all, firm Verdict) {
	if line.Piped && use.WritesAfterCd() {
		all = undecidable("in a pipe, a build may lose track of the cd before a write")
		return all, all
	}
	denied := s.matchUse(Deny, use)
	if use.BeforeCd != "" {
		earlier := use
		earlier.Path = use.BeforeCd
		deniedEarlier := s.matchUse(Deny, earlier)
		if line.Piped {
			// 2.1.282 loses track of cd in a pipe, so only a deny of both paths is sure.
			denied = denied.sureOnlyIf(deniedEarlier.answer)
		}
		denied = denied.or(deniedEarlier.atMost(Unknown))
	}
	firm = denied.asDeny().worse(s.judgeDamage(use))
	all = firm.worse(s.judgeUse(use))
	if use.Unsure && all.Allowed != Yes {
		all = undecidable("a build may take " + use.Word.Value + " for a path")
	}
	switch {
	case firm.Allowed == Yes:
	case use.Unsure:
		firm = all
	case use.Access == shell.RedirectsTo && (line.Piped || line.Runs("cd")),
		firm.Reason == NeedsPerson && line.Runs("cd"):
		firm = undecidable("where every command is allowed, a build may not check a write beside a pipe or a cd")
	}
	return all, firm
}

// matchUse finds a path rule for a file that a command names. A bare Read or Edit is none.
func (s *Set) matchUse(list List, use shell.File) match {
	if use.Access == shell.Reads {
		return s.matchPath(list, readField, use.Path)
	}
	found := s.matchPath(list, editField, use.Path)
	// A build refuses a write to a pattern of files before it looks at the rules.
	if use.Word.Glob && list != Allow {
		found = found.atMost(Unknown)
	}
	if list == Allow || !slices.Contains([]string{"cp", "mv", "sed"}, use.Program) {
		return found
	}
	// The builds differ on which operands of a copy are read and which are written.
	if use.Program == "cp" {
		found = found.atMost(Unknown)
	}
	return found.or(s.matchPath(list, readField, use.Path).atMost(Unknown))
}

// judgeDamage refuses a write to a protected file, and the removal of a folder that must stay.
func (s *Set) judgeDamage(use shell.File) Verdict {
	if use.Access == shell.Reads {
		return needsNoRule()
	}
	if use.Program == "rm" || use.Program == "rmdir" {
		if v := s.judgeRemoval(use); v.Allowed != Yes {
			return v
		}
	}
	if target := s.at.resolve(use.Path); target != use.Path && !s.InWorkingDirectory(target) {
		return undecidable("a symlink leads the write out of the role's folders")
	}
	v := s.judgeProtected(use.Path)
	copies := use.Program == "cp" || use.Program == "mv"
	namesItPlainly := use.BeforeCd == "" && !use.Word.Glob && ProtectedName(use.Word.Value) != ""
	if v.Allowed == No && (copies || !namesItPlainly) {
		return undecidable(v.Detail)
	}
	return v
}

// judgeRemoval refuses the removal of a folder that must stay.
func (s *Set) judgeRemoval(use shell.File) Verdict {
	removes := func(dir string) bool { return realpath.Within(use.Path, dir) }
	switch {
	case use.Word.Computed, use.Word.Glob, use.CdMayFail && strings.HasPrefix(use.Word.Value, "."):
		return undecidable("a build may take the removal of " + use.Word.Value + " for a dangerous one")
	case removes(s.at.project()), removes(s.at.home()), path.Dir(use.Path) == "/":
		return refused(NeedsPerson, "it removes the project, the home or a top folder")
	case removes(use.Dir), slices.ContainsFunc(s.workingDirs(), removes):
		return undecidable("a build may refuse the removal of a folder that it works in")
	}
	return needsNoRule()
}

// judgeSpelling refuses a path that is written so that a build cannot tell which file it is.
func judgeSpelling(use shell.File) Verdict {
	name := use.Word.Value
	writes := use.Access != shell.Reads
	hasTilde := strings.HasPrefix(name, "~")
	isQuoted := use.Word.Source != name && use.Word.Source != ""
	switch {
	case use.Word.Computed && !homePath().MatchString(name),
		strings.ContainsAny(name, "{}"),
		writes && strings.HasPrefix(name, "/dev/"):
		return undecidable("fleet cannot tell which file " + name + " is")
	case !use.Word.Computed && strings.ContainsAny(name, "$`"):
		return refused(NeedsPerson, "a path holds $ or `")
	case strings.Contains(name, "%"), strings.HasPrefix(name, "="), hasTilde && isQuoted:
		return undecidable("a build may take " + name + " for an expansion")
	case backtracks().MatchString(name), hasTilde && name != "~" && !strings.HasPrefix(name, "~/"):
		return refused(NeedsPerson, "it cannot tell where "+name+" leads")
	case writes && strings.ContainsAny(name, "*?["):
		return refused(NeedsPerson, "it writes to a pattern of files")
	}
	return needsNoRule()
}

// backtracks matches a path with .. after a name, which a symlink could turn anywhere.
var backtracks = lazyregexp.New(`(^|/)([^/.]|\.[^/.]|\.\.[^/])[^/]*/+(\./+)*\.\.(/|$)`)

// judgeUse says whether a command may touch a file that no deny names.
func (s *Set) judgeUse(use shell.File) Verdict {
	if v := judgeSpelling(use); v.Allowed != Yes {
		return v
	}
	switch {
	case use.Program == "cd" && !s.InWorkingDirectory(use.Path) && s.judgeReach(use, use.Path).Reason == ByAllow:
		return undecidable("a Read allow may not hold for a cd")
	case !use.CdMayFail:
		return s.judgeReach(use, use.Path)
	case use.Access != shell.Reads:
		return refused(NeedsPerson, "it writes after a cd")
	case s.deniesReads() && use.Program != "cd":
		return refused(NeedsPerson, "it reads a relative path after a cd, in a role that denies some paths")
	}
	v := s.judgeReach(use, use.Path).worse(s.judgeReach(use, use.BeforeCd))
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
func (s *Set) judgeReach(use shell.File, file string) Verdict {
	if use.Access == shell.RedirectsTo {
		return s.matchPath(Allow, editField, file).asAllow(refused(Unlisted, ""))
	}
	rules := s.allow()[editField]
	if use.Access == shell.Reads {
		rules = s.allow()[readField]
	}
	v := needsNoRule()
	for _, spelling := range s.at.spellings(file) {
		if !s.isBelowWorkingDir(spelling) {
			v = v.worse(rules.match(spelling).asAllow(refused(Unlisted, "")))
		}
	}
	if v.Allowed == No && use.Program == "sed" && s.allow()[editField].match(file).answer != No {
		return undecidable("a build may take this sed for a write, which an Edit allow covers")
	}
	isExpanded := use.Word.Glob || use.Word.Computed || strings.HasPrefix(use.Word.Source, "~")
	if v.Reason == ByAllow && (isExpanded || s.at.resolve(file) != file) {
		return undecidable("an allow may not hold through a glob, a ~ or a symlink")
	}
	return v
}
