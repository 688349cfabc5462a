package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"fleet/internal/rule/ascii"
	"fleet/internal/rule/lazyregexp"
)

// Word is one word of a command.
type Word struct {
	// Value is the word without its quotes. What the shell would compute stays as it is written.
	Value string
	// Source is the word as it is written.
	Source string
	// Glob is set if the shell would expand the word to file names.
	Glob bool
	// Computed is set if part of the word comes from a variable or a command.
	Computed bool
	// fromShortDocument is set for "$(cat <<'EOF' … )" around a single line.
	fromShortDocument bool
}

// Values returns the words without their quotes.
func Values(words []Word) []string {
	values := make([]string, len(words))
	for i, w := range words {
		values[i] = w.Value
	}
	return values
}

var (
	// braceList matches the unquoted text of a word that the shell turns into several.
	braceList = lazyregexp.New(`\{.*(,|\.\.).*\}`)
	// suspectArgument matches what could hide an argument from a build's checks, or read another process's secrets.
	suspectArgument = lazyregexp.New(`\n[ \t]*#|/proc/.*/environ`)
)

func (l *Line) word(node *syntax.Word) Word {
	w := Word{Source: l.textOf(node)}
	var unquoted string
	for _, part := range node.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			w.Value += unescape(part.Value, "")
			unquoted += mapEscapes(part.Value, func(string) string { return "" })
			if strings.Contains(part.Value, `\ `) {
				l.note(escapedSpace)
			}
		case *syntax.SglQuoted:
			w.Value += part.Value
			if part.Dollar {
				l.note(ansiString)
			}
		case *syntax.DblQuoted:
			l.addString(&w, part)
		default:
			l.addComputed(&w, part, false)
		}
	}
	w.Glob = strings.ContainsAny(unquoted, "*?[")
	l.checkWord(w, unquoted)
	return w
}

func (l *Line) checkWord(w Word, unquoted string) {
	switch {
	case strings.Contains(unquoted, "{") && braceList().MatchString(unquoted):
		l.note(braceExpansion)
	case strings.Contains(unquoted, "{") && (strings.Contains(w.Value, ",") || strings.Contains(w.Value, "..")):
		l.note(possibleBraceExpansion)
	case strings.Contains(unquoted, "$"):
		l.note(loneDollar)
	case !w.Computed && strings.ContainsAny(w.Value, "#/") && suspectArgument().MatchString(w.Value):
		l.note(hiddenArgument)
	}
	startsOddly := strings.HasPrefix(unquoted, "=") || strings.HasPrefix(unquoted, "~")
	if startsOddly || strings.ContainsAny(unquoted, "[]{}!") || !ascii.Is(unquoted) {
		l.note(unusualCharacter)
	}
}

var escapedCharacter = lazyregexp.New(`(?s)\\.`)

// mapEscapes replaces each backslash together with the character behind it.
func mapEscapes(text string, replace func(pair string) string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	return escapedCharacter().ReplaceAllStringFunc(text, replace)
}

// unescape drops each backslash that stands before one of special, or before anything if special is "".
func unescape(text, special string) string {
	return mapEscapes(text, func(pair string) string {
		if special == "" || strings.Contains(special, pair[1:]) {
			return pair[1:]
		}
		return pair
	})
}

func (l *Line) addString(w *Word, quoted *syntax.DblQuoted) {
	if quoted.Dollar {
		l.note(localeString)
	}
	hasText := slices.ContainsFunc(quoted.Parts, func(part syntax.WordPart) bool {
		text, ok := part.(*syntax.Lit)
		return ok && strings.TrimSpace(text.Value) != ""
	})
	if !hasText && len(quoted.Parts) > 1 {
		l.note(onlySubstitutions)
		hasText = true
	}
	for _, part := range quoted.Parts {
		if text, ok := part.(*syntax.Lit); ok {
			w.Value += unescape(text.Value, "$`\"\\")
		} else if body, ok := quotedDocument(part); ok {
			l.addDocument(w, body, len(quoted.Parts) == 1)
		} else {
			l.addComputed(w, part, hasText)
		}
	}
}

// addDocument adds the text of a here-document to a word. A build leaves out one of several lines.
func (l *Line) addDocument(w *Word, body string, alone bool) {
	l.note(hereDocument)
	if body = strings.TrimRight(body, "\n"); !strings.Contains(body, "\n") {
		w.Value += body
		w.fromShortDocument = alone
	}
	if strings.Contains(body, "/proc/") || (strings.Contains(body, "system") && strings.Contains(body, "(")) {
		l.note(suspectDocument)
	}
}

// quotedDocument returns the text of $(cat <<'EOF' … ), which is how agents pass a commit message.
func quotedDocument(part syntax.WordPart) (string, bool) {
	substitution, ok := part.(*syntax.CmdSubst)
	if !ok || substitution.Backquotes || len(substitution.Stmts) != 1 || len(substitution.Stmts[0].Redirs) != 1 {
		return "", false
	}
	call, ok := substitution.Stmts[0].Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) != 1 || len(call.Assigns) > 0 || call.Args[0].Lit() != "cat" {
		return "", false
	}
	r := substitution.Stmts[0].Redirs[0]
	if r.Op != syntax.Hdoc || r.Word.Lit() != "" || r.Hdoc == nil {
		return "", false
	}
	return r.Hdoc.Lit(), true
}

// addComputed adds a variable or a substitution to a word. A build accepts most of them
// only inside a string that also holds text, where they cannot become an option or a path.
func (l *Line) addComputed(w *Word, part syntax.WordPart, amidText bool) {
	l.note(expansion)
	w.Computed = true
	w.Value += l.textOf(part)
	switch part := part.(type) {
	case *syntax.ParamExp:
		l.checkVariable(part, amidText)
	case *syntax.CmdSubst:
		if !amidText {
			l.note(bareSubstitution)
		}
		if !isSimpleCommand(part.Stmts) {
			l.note(compoundSubstitution)
		}
	case *syntax.ProcSubst:
		l.note(processSubstitution)
	default:
		l.note(arithmetic)
	}
	l.addNested(part)
}

// isSimpleCommand reports whether statements are one simple command without redirections.
func isSimpleCommand(statements []*syntax.Stmt) bool {
	if len(statements) != 1 || len(statements[0].Redirs) > 0 {
		return false
	}
	_, isCall := statements[0].Cmd.(*syntax.CallExpr)
	return isCall
}

// harmlessVariables may stand inside a string. A build may know others of the shell's own.
var harmlessVariables = []string{"?", "$", "HOME", "PATH", "PWD", "USER"}

// builtinVariable matches the names of the variables that the shell sets itself.
var builtinVariable = lazyregexp.New(`^([!#0_-]|BASH.*|E?UID|HOSTNAME|IFS|` +
	`LINENO|LOGNAME|OLDPWD|PPID|RANDOM|SECONDS|SHELL|SHLVL|TMPDIR)$`)

func (l *Line) checkVariable(use *syntax.ParamExp, amidText bool) {
	// Only zsh has an expansion without a name.
	if use.Param == nil {
		l.note(shellVariable)
		return
	}
	name := use.Param.Value
	literal, set := l.isLiteral[name]
	switch {
	case set && (literal || amidText), builtinVariable().MatchString(name):
		l.note(shellVariable)
	case use.Short && (name == "HOME" || (amidText && slices.Contains(harmlessVariables, name))):
	default:
		l.note(unknownVariable)
	}
}
