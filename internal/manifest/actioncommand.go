package manifest

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"fleet/internal/action"
	"fleet/internal/credential"
	"fleet/internal/policy"
	"fleet/internal/rule/lazyregexp"
)

const (
	// MaxParams is the most parameters that an action may have.
	MaxParams = 50
	// defaultParamLength and maxParamLength count characters.
	defaultParamLength = 1_000
	maxParamLength     = 1_000_000
)

var (
	paramKeys = []string{"description", "max_length", "pattern", "one_of", "optional"}
	// paramName is a name that both a template and a tool's schema can hold.
	paramName = lazyregexp.New(`^[A-Za-z][A-Za-z0-9_]{0,63}$`)
)

// commandAction reads the keys of an action that has a command.
func (r *reader) commandAction(fields map[string]*yaml.Node, what string) *policy.CommandAction {
	problemsBefore := len(r.problems)
	params := r.pairs(fields["params"], "params")
	if len(params) > MaxParams {
		r.problem(fields["params"], "params is over the limit of %d entries", MaxParams).Hintf("give it fewer")
		params = nil
	}
	command := &policy.CommandAction{Args: r.outsideCommand(fields["command"]), Env: r.actionEnv(fields["env"])}
	command.Stdin, _ = r.text(fields["stdin"], "stdin")
	r.refuseCredential(fields["stdin"], "stdin", command.Stdin)
	command.Secrets = r.givenSecrets(fields["secrets"], command.Env)
	for _, p := range params {
		command.Params = append(command.Params, r.param(p))
	}
	command.Vars = action.VarsOf(*command)
	if len(r.problems) > problemsBefore || r.gaveUp() {
		return command
	}

	if mistake, found := errors.AsType[*action.TemplateError](action.ValidateTemplates(*command)); found {
		place := fields["stdin"]
		if mistake.Arg != action.StdinIndex {
			place = fields["command"].Content[mistake.Arg]
		}
		r.problem(place, "%s", mistake.Message).Hintf("%s", mistake.Hint)
		return command
	}
	used := action.ParamsOf(*command)
	for _, p := range params {
		if name := p.key.Value; !slices.Contains(used, name) {
			r.problem(p.key, "%s never uses its parameter %s", what, name).
				Hintf(`put "{{.Params.%s}}" in command or stdin, or remove the parameter`, name)
		}
	}
	return command
}

// actionEnv reads the fixed variables of a command. Every user can read them in the state, so none may be a credential.
func (r *reader) actionEnv(n *yaml.Node) map[string]string {
	problemsBefore := len(r.problems)
	env := r.namedTexts(n, "env", variableName())
	if len(r.problems) > problemsBefore {
		return env
	}
	for _, p := range r.pairs(n, "env") {
		name := p.key.Value
		switch value := env[name]; {
		case value != "" && (credential.IsName(name) || credential.In(value)):
			r.problem(p.key, "env.%s looks like a credential", name).
				Hintf("declare it under secrets at the top of this file, and give the action secrets: {%s: NAME}", name)
		case strings.Contains(value, "{{"):
			r.problem(p.value, "env.%s is fixed, so it takes no template", name).
				Hintf("put the template in command or stdin")
		}
	}
	return env
}

func (r *reader) param(p pair) policy.Param {
	name := p.key.Value
	if !paramName().MatchString(name) {
		r.problem(p.key, "%q will not do as a parameter's name", name).
			Hintf("use up to 64 letters, digits and underscores, starting with a letter")
	}
	fields := r.fields(p.value, "the parameter "+name, paramKeys)
	param := policy.Param{
		Name:        name,
		Description: strings.TrimSpace(r.word(fields["description"], "description")),
		MaxLength:   r.count(fields["max_length"], "max_length", maxParamLength),
		Pattern:     r.word(fields["pattern"], "pattern"),
		Optional:    isTrue(r.flag(fields["optional"], "optional")),
	}
	if param.MaxLength == 0 {
		param.MaxLength = defaultParamLength
	}
	if _, err := regexp.Compile(param.Pattern); err != nil {
		r.problem(fields["pattern"], "pattern is not a regular expression: %w", err).
			Hintf("use the syntax of RE2, in single quotes; the whole value must match")
	}
	if fields["one_of"] != nil {
		param.OneOf = r.choices(fields["one_of"], param)
	}
	return param
}

// choices reads one_of, each entry of which must be within the parameter's other limits.
func (r *reader) choices(n *yaml.Node, param policy.Param) []string {
	if isEmpty(n) {
		r.problem(n, "one_of is empty, so no value would do").Hintf("list the values, or remove the key")
	}
	pattern, err := regexp.Compile(`^(?:` + param.Pattern + `)$`)
	hasPattern := param.Pattern != "" && err == nil
	var choices []string
	for _, item := range r.list(n, "one_of") {
		choice := r.word(item, "an entry of one_of")
		if utf8.RuneCountInString(choice) > param.MaxLength || (hasPattern && !pattern.MatchString(choice)) {
			r.problem(item, "this entry of one_of would be refused by max_length or pattern").
				Hintf("remove those keys, since one_of is enough")
		}
		choices = append(choices, choice)
	}
	return choices
}
