package state_test

import (
	"slices"
	"testing"

	"fleet/internal/policy"
	"fleet/internal/state"
)

func TestARunLosesAGrantWhenAVarOrAServersSecretChanges(t *testing.T) {
	synced := func() policy.RunPolicy {
		return policy.RunPolicy{
			Actions:       []policy.Action{{Name: "post", Command: &policy.CommandAction{Vars: []string{"repo"}}}},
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
