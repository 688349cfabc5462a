package rule

import (
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"fleet/internal/rule/glob"
)

// Examples returns some calls that r matches as a deny, the most telling first. Most
// are matched by r as an allow too. For a "!" rule they are calls that it takes back.
func (r Rule) Examples(at Place) []Call {
	if r.CarvesOut() {
		r = r.Uncarved()
	}
	own := r.alone(Deny, at)
	var calls []Call
	for _, t := range r.terms(Deny, at) {
		for _, call := range t.examples(at) {
			if answer, _ := own.Matches(Deny, call); answer == Yes && !slices.Contains(calls, call) {
				calls = append(calls, call)
			}
		}
	}
	return calls
}

func (t term) examples(at Place) []Call {
	var calls []Call
	for _, text := range t.samples() {
		calls = append(calls, t.calls(text, at)...)
	}
	return calls
}

// samples returns a few texts that t matches, without a search.
func (t term) samples() []string {
	return slices.DeleteFunc(t.likelyTexts(), func(text string) bool { return !t.pattern.Match(text) })
}

// likelyTexts returns a few texts that t may match.
func (t term) likelyTexts() []string {
	texts := []string{t.pattern.Sample("x"), t.pattern.Sample("other")}
	namesFolder := t.foldersOnly || strings.HasSuffix(strings.TrimSpace(t.rule.Spec()), "/**")
	switch {
	case t.field.subject() == PathSubject && !namesFolder:
		texts = []string{t.own.Sample("x"), texts[0], t.own.Sample("other")}
	case t.field.subject() == CommandSubject:
		texts = append(texts, t.pattern.Sample("x y"), strings.TrimSpace(t.pattern.Sample("")), t.pattern.Sample("--x"))
	case t.field == toolField:
		texts = append(ToolNames(), texts[0])
	case t.field.parameter != "":
		texts = []string{t.pattern.Sample("1"), t.pattern.Sample("true")}
	}
	return slices.Compact(texts)
}

// sample returns one text that t matches.
func (t term) sample() (string, error) {
	texts := t.likelyTexts()
	first := slices.IndexFunc(texts, t.pattern.Match)
	matchesFirst := func(p glob.Pattern) bool { return p.Match(texts[first]) }
	if first >= 0 && !slices.ContainsFunc(t.field.impossible(), matchesFirst) {
		return texts[first], nil
	}
	return t.find(nil, nil)
}

// find returns a text that t and all of also match, and no pattern of except.
func (t term) find(also, except []glob.Pattern) (string, error) {
	return glob.Find(append([]glob.Pattern{t.pattern}, also...), slices.Concat(except, t.field.impossible()))
}

// impossible returns the texts that a build never compares with a pattern, since it
// tidies a path, a command or a host first.
func (f field) impossible() []glob.Pattern { return impossibleTexts()[f.subject()] }

var impossibleTexts = sync.OnceValue(func() map[Subject][]glob.Pattern {
	patterns := map[Subject][]glob.Pattern{}
	for subject, texts := range map[Subject][]string{
		PathSubject:    {"*/", "*/.", "*/..", "*//*", "*/./*", "*/../*"},
		CommandSubject: {"", " *", "* "},
		URLSubject:     {"", ".*", "*.", "*..*", "*/*"},
	} {
		for _, text := range texts {
			patterns[subject] = append(patterns[subject], glob.Stars(text))
		}
	}
	return patterns
})

// calls returns the calls in which t's field holds text. There is at least one.
func (t term) calls(text string, at Place) []Call {
	switch f := t.field; {
	case f == toolField:
		return anyCalls(text, at)
	case f.parameter != "":
		calls := anyCalls(f.tool, at)
		for i := range calls {
			calls[i] = calls[i].With(f.parameter, text)
		}
		return calls
	case f.subject() == URLSubject:
		return []Call{{Tool: f.tool, Input: "https://" + text + "/"}}
	case f == readField:
		file := at.short(text)
		return []Call{
			{Tool: "Read", Input: file},
			{Tool: "Bash", Input: "cat " + quote(file)},
			{Tool: "Write", Input: file},
		}
	case f == editField:
		file := at.short(text)
		return []Call{
			{Tool: "Edit", Input: file},
			{Tool: "Write", Input: file},
			{Tool: "Bash", Input: "echo x > " + quote(file)},
			{Tool: "Read", Input: file},
		}
	}
	return []Call{{Tool: t.field.tool, Input: text}}
}

// anyCalls returns a few unlike calls of a tool.
func anyCalls(tool string, at Place) []Call {
	subjects := []string{""}
	switch toolNamed(tool).Subject {
	case CommandSubject:
		subjects = []string{"some-program x", "ls", "./other"}
	case PathSubject:
		subjects = []string{"x", "/srv/other/x", at.short(at.home() + "/x"), "other/x.txt"}
	case URLSubject:
		subjects = []string{"https://example.com/", "https://other.test/"}
	case NameSubject:
		subjects = []string{"general-purpose", "other"}
	default:
	}
	calls := make([]Call, len(subjects))
	for i, subject := range subjects {
		calls[i] = Call{Tool: tool, Input: subject}
	}
	return calls
}

// quote writes a word for the shell, leaving a leading ~/ to be expanded.
func quote(word string) string {
	if rest, ok := strings.CutPrefix(word, "~/"); ok {
		return "~/" + quote(rest)
	}
	quoted, err := syntax.Quote(word, syntax.LangBash)
	if err != nil {
		return word // It holds a NUL, and no call will match.
	}
	return quoted
}
