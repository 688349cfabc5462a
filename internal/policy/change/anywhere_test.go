package change_test

import (
	"testing"

	"fleet/internal/policy"
	"fleet/internal/policy/change"
	"fleet/internal/rule"
)

func TestAChangeWidensIfItDoesSoForSomeHomeOrFolder(t *testing.T) {
	one := func(text string) []rule.Rule { return []rule.Rule{rule.Parse(text)} }
	for _, c := range []struct{ before, after policy.Policy }{
		{before: policy.Policy{Allow: one("Read(~/**)")}, after: policy.Policy{Allow: one("Read(//home/alice/**)")}},
		{before: policy.Policy{Allow: one("Edit(/**)")}, after: policy.Policy{Allow: one("Edit(//project/src/**)")}},
		{before: policy.Policy{Deny: one("Read(~/.ssh/**)")}, after: policy.Policy{Deny: one("Read(//*/.ssh/**)")}},
		{before: policy.Policy{Deny: one("Read(//home/a)")}, after: policy.Policy{Deny: one("Read(~/**)")}},
		{before: policy.Policy{Directories: []string{".."}}, after: policy.Policy{Directories: []string{"/etc"}}},
		{before: policy.Policy{Directories: []string{"~"}}, after: policy.Policy{Directories: []string{"/HOME/a"}}},
	} {
		if changes := (change.States{OnDisk: c.before, Wanted: c.after}).Changes(); !change.AnyWidens(changes) {
			t.Errorf("from %v to %v: got %v", c.before, c.after, changes)
		}
	}
}
