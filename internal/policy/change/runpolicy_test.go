package change_test

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"fleet/internal/jsonedit"
	"fleet/internal/policy"
	"fleet/internal/policy/change"
)

func runWithActions() policy.RunPolicy {
	command := &policy.CommandAction{
		Args:    []string{"gh", "{{.Vars.pr}}"},
		Stdin:   "{{.Params.body}}",
		Params:  []policy.Param{{Name: "body", MaxLength: 100}},
		Vars:    []string{"pr"},
		Secrets: map[string]string{"GH_TOKEN": "github"},
	}
	push := &policy.PushAction{URL: "/r", Base: "main", Branches: []string{"a/*", "b/*"}, Protect: []string{"ci"}}
	return policy.RunPolicy{
		Actions: []policy.Action{
			{Name: "comment", MaxCalls: 2, Timeout: time.Minute, Command: command},
			{Name: "push", Timeout: time.Minute, Push: push},
		},
		Vars: map[string]string{"pr": "1"},
		Secrets: []policy.Secret{
			{Name: "github", Command: []string{"pass"}},
			{Name: "other", Env: "OTHER"},
			{Name: "tracker", File: "/tracker"},
		},
		ServerSecrets: map[string]map[string]string{"tracker": {"KEY": "tracker"}},
	}
}

// runParts gives an edit the parts of [runWithActions].
type runParts struct {
	*policy.RunPolicy
	comment *policy.Action
	command *policy.CommandAction
	body    *policy.Param
	push    *policy.PushAction
	secrets []policy.Secret
}

type runEdit struct {
	name   string
	widens bool
	apply  func(p runParts)
}

var runEdits = []runEdit{
	{name: "description", widens: true, apply: func(p runParts) { p.comment.Description = "Call it." }},
	{name: "more calls", widens: true, apply: func(p runParts) { p.comment.MaxCalls = 3 }},
	{name: "any number of calls", widens: true, apply: func(p runParts) { p.comment.MaxCalls = 0 }},
	{name: "fewer calls", apply: func(p runParts) { p.comment.MaxCalls = 1 }},
	{name: "more time", widens: true, apply: func(p runParts) { p.comment.Timeout = time.Hour }},
	{name: "less time", apply: func(p runParts) { p.comment.Timeout = time.Second }},
	{name: "joined arguments", widens: true, apply: func(p runParts) { p.command.Args = []string{"gh {{.Vars.pr}}"} }},
	{name: "stdin", widens: true, apply: func(p runParts) { p.command.Stdin += "x" }},
	{name: "env", widens: true, apply: func(p runParts) { p.command.Env = map[string]string{"GH_HOST": "x"} }},
	{name: "another secret", widens: true, apply: func(p runParts) { p.command.Secrets["GH_TOKEN"] = "tracker" }},
	{name: "var", widens: true, apply: func(p runParts) { p.Vars["pr"] = "2" }},
	{name: "longer", widens: true, apply: func(p runParts) { p.body.MaxLength = 101 }},
	{name: "shorter", apply: func(p runParts) { p.body.MaxLength = 99 }},
	{name: "optional", widens: true, apply: func(p runParts) { p.body.Optional = true }},
	{name: "a first pattern", apply: func(p runParts) { p.body.Pattern = "a+" }},
	{name: "first choices", apply: func(p runParts) { p.body.OneOf = []string{"a"} }},
	{name: "url", widens: true, apply: func(p runParts) { p.push.URL = "/other" }},
	{name: "base", widens: true, apply: func(p runParts) { p.push.Base = "dev" }},
	{name: "token", widens: true, apply: func(p runParts) { p.push.Token = "github" }},
	{name: "other branches", widens: true, apply: func(p runParts) { p.push.Branches = []string{"*"} }},
	{name: "fewer branches", apply: func(p runParts) { p.push.Branches = []string{"a/*"} }},
	{name: "nothing protected", widens: true, apply: func(p runParts) { p.push.Protect = nil }},
	{name: "more protected", apply: func(p runParts) { p.push.Protect = []string{"ci", "go.mod"} }},
	{name: "fewer actions", apply: func(p runParts) { p.Actions = p.Actions[:1] }},
	{name: "an action's source", widens: true, apply: func(p runParts) { p.secrets[0].Command = []string{"op"} }},
	{name: "an unused source", widens: true, apply: func(p runParts) { p.secrets[1].Env = "MOVED" }},
	{name: "a server's source", widens: true, apply: func(p runParts) { p.secrets[2].File = "/moved" }},
	{name: "a renamed secret", apply: func(p runParts) { p.secrets[1].Name = "renamed" }},
	{name: "a removed secret", widens: true, apply: func(p runParts) {
		p.Secrets = []policy.Secret{p.secrets[0], p.secrets[2]}
	}},
	{name: "a server's secret", widens: true, apply: func(p runParts) {
		p.ServerSecrets = map[string]map[string]string{"tracker": {"KEY": "github"}}
	}},
	{name: "no server's secret", apply: func(p runParts) { p.ServerSecrets = nil }},
}

func editedRun(edits ...runEdit) policy.RunPolicy {
	run := runWithActions()
	parts := runParts{
		RunPolicy: &run,
		comment:   &run.Actions[0],
		command:   run.Actions[0].Command,
		body:      &run.Actions[0].Command.Params[0],
		push:      run.Actions[1].Push,
		secrets:   run.Secrets,
	}
	for _, edit := range edits {
		edit.apply(parts)
	}
	return run
}

func TestAChangeToAnActionOrASecretWidensUnlessItProvablyNarrows(t *testing.T) {
	for _, edit := range runEdits {
		changes := change.RunChanges(runWithActions(), editedRun(edit))
		if len(changes) == 0 || change.AnyWidens(changes) != edit.widens {
			t.Errorf("%s gives %+v", edit.name, changes)
		}
		held := change.RunWithoutGains(runWithActions(), editedRun(edit))
		want := editedRun(edit)
		if edit.widens {
			want = runWithActions()
		}
		if left := change.RunChanges(want, held); len(left) > 0 {
			t.Errorf("%s without its gains is off by %+v", edit.name, left)
		}
	}
}

func TestARunPolicyWithoutGainsNeverWidensAndHasEverySecret(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		edits := rapid.SliceOfN(rapid.SampledFrom(runEdits), 0, 6)
		approved := editedRun(edits.Draw(t, "approved")...)
		wanted := editedRun(edits.Draw(t, "wanted")...)
		before := jsonedit.Encode([]policy.RunPolicy{approved, wanted})
		held := change.RunWithoutGains(approved, wanted)
		if changes := change.RunChanges(approved, held); change.AnyWidens(changes) {
			t.Fatalf("it widens by %+v", changes)
		}
		if changes := change.RunChanges(held, change.RunWithoutGains(held, wanted)); len(changes) > 0 {
			t.Fatalf("a second sync changes %+v", changes)
		}
		for _, name := range held.UsedSecrets() {
			if policy.FindSecret(held.Secrets, name) == nil {
				t.Fatalf("the secret %s is gone", name)
			}
		}
		for _, secret := range wanted.Secrets {
			if !slices.ContainsFunc(held.Secrets, secret.SameSource) {
				t.Fatalf("%s is not hidden", secret.Source())
			}
		}
		if after := jsonedit.Encode([]policy.RunPolicy{approved, wanted}); !bytes.Equal(before, after) {
			t.Fatal("what roles share was changed")
		}
	})
}
