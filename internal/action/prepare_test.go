package action_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"fleet/internal/action"
	"fleet/internal/policy"
	"fleet/internal/test/proptest"
)

// commandOf returns a command with the optional parameters a and b.
func commandOf(args ...string) policy.CommandAction {
	return policy.CommandAction{Args: args, Params: []policy.Param{
		{Name: "a", MaxLength: 1 << 20, Optional: true}, {Name: "b", MaxLength: 1 << 20, Optional: true},
	}}
}

const paramA = "{{.Params.a}}"

func isRefusal(err error) bool {
	_, ok := errors.AsType[*action.Refusal](err)
	return ok
}

// hostileText draws text that a shell, a template or a parser of options would give a meaning.
var hostileText = rapid.Custom(func(t *rapid.T) string {
	fragments := rapid.SampledFrom([]string{
		" ", "\n", "\t", "-", "--", "--repo=x", "@", "'", `"`, `\`, ";", "|", "$(id)", "`id`", "$HOME", "*", "~", "=",
		"{{", "}}", "{{.Params.b}}", "{{.Vars.v}}", "%s", "\x00", "\xff", "é", "a", "b", "..", "/",
	})
	return strings.Join(rapid.SliceOfN(rapid.OneOf(fragments, rapid.StringN(0, 3, -1)), 0, 4).Draw(t, "parts"), "")
})

func TestNoValueChangesTheProgramOrTheNumberOfArguments(t *testing.T) {
	pieces := rapid.SampledFrom([]string{paramA, "{{.Params.b}}", "{{.Vars.v}}", "x", "-", "--name=", " ", "/"})
	argument := rapid.Map(rapid.SliceOfN(pieces, 1, 3), func(parts []string) string { return strings.Join(parts, "") })
	host := newHost(t)
	var tried, ran int
	proptest.Check(t, func(t *rapid.T) {
		tried++
		valid := argument.Filter(func(arg string) bool { return action.ValidateTemplates(commandOf("p", arg)) == nil })
		templates := rapid.SliceOfN(valid, 1, 4).Draw(t, "arguments")
		command := commandOf(slices.Concat([]string{"printf", `%s\0`}, templates)...)
		params := map[string]string{"a": hostileText.Draw(t, "a"), "b": hostileText.Draw(t, "b")}
		vars := map[string]string{"v": hostileText.Draw(t, "v")}

		prepared, err := action.PrepareCommand(command, params, vars)
		if isRefusal(err) {
			return
		}
		if err != nil {
			t.Fatal(err)
		}
		fill := strings.NewReplacer(paramA, params["a"], "{{.Params.b}}", params["b"], "{{.Vars.v}}", vars["v"])
		want := ""
		for _, template := range templates {
			filled := fill.Replace(template)
			if strings.HasPrefix(filled, "-") && !strings.HasPrefix(template, "-") {
				t.Fatalf("%q became the option %q", template, filled)
			}
			want += filled + "\x00"
		}
		if result := prepared.Run(t.Context(), host, patience); !result.OK || result.Text != want {
			t.Fatalf("the program got %q, want %q", result.Text, want)
		}
		ran++
	})
	if ran <= tried/3 {
		t.Errorf("only %d of %d commands were accepted", ran, tried)
	}
}

func TestTemplatesThatLetAValueBeMoreThanTextAreRefused(t *testing.T) {
	for _, c := range []struct {
		args  []string
		stdin string
		says  string
	}{
		{args: nil, says: "empty"},
		{args: []string{paramA}, says: "choose the program"},
		{args: []string{"/bin/{{.Vars.v}}"}, says: "choose the program"},
		{args: []string{"env", "A=1", paramA}, says: "choose the program"},
		{args: []string{"timeout", "-s", "KILL", "5", paramA}, says: "choose the program"},
		{args: []string{"sh", "-c", "echo " + paramA}, says: "code"},
		{args: []string{"/bin/bash", "-euo", "pipefail", "-c", "echo {{.Vars.v}}"}, says: "code"},
		{args: []string{"env", "python3", paramA}, says: "code"},
		{args: []string{"perl", "-e", "1;", "-e", paramA}, says: "code"},
		{args: []string{"sh"}, stdin: paramA, says: "input as code"},
		{args: []string{"bash", "-s", "x"}, stdin: paramA, says: "input as code"},
		{args: []string{"python3", "-"}, stdin: paramA, says: "input as code"},
		{args: []string{"p", "-" + paramA}, says: "option"},
		{args: []string{"p", `{{"--"}}` + paramA + "=x"}, says: "option"},
		{args: []string{"p", "{{.Params.c}}"}, says: "no parameter c"},
		{args: []string{"p", "a\x00"}, says: "NUL"},
		{args: []string{"p", "{{.Params.a"}, says: "unclosed"},
		{args: []string{"p", "{{.Params}}"}, says: "only"},
		{args: []string{"p", "{{.Secrets.a}}"}, says: "only"},
		{args: []string{"p", "{{.Params.a | printf}}"}, says: "only"},
		{args: []string{"p", "{{$x := .Params.a}}"}, says: "only"},
		{args: []string{"p"}, stdin: "{{if .Params.a}}x{{end}}", says: "only"},
		{args: []string{"p"}, stdin: `{{define "x"}}y{{end}}`, says: "only"},
	} {
		command := commandOf(c.args...)
		command.Stdin = c.stdin
		if err := action.ValidateTemplates(command); err == nil || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%q with the input %q gives %v, want %q", c.args, c.stdin, err, c.says)
		}
	}
}

func TestValuesMayFollowAFixedProgramOrScript(t *testing.T) {
	for _, args := range [][]string{
		{"p", "", "--body=" + paramA, "{{ .Params.a }}", `{{"{{"}}.title}}`},
		{"sh", "-c", `echo "$1"`, "sh", paramA},
		{"python3", "-u", "/opt/post.py", paramA},
		{"timeout", "5", "env", "A=1", "gh", paramA},
	} {
		command := commandOf(args...)
		command.Stdin = paramA
		if err := action.ValidateTemplates(command); err != nil {
			t.Errorf("%q: %v", args, err)
		}
	}
}

func TestAValueIsRefusedWhereAProgramWouldActOnIt(t *testing.T) {
	for _, c := range []struct{ arg, value, says string }{
		{arg: paramA, value: "--delete", says: "option"},
		{arg: paramA + "-x", value: "", says: "option"},
		{arg: "{{.Params.b}}" + paramA, value: "-x", says: "option"},
		{arg: paramA, value: "@/etc/token", says: "file"},
		{arg: "body=" + paramA, value: "@/etc/token", says: "file"},
		{arg: "repos/acme/shop/issues/" + paramA, value: "../../other", says: "path"},
		{arg: "https://host/a/" + paramA + "/b", value: "%2E%2e", says: "path"},
		{arg: paramA, value: "a\x00b", says: "NUL"},
		{arg: paramA, value: strings.Repeat("é", 70_000), says: "longer than"},
		{arg: "--body=" + paramA, value: "- see ../a, @alice"},
		{arg: "compare/" + paramA, value: "main...next"},
	} {
		_, asParam := action.PrepareCommand(commandOf("p", c.arg), map[string]string{"a": c.value}, nil)
		withVar := commandOf("p", strings.ReplaceAll(c.arg, "Params.a", "Vars.a"))
		_, asVar := action.PrepareCommand(withVar, nil, map[string]string{"a": c.value})
		for _, err := range []error{asParam, asVar} {
			if (c.says != "") != isRefusal(err) || (err != nil && !strings.Contains(err.Error(), c.says)) {
				t.Errorf("%.20q in %q gives %v, want %q", c.value, c.arg, err, c.says)
			}
		}
	}
}

func TestVariablesAreCheckedBeforeAnyCall(t *testing.T) {
	command := commandOf("p", "{{.Vars.pr}}", paramA)
	command.Stdin = "{{.Vars.by}} {{.Vars.pr}}"
	if got := action.VarsOf(command); !slices.Equal(got, []string{"by", "pr"}) {
		t.Errorf("it uses %q", got)
	}
	if err := action.CheckVars(command, map[string]string{"pr": "7", "by": "-me"}); err != nil {
		t.Error(err)
	}
	for _, vars := range []map[string]string{{"pr": "--web", "by": ""}, {"pr": "7"}} {
		if action.CheckVars(command, vars) == nil {
			t.Errorf("%q passed", vars)
		}
	}
}

func TestParametersAreHeldToTheirLimits(t *testing.T) {
	command := policy.CommandAction{Args: []string{"p"}, Params: []policy.Param{
		{Name: "title", MaxLength: 3},
		{Name: "id", MaxLength: 9, Pattern: `(?m)^\d+$|new`, Optional: true},
		{Name: "kind", MaxLength: 9, OneOf: []string{"bug", "idea"}, Optional: true},
	}}
	for _, c := range []struct {
		params map[string]string
		says   string
	}{
		{params: map[string]string{"title": "äöü", "id": "12", "kind": "bug"}},
		{params: map[string]string{"title": "", "id": ""}},
		{params: nil, says: "title is missing"},
		{params: map[string]string{"title": "abcd"}, says: "has 4 characters, and may have at most 3"},
		{params: map[string]string{"title": "a", "Title": "b"}, says: `no parameter "Title"; it takes title, id, kind`},
		{params: map[string]string{"title": "a", "id": "12\nx"}, says: "pattern"},
		{params: map[string]string{"title": "a", "id": "renew"}, says: "pattern"},
		{params: map[string]string{"title": "a", "kind": "Bug"}, says: "one of: bug, idea"},
	} {
		_, err := action.PrepareCommand(command, c.params, nil)
		if (c.says != "") != isRefusal(err) || (err != nil && !strings.Contains(err.Error(), c.says)) {
			t.Errorf("%q gives %v, want %q", c.params, err, c.says)
		}
	}
	if _, err := action.CompilePattern(`a)|(b`); err == nil {
		t.Error("a pattern escaped its anchors")
	}
}
