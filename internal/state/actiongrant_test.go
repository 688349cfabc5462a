package state_test

import (
	"slices"
	"testing"

	"fleet/internal/policy"
	"fleet/internal/state"
)

func TestARunLosesAGrantOnlyWhenWhatItDoesOrItsSecretChanges(t *testing.T) {
	synced := func() policy.RunPolicy {
		post := &policy.CommandAction{Vars: []string{"repo"}, Params: []policy.Param{{Name: "a"}}}
		return policy.RunPolicy{
			Actions: []policy.Action{
				{Name: "post", Command: post},
				{Name: "push", Push: &policy.PushAction{URL: "/shop.git", Base: "main"}},
			},
			Vars:          map[string]string{"repo": "shop"},
			Secrets:       []policy.Secret{{Name: "tracker", Env: "KEY"}, {Name: "unused", Env: "OTHER"}},
			ServerSecrets: map[string]map[string]string{"tracker": {"KEY": "tracker"}},
		}
	}
	for _, test := range []struct {
		name  string
		edit  func(*policy.RunPolicy)
		loses bool
	}{
		{name: "max_calls", edit: func(p *policy.RunPolicy) { p.Actions[0].MaxCalls = 1 }},
		{name: "the timeout", edit: func(p *policy.RunPolicy) { p.Actions[0].Timeout = 1 }},
		{name: "a pattern", edit: func(p *policy.RunPolicy) { p.Actions[0].Command.Params[0].Pattern = "a" }},
		{name: "branches", edit: func(p *policy.RunPolicy) { p.Actions[1].Push.Branches = []string{"a"} }},
		{name: "protect", edit: func(p *policy.RunPolicy) { p.Actions[1].Push.Protect = []string{"a"} }},
		{name: "the url", edit: func(p *policy.RunPolicy) { p.Actions[1].Push.URL = "/other.git" }, loses: true},
		{name: "stdin", edit: func(p *policy.RunPolicy) { p.Actions[0].Command.Stdin = "a" }, loses: true},
		{name: "the list", edit: func(p *policy.RunPolicy) { p.Actions = p.Actions[:1] }, loses: true},
		{name: "a var", edit: func(p *policy.RunPolicy) { p.Vars["repo"] = "other" }, loses: true},
		{name: "a server's secret", edit: func(p *policy.RunPolicy) { p.ServerSecrets = nil }, loses: true},
		{name: "its source", edit: func(p *policy.RunPolicy) { p.Secrets[0].Env = "MOVED" }, loses: true},
		{name: "an unused source", edit: func(p *policy.RunPolicy) { p.Secrets[1].Env = "MOVED" }},
		{name: "one more secret", edit: func(p *policy.RunPolicy) { p.ServerSecrets["tracker"]["MORE"] = "unused" }},
	} {
		now := state.Extras{Run: synced()}
		test.edit(&now.Run)
		isLost := func(grant string) bool { return !slices.Contains(now.Grants(), grant) }
		if lost := slices.ContainsFunc(state.Extras{Run: synced()}.Grants(), isLost); lost != test.loses {
			t.Errorf("after a change to %s, the run has lost a grant: %t", test.name, lost)
		}
	}
}
