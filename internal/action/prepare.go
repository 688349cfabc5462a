package action

import (
	"slices"
	"strings"
	"unicode/utf8"

	"fleet/internal/policy"
)

// maxArgumentBytes is the longest argument that Linux passes to a program.
const maxArgumentBytes = 128<<10 - 1

// Command is one call of a command action, with its values checked and filled in.
type Command struct {
	// Args has as many arguments as the action, and the same program.
	Args  []string
	Stdin string

	action policy.CommandAction
}

// PrepareCommand checks a call's parameters and fills in the action's templates. It returns a [*Refusal] if a value
// is not acceptable. An optional parameter that is left out fills in as empty text.
func PrepareCommand(action policy.CommandAction, params, vars map[string]string) (*Command, error) {
	parsed, err := parseCommand(action)
	if err != nil {
		return nil, err
	}
	if err := checkParams(action.Params, params); err != nil {
		return nil, err
	}
	return parsed.fill(action, values{params: params, vars: vars})
}

// CheckVars returns an error if the variables would have every call of the action refused.
func CheckVars(action policy.CommandAction, vars map[string]string) error {
	parsed, err := parseCommand(action)
	if err != nil {
		return err
	}
	harmless := map[string]string{}
	for _, param := range action.Params {
		harmless[param.Name] = "x"
	}
	_, err = parsed.fill(action, values{params: harmless, vars: vars})
	return err
}

func (t templates) fill(action policy.CommandAction, given values) (*Command, error) {
	command := &Command{action: action}
	for _, arg := range t.args {
		text, err := given.fillArgument(arg)
		if err != nil {
			return nil, err
		}
		command.Args = append(command.Args, text)
	}
	var err error
	if command.Stdin, err = given.fill(t.stdin); err != nil {
		return nil, err
	}
	if err := t.requirePlainWordsInCode(given); err != nil {
		return nil, err
	}
	return command, nil
}

// values holds what placeholders stand for.
type values struct {
	params map[string]string
	vars   map[string]string
}

// textOf returns what a piece fills in.
func (v values) textOf(p piece) string {
	switch p.source {
	case fromParams:
		return v.params[p.name]
	case fromVars:
		return v.vars[p.name]
	}
	return p.text
}

func (v values) fill(t template) (string, error) {
	var filled strings.Builder
	for _, p := range t {
		text := v.textOf(p)
		if _, isSet := v.vars[p.name]; p.source == fromVars && !isSet {
			return "", Refusef("%s is not set", p)
		}
		if p.isPlaceholder() && (strings.ContainsRune(text, 0) || !utf8.ValidString(text)) {
			return "", Refusef("%s must be UTF-8 text with no NUL character", p)
		}
		filled.WriteString(text)
	}
	return filled.String(), nil
}

// fillArgument is fill with the further limits of an argument.
func (v values) fillArgument(t template) (string, error) {
	argument, err := v.fill(t)
	if err != nil {
		return "", err
	}
	offset := 0
	for _, p := range t {
		if p.isPlaceholder() {
			if err := checkPlace(p, argument[:offset], argument[offset:]); err != nil {
				return "", err
			}
		}
		offset += len(v.textOf(p))
	}
	return argument, nil
}

// checkPlace refuses a value that a program would take for more than text. The rest of the argument starts with the
// value, and so with what follows it if the value is empty.
func checkPlace(p piece, before, rest string) error {
	startsValue := before == "" || strings.HasSuffix(before, "=")
	isInPath := strings.Contains(before, "/") && !strings.ContainsAny(before, " \n")
	switch {
	case len(before)+len(rest) > maxArgumentBytes:
		return Refusef("%s makes an argument longer than %d bytes", p, maxArgumentBytes)
	case before == "" && strings.HasPrefix(rest, "-"):
		return Refusef(`%s would start an argument with "-", which a program reads as an option`, p)
	case startsValue && strings.HasPrefix(rest, "@"):
		return Refusef(`%s cannot start with "@", which many programs read as the name of a file`, p)
	case isInPath && climbs(before[strings.LastIndex(before, "/")+1:]+rest):
		return Refusef(`%s is part of a path, and cannot lead out of it with ".."`, p)
	}
	return nil
}

// climbs reports whether a path, of a file or in a URL, has a step to a parent.
func climbs(path string) bool {
	decoded := strings.NewReplacer("%2e", ".", "%2f", "/").Replace(strings.ToLower(path))
	isSeparator := func(r rune) bool { return strings.ContainsRune(`/\?#`, r) }
	return slices.Contains(strings.FieldsFunc(decoded, isSeparator), "..")
}
