package action

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/template/parse"

	"fleet/internal/policy"
)

// These are the two sources of a placeholder's value, as a template names them.
const (
	fromParams = "Params"
	fromVars   = "Vars"
)

// piece is fixed text or, if it has a source, a placeholder.
type piece struct {
	text   string
	source string
	name   string
}

func (p piece) isPlaceholder() bool { return p.source != "" }

// String names a placeholder for a message.
func (p piece) String() string {
	if p.source == fromVars {
		return "the variable " + p.name
	}
	return "the parameter " + p.name
}

// template is an argument or the input of a command. No two pieces of fixed text follow each other.
type template []piece

var errTemplateForm = errors.New(`a template can hold only {{.Params.NAME}}, {{.Vars.NAME}} and {{"quoted text"}}`)

// parseTemplate reads the few forms of Go's templates that do nothing but put text in place.
func parseTemplate(text string) (template, error) {
	tree := parse.New("")
	tree.Mode = parse.SkipFuncCheck
	trees := map[string]*parse.Tree{}
	if _, err := tree.Parse(text, "", "", trees); err != nil {
		return nil, fmt.Errorf("%w (%s)", errTemplateForm, strings.TrimPrefix(err.Error(), "template: :"))
	}
	if len(trees) != 1 || trees[""] != tree {
		return nil, errTemplateForm
	}
	var pieces template
	for _, node := range tree.Root.Nodes {
		next, ok := pieceOf(node)
		last := len(pieces) - 1
		switch {
		case !ok:
			return nil, errTemplateForm
		case last >= 0 && !pieces[last].isPlaceholder() && !next.isPlaceholder():
			pieces[last].text += next.text
		default:
			pieces = append(pieces, next)
		}
	}
	return pieces, nil
}

func pieceOf(node parse.Node) (piece, bool) {
	if text, ok := node.(*parse.TextNode); ok {
		return piece{text: string(text.Text)}, true
	}
	braces, ok := node.(*parse.ActionNode)
	if !ok || len(braces.Pipe.Decl) > 0 || len(braces.Pipe.Cmds) != 1 || len(braces.Pipe.Cmds[0].Args) != 1 {
		return piece{}, false
	}
	switch word := braces.Pipe.Cmds[0].Args[0].(type) {
	case *parse.StringNode:
		return piece{text: word.Text}, true
	case *parse.FieldNode:
		if len(word.Ident) == 2 && (word.Ident[0] == fromParams || word.Ident[0] == fromVars) {
			return piece{source: word.Ident[0], name: word.Ident[1]}, true
		}
	}
	return piece{}, false
}

// fixedStart returns the text before the first placeholder.
func (t template) fixedStart() string {
	if len(t) == 0 {
		return ""
	}
	return t[0].text
}

func (t template) isFixed() bool { return !slices.ContainsFunc(t, piece.isPlaceholder) }

// TemplateError says which template of a command is wrong, and how to mend it.
type TemplateError struct {
	// Arg is an index of the command's Args, or [StdinIndex].
	Arg     int
	Message string
	Hint    string
}

// StdinIndex is the Arg of a [TemplateError] that is about the command's input.
const StdinIndex = -1

func (e *TemplateError) Error() string { return e.Message }

// templates holds the parsed arguments and input of a command.
type templates struct {
	args  []template
	stdin template
}

// ValidateTemplates returns a [*TemplateError] if a template of the command has a form that is not known to be safe,
// names a parameter that the command lacks, or lets a value be more than text.
func ValidateTemplates(command policy.CommandAction) error {
	_, err := parseCommand(command)
	return err
}

// VarsOf returns the sorted names of the variables that a valid command uses.
func VarsOf(command policy.CommandAction) []string { return namesFrom(fromVars, command) }

// ParamsOf returns the sorted names of the parameters that a valid command uses.
func ParamsOf(command policy.CommandAction) []string { return namesFrom(fromParams, command) }

func namesFrom(source string, command policy.CommandAction) []string {
	var names []string
	for _, text := range slices.Concat(command.Args, []string{command.Stdin}) {
		pieces, _ := parseTemplate(text) // A template that is not valid uses none.
		for _, p := range pieces {
			if p.source == source {
				names = append(names, p.name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func parseCommand(command policy.CommandAction) (templates, error) {
	if len(command.Args) == 0 {
		return templates{}, &TemplateError{Message: "the command is empty", Hint: "list a program and its arguments"}
	}
	var parsed templates
	for i, text := range command.Args {
		arg, err := parseWithParams(i, text, command.Params)
		if err != nil {
			return templates{}, err
		}
		parsed.args = append(parsed.args, arg)
	}
	var err error
	if parsed.stdin, err = parseWithParams(StdinIndex, command.Stdin, command.Params); err != nil {
		return templates{}, err
	}
	if err := parsed.requireValuesStayText(); err != nil {
		return templates{}, err
	}
	return parsed, parsed.requireNoFreeTextInCode(command.Params)
}

func parseWithParams(index int, text string, params []policy.Param) (template, error) {
	pieces, err := parseTemplate(text)
	if err != nil {
		return nil, &TemplateError{Arg: index, Message: err.Error(), Hint: `write {{"{{"}} for two opening braces`}
	}
	for _, p := range pieces {
		if p.source == fromParams && !hasParam(params, p.name) {
			return nil, &TemplateError{
				Arg: index, Message: "the action has no parameter " + p.name,
				Hint: "add it under params, or correct the name",
			}
		}
		if index != StdinIndex && strings.ContainsRune(p.text, 0) {
			return nil, &TemplateError{
				Arg: index, Message: "an argument cannot hold a NUL character",
				Hint: "remove it",
			}
		}
	}
	return pieces, nil
}

func hasParam(params []policy.Param, name string) bool {
	return slices.ContainsFunc(params, func(param policy.Param) bool { return param.Name == name })
}
