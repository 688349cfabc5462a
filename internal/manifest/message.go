package manifest

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/template"
	"time"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"fleet/internal/capped"
	"fleet/internal/claude"
	"fleet/internal/diag"
	"fleet/internal/policy"
	"fleet/internal/rule"
	"fleet/internal/rule/lazyregexp"
)

// MaxMessage is the longest message in bytes, which is the longest known to
// pass through Claude Code whole.
const MaxMessage = 20_000

func builtInMessage(role string) string {
	return "The " + role + " role is locked down and nobody can approve this call, so it was refused. " +
		"Only this call was refused: calls that the role allows still work."
}

type message struct {
	pos      diag.Pos
	template *template.Template
}

// messageData is what a message's template can use.
type messageData struct {
	Name, Dir   string
	Vars        map[string]string
	Allow, Deny []rule.Rule
}

var messageFuncs = template.FuncMap{
	"join": joinRules,
	// These take the place of the built-in functions that could double a text in each round of a loop.
	"print":    limited(fmt.Sprint),
	"println":  limited(fmt.Sprintln),
	"printf":   limitedPrintf,
	"html":     limited(template.HTMLEscaper),
	"js":       limited(template.JSEscaper),
	"urlquery": limited(template.URLQueryEscaper),
	// The built-in index gives "" for an unknown variable, whatever missingkey says.
	"index": strictIndex,
}

func joinRules(rules []rule.Rule, separator string) (string, error) {
	if len(rules)*len(separator) > MaxMessage {
		return "", errTooLong
	}
	return strings.Join(rule.Texts(rules), separator), nil
}

func limitedPrintf(format string, args ...any) (string, error) {
	if len(format) > MaxMessage || strings.Count(format, "%") > 100 || wideVerb().MatchString(format) {
		return "", errTooLong
	}
	sprintf := limited(func(args ...any) string { return fmt.Sprintf(format, args...) })
	return sprintf(args...)
}

// strictIndex returns a variable by its name or a rule by its number, and fails if there is none.
func strictIndex(from, key any) (any, error) {
	vars, _ := from.(map[string]string)
	if value, ok := vars[fmt.Sprint(key)]; ok {
		return value, nil
	}
	rules, _ := from.([]rule.Rule)
	if i, ok := key.(int); ok && 0 <= i && i < len(rules) {
		return rules[i], nil
	}
	return nil, fmt.Errorf("no entry for key %q", fmt.Sprint(key))
}

// wideVerb matches a width or a precision that is large, or comes from an argument.
var wideVerb = lazyregexp.New(`%[^a-zA-Z%]*(\*|\d{5})`)

// limited refuses to make a text out of more than a message can hold.
func limited(format func(...any) string) func(...any) (string, error) {
	return func(args ...any) (string, error) {
		size := 0
		for _, arg := range args {
			if size += len(fmt.Sprint(arg)); size > MaxMessage {
				return "", errTooLong
			}
		}
		return format(args...), nil
	}
}

const shortenHint = "shorten it, and put the rest in the role's CLAUDE.md"

const templateHint = `a message can use {{.Name}}, {{.Dir}}, {{.Vars.NAME}}, ` +
	`{{join .Allow ", "}} and {{join .Deny ", "}}`

// templatePrefix is a place within the template, which would read as a place in the file.
var templatePrefix = lazyregexp.New(`^template: message:[\d:]* (executing "message" )?`)

func (r *reader) message(n *yaml.Node) *message {
	text := r.word(n, "message")
	if text == "" {
		return nil
	}
	if len(text) > MaxMessage {
		r.problem(n, "%w", errTooLong).Hintf(shortenHint)
		return nil
	}
	t, err := parseTemplate("message", text)
	if err != nil {
		r.problem(n, "message: %s", templatePrefix().ReplaceAllString(err.Error(), "")).Hintf("%s", templateHint)
		return nil
	}
	return &message{pos: r.PosOf(n), template: t}
}

func parseTemplate(name, text string) (*template.Template, error) {
	return template.New(name).Option("missingkey=error").Funcs(messageFuncs).Parse(text)
}

func templateDataOf(role *policy.Role, vars map[string]string) messageData {
	return messageData{Name: role.Name, Dir: role.Dir, Vars: vars, Allow: role.Allow, Deny: role.Deny}
}

const missingVarHint = "set it under vars, in defaults or in role %s, which has: %s"

func (r *reader) render(m *message, role *policy.Role, vars map[string]string) string {
	if m == nil {
		return builtInMessage(role.Name)
	}
	out, err := r.execute(m.template, templateDataOf(role, vars), MaxMessage)
	text := strings.TrimSpace(strings.ToValidUTF8(string(out), ""))
	switch {
	case errors.Is(err, errTooLong):
		r.problems.Add(m.pos, "%w", errTooLong).Hintf(shortenHint)
	case errors.Is(err, errTooSlow):
		r.problems.Add(m.pos, "%w", err).Hintf(shortenHint)
	case err != nil && strings.Contains(err.Error(), "no entry for key"):
		r.problems.Add(m.pos, "message: %s", templatePrefix().ReplaceAllString(err.Error(), "")).
			Hintf(missingVarHint, role.Name, varNames(vars))
	case err != nil:
		flaw := templatePrefix().ReplaceAllString(err.Error(), "")
		r.problems.Add(m.pos, "message: %s", flaw).Hintf("%s", templateHint)
	case text == "" || strings.ContainsRune(text, 0):
		r.problems.Add(m.pos, "the message comes out empty, or with a NUL character").
			Hintf("give role %s some text", role.Name)
	case utf8.RuneCountInString(text) > claude.MaxHookContext:
		const warning = "the message is over %d characters, so agents will mostly not hear all of it"
		r.warnings.Add(m.pos, warning, claude.MaxHookContext).Hintf(shortenHint)
	}
	r.refusePluginRoot(m.pos, "the message, which is part of the hook's command,", text)
	return text
}

func varNames(vars map[string]string) string {
	if len(vars) == 0 {
		return "none"
	}
	return diag.Names(slices.Sorted(maps.Keys(vars)))
}

const renderLimit = 3 * time.Second

var (
	errTooLong = fmt.Errorf("the message is over the limit of %d bytes", MaxMessage)
	errTooSlow = fmt.Errorf("the message takes over %s to render", renderLimit)
)

// execute gives up on templates that loop without writing. Nothing can stop one, so the
// messages of a file share one allowance of time, which grows a little with each role.
func (r *reader) execute(t *template.Template, data messageData, limit int) ([]byte, error) {
	const perRole = 5 * time.Millisecond
	if r.rendering >= renderLimit {
		return nil, errTooSlow
	}
	out := capped.Buffer{Limit: limit, Overflow: errTooLong}
	done := make(chan error, 1)
	start := time.Now()
	go func() { done <- t.Execute(&out, data) }()
	select {
	case err := <-done:
		r.rendering = max(0, r.rendering+time.Since(start)-perRole)
		return out.Bytes(), err
	case <-time.After(renderLimit - r.rendering):
		r.rendering = renderLimit
		return nil, errTooSlow
	}
}
