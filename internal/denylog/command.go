package denylog

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"fleet/internal/policy"
)

// forCommand offers the command's exact text, which matches nothing else.
func forCommand(role *policy.Role, command string) Advice {
	if strings.Contains(command, "*") {
		return noRule("in a rule its * would match any text")
	}
	call, fault := simpleCommand(command)
	if fault != "" {
		return noRule("%s", fault)
	}
	// Claude Code drops a harmless redirection before it looks for a rule.
	exact, words := command[call.Pos().Offset():call.End().Offset()], wordsOf(command, call)
	if deny, denied := runsDenied(role.Deny, exact, words); denied {
		return deniedBy(deny)
	}
	if runsItsInput.MatchString(strings.Join(words, " ")) {
		return noRule("it would run whatever is piped to it")
	}
	if hasUnclearTarget(words) {
		return noRule("Claude Code refuses %s when a glob or an option hides what it writes", words[0])
	}
	if name := protectedTarget(role.Dir, words); name != "" {
		return protects(name)
	}
	advice := Advice{Rule: ruleFor("Bash", exact)}
	if slices.ContainsFunc(words[1:], func(word string) bool { return leaves(role.Dir, word) }) {
		advice.Note = "a path outside the role's folder may also need directories"
	}
	return advice
}

// simpleCommand returns the one program that command runs, or why the text does
// not settle what it does.
func simpleCommand(command string) (call *syntax.CallExpr, fault string) {
	script, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(command), "")
	if err != nil || len(script.Stmts) == 0 {
		return nil, "it is not a whole shell command"
	}
	first := script.Stmts[0]
	call, _ = first.Cmd.(*syntax.CallExpr)
	if len(script.Stmts) > 1 || first.Background || first.Negated || call == nil || len(call.Args) == 0 {
		return nil, "it is a compound command; allow each of its parts"
	}
	for node := range syntax.Preorder(script) {
		switch node := node.(type) {
		case *syntax.ParamExp, *syntax.CmdSubst, *syntax.ProcSubst, *syntax.ArithmExp:
			return nil, "what it does depends on a variable or on another command"
		case *syntax.Comment:
			return nil, "its comment can keep a rule from matching"
		case *syntax.Redirect:
			if !isHarmless(node) || call.End().After(node.Pos()) {
				return nil, "its redirection is judged by itself"
			}
		}
	}
	return call, ""
}

// runsItsInput matches an interpreter that is given no script. Each part of a
// pipeline is judged by itself, so its exact text would allow any code.
var runsItsInput = regexp.MustCompile(`^(\S*/)?((ba|da|k|z)?sh|fish|python|node|ruby|perl|php|lua)[\d.]*( -[eilsux]*| /dev/stdin)*$`)

func isHarmless(r *syntax.Redirect) bool {
	if r.N != nil && strings.HasPrefix(r.N.Value, "{") {
		return false
	}
	switch target := r.Word.Lit(); r.Op.String() {
	case "<", ">", ">>", ">|", "&>", "&>>":
		return target == "/dev/null"
	case ">&":
		return target == "1" || target == "2"
	}
	return false
}

// writers are the commands whose paths Claude Code checks itself.
var writers = []string{"cp", "mkdir", "mv", "rm", "rmdir", "touch"}

// protectedTarget returns a protected name among the paths that a writer is given, or "".
func protectedTarget(dir string, words []string) string {
	if !slices.Contains(writers, words[0]) {
		return ""
	}
	return protectedIn(strings.ReplaceAll(strings.Join(words[1:], "/"), dir+"/", ""))
}

// hasUnclearTarget reports whether Claude Code would refuse a writer in spite of an exact rule.
func hasUnclearTarget(words []string) bool {
	copies := words[0] == "cp" || words[0] == "mv"
	return slices.Contains(writers, words[0]) && slices.ContainsFunc(words[1:], func(word string) bool {
		return strings.ContainsAny(word, "?[") || copies && strings.HasPrefix(word, "-")
	})
}

var quoting = strings.NewReplacer(`$'`, "", `'`, "", `"`, "", `\`, "")

// wordsOf returns the program and its arguments without their quotes. Words are
// split inside quotes too, where sh -c would find a command.
func wordsOf(command string, call *syntax.CallExpr) []string {
	text := command[call.Args[0].Pos().Offset():call.Args[len(call.Args)-1].End().Offset()]
	words := strings.FieldsFunc(quoting.Replace(text), func(r rune) bool { return strings.ContainsRune(" ;&|()`", r) })
	if len(words) == 0 {
		return []string{""}
	}
	return words
}

func leaves(dir, word string) bool {
	if path.IsAbs(word) {
		_, inside := below(dir, path.Clean(word))
		return !inside && word != dir && word != "/dev/null"
	}
	return strings.HasPrefix(word, "~") || word == ".." || strings.HasPrefix(word, "../")
}
