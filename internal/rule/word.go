package rule

import (
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"

	"fleet/internal/rule/lazyregexp"
)

// word is one word of a command.
type word struct {
	// value is the word without its quotes. What the shell would compute stays as it is written.
	value  string
	source string
	// glob is set if the shell would expand the word to file names.
	glob bool
	// computed is set if part of the word comes from a variable or a command.
	computed bool
	// fromShortDocument is set for "$(cat <<'EOF' … )" around a single line.
	fromShortDocument bool
}

func valuesOf(words []word) []string {
	values := make([]string, len(words))
	for i, w := range words {
		values[i] = w.value
	}
	return values
}

var (
	// braceList matches the unquoted text of a word that the shell turns into several.
	braceList = lazyregexp.New(`\{.*(,|\.\.).*\}`)
	// hiddenArgument matches what could hide an argument from a build's checks, or read another process's secrets.
	hiddenArgument = lazyregexp.New(`\n[ \t]*#|/proc/.*/environ`)
)

func (s *script) word(node *syntax.Word) word {
	w := word{source: s.textOf(node)}
	var unquoted string
	for _, part := range node.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			w.value += unescape(part.Value, "")
			unquoted += mapEscapes(part.Value, func(string) string { return "" })
			if strings.Contains(part.Value, `\ `) {
				s.hide("it has a space behind a backslash")
			}
		case *syntax.SglQuoted:
			w.value += part.Value
			if part.Dollar {
				s.hide("it has a $'…' string")
			}
		case *syntax.DblQuoted:
			s.addString(&w, part)
		default:
			s.addComputed(&w, part, false)
		}
	}
	w.glob = strings.ContainsAny(unquoted, "*?[")
	s.checkWord(w, unquoted)
	return w
}

func (s *script) checkWord(w word, unquoted string) {
	switch {
	case strings.Contains(unquoted, "{") && braceList().MatchString(unquoted):
		s.hide("it has a brace expansion")
	case strings.Contains(unquoted, "{") && (strings.Contains(w.value, ",") || strings.Contains(w.value, "..")):
		s.doubt("it has what may be a brace expansion")
	case strings.Contains(unquoted, "$"):
		s.doubt("it has a lone $")
	case !w.computed && strings.ContainsAny(w.value, "#/") && hiddenArgument().MatchString(w.value):
		s.hide("an argument holds a comment or names a process's environment")
	}
	if strings.ContainsAny(unquoted, "[]{}!") || strings.ContainsFunc(unquoted, isNotASCII) || strings.HasPrefix(unquoted, "=") || strings.HasPrefix(unquoted, "~") {
		s.elaborate = true
	}
}

func isNotASCII(c rune) bool { return c > unicode.MaxASCII }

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

func (s *script) addString(w *word, quoted *syntax.DblQuoted) {
	if quoted.Dollar {
		s.doubt(`it has a $"…" string`)
	}
	hasText := slices.ContainsFunc(quoted.Parts, func(part syntax.WordPart) bool {
		text, ok := part.(*syntax.Lit)
		return ok && strings.TrimSpace(text.Value) != ""
	})
	if !hasText && len(quoted.Parts) > 1 {
		s.doubt("a string holds nothing but substitutions")
		hasText = true
	}
	for _, part := range quoted.Parts {
		if text, ok := part.(*syntax.Lit); ok {
			w.value += unescape(text.Value, "$`\"\\")
		} else if body, ok := quotedDocument(part); ok {
			s.addDocument(w, body, len(quoted.Parts) == 1)
		} else {
			s.addComputed(w, part, hasText)
		}
	}
}

// addDocument adds the text of a here-document to a word. A build leaves out one of several lines.
func (s *script) addDocument(w *word, body string, alone bool) {
	s.elaborate = true
	if body = strings.TrimRight(body, "\n"); !strings.Contains(body, "\n") {
		w.value += body
		w.fromShortDocument = alone
	}
	if strings.Contains(body, "/proc/") || strings.Contains(body, "system") && strings.Contains(body, "(") {
		s.doubt("a here-document names /proc or system()")
	}
}

// quotedDocument returns the text of $(cat <<'EOF' … ), which is how agents pass a commit message.
func quotedDocument(part syntax.WordPart) (string, bool) {
	substitution, ok := part.(*syntax.CmdSubst)
	if !ok || substitution.Backquotes || len(substitution.Stmts) != 1 || len(substitution.Stmts[0].Redirs) != 1 {
		return "", false
	}
	call, ok := substitution.Stmts[0].Cmd.(*syntax.CallExpr)
	r := substitution.Stmts[0].Redirs[0]
	if !ok || len(call.Args) != 1 || len(call.Assigns) > 0 || call.Args[0].Lit() != "cat" || r.Op != syntax.Hdoc || r.Word.Lit() != "" || r.Hdoc == nil {
		return "", false
	}
	return r.Hdoc.Lit(), true
}

// addComputed adds a variable or a substitution to a word. A build accepts most of them
// only inside a string that also holds text, where they cannot become an option or a path.
func (s *script) addComputed(w *word, part syntax.WordPart, amidText bool) {
	s.elaborate, w.computed = true, true
	w.value += s.textOf(part)
	switch part := part.(type) {
	case *syntax.ParamExp:
		s.checkVariable(part, amidText)
	case *syntax.CmdSubst:
		if !amidText {
			s.hide("a command's output becomes an argument")
		}
		if len(part.Stmts) != 1 || len(part.Stmts[0].Redirs) > 0 {
			s.doubt("it substitutes a compound command")
		} else if _, simple := part.Stmts[0].Cmd.(*syntax.CallExpr); !simple {
			s.doubt("it substitutes a compound command")
		}
	case *syntax.ProcSubst:
		s.hide("it has a process substitution")
	default:
		s.doubt("it has arithmetic or an extended glob")
	}
	s.addNested(part)
}

// harmlessVariables may stand inside a string. A build may know others of the shell's own.
var harmlessVariables = []string{"?", "$", "HOME", "PATH", "PWD", "USER"}

var shellVariable = lazyregexp.New(`^([!#0_-]|BASH.*|E?UID|HOSTNAME|IFS|LINENO|LOGNAME|OLDPWD|PPID|RANDOM|SECONDS|SHELL|SHLVL|TMPDIR)$`)

func (s *script) checkVariable(use *syntax.ParamExp, amidText bool) {
	if use.Param == nil {
		s.doubt("it has an unusual expansion")
		return
	}
	name := use.Param.Value
	literal, set := s.literal[name]
	switch {
	case set && (literal || amidText), shellVariable().MatchString(name):
		s.doubt("it uses a shell variable")
	case use.Short && (name == "HOME" || amidText && slices.Contains(harmlessVariables, name)):
	default:
		s.hide("it uses a variable whose value is not known")
	}
}
