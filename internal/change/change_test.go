package change_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"fleet/internal/change"
	"fleet/internal/policy"
	"fleet/internal/proptest"
	"fleet/internal/rule"
)

func rules(text string) []rule.Rule {
	var list []rule.Rule
	for r := range strings.SplitSeq(text, ";") {
		if r != "" {
			list = append(list, rule.Parse(r))
		}
	}
	return list
}

func allow(text string) policy.Policy { return policy.Policy{Allow: rules(text)} }
func deny(text string) policy.Policy  { return policy.Policy{Deny: rules(text)} }

func setting(value string, path ...string) policy.Policy {
	return policy.Policy{Settings: []policy.Setting{{Path: path, Value: []byte(value)}}}
}

func handler(event string) policy.Policy {
	return policy.Policy{Handlers: []policy.Handler{{Event: event, Body: []byte(`{"command":"x"}`)}}}
}

func TestWhatWidens(t *testing.T) {
	var none policy.Policy
	for name, c := range map[string]struct {
		from, to policy.Policy
		widens   bool
	}{
		"a new allow":                           {none, allow("Bash(ls *)"), true},
		"an allow made wider":                   {allow("Bash(git log *)"), allow("Bash(git *)"), true},
		"an allow made narrower":                {allow("Bash(git *)"), allow("Bash(git log *)"), false},
		"an allow under a glob that's dead":     {allow("mcp__*"), allow("mcp__db"), true},
		"an exact command under a wildcard":     {allow("Bash(git *)"), allow("Bash(git status)"), false},
		"one that only an exact rule allows":    {allow("Bash(find *)"), allow("Bash(find *);Bash(find . -delete)"), true},
		"a path under a bare allow":             {allow("Edit"), allow("Edit;Edit(/docs/**)"), true},
		"a path deny given up for a bare one":   {deny("Read(./.env)"), deny("Read"), true},
		"an exact deny given up for a wildcard": {deny("Bash(rm -rf /)"), deny("Bash(rm *)"), false},
		"an allow removed":                      {allow("Read"), none, false},
		"a carve-out added to allow":            {allow("Read(/a/**)"), allow("Read(/a/**);Read(!/a/b)"), false},
		"a carve-out removed from allow":        {allow("Read(/a/**);Read(!/a/b)"), allow("Read(/a/**)"), true},
		"a new deny":                            {none, deny("Read"), false},
		"a deny removed":                        {deny("Read"), none, true},
		"a deny made wider":                     {deny("Bash(git push *)"), deny("Bash(git *)"), false},
		"a deny made narrower":                  {deny("Bash(git *)"), deny("Bash(git push *)"), true},
		"a carve-out added to deny":             {deny("Read(/a/**)"), deny("Read(/a/**);Read(!/a/b)"), true},
		"a carve-out removed from deny":         {deny("Read(/a/**);Read(!/a/b)"), deny("Read(/a/**)"), false},
		"a move around a carve-out":             {deny("Read(!/a/b);Read(/a/**)"), deny("Read(/a/**);Read(!/a/b)"), true},
		"a repeat after a carve-out, gone":      {deny("Read(/a/**);Read(!/a/b);Read(/a/**)"), deny("Read(/a/**);Read(!/a/b)"), true},
		"any other reordering":                  {deny("Read;Edit"), deny("Edit;Read"), false},
		"a new directory":                       {none, policy.Policy{Directories: []string{".."}}, true},
		"a directory removed":                   {policy.Policy{Directories: []string{".."}}, none, false},
		"a new hook":                            {none, handler("Stop"), true},
		"a guarding hook removed":               {handler("PreToolUse"), none, true},
		"an observing hook removed":             {handler("Stop"), none, false},
		"the model":                             {setting(`"a"`, "model"), setting(`"b"`, "model"), false},
		"a variable":                            {none, setting(`"x"`, "env", "LD_PRELOAD"), true},
		"a key that fleet does not know":        {setting("true", "sandbox", "enabled"), none, true},
	} {
		for _, last := range []*policy.Policy{nil, &c.from} {
			changes := change.States{OnDisk: c.from, Wanted: c.to, LastWritten: last}.Changes()
			if len(changes) == 0 || change.AnyWidens(changes) != c.widens || change.AnyDrift(changes) {
				t.Errorf("%s: got %+v, want widens = %v and no drift", name, changes, c.widens)
			}
		}
	}
}

func TestARuleAddedByHandDoesNotExcuseANewAllow(t *testing.T) {
	got := change.States{LastWritten: &policy.Policy{}, OnDisk: allow("Bash"), Wanted: allow("Bash(curl *)")}.Changes()
	want := []change.Change{
		{Op: change.Add, Kind: change.Allow, Value: "Bash(curl *)", Effect: change.Widens},
		{Op: change.Remove, Kind: change.Allow, Value: "Bash", Effect: change.Narrows, Drift: true},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestValuesUnderEnvAreNotDescribed(t *testing.T) {
	changes := change.States{OnDisk: setting(`"old-secret"`, "env", "T"), Wanted: setting(`"new-secret"`, "env", "T")}.Changes()
	if len(changes) != 1 || changes[0].Value != "env.T" {
		t.Errorf("got %+v", changes)
	}
}

func TestPuttingBackTheLastSyncNeverWidens(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		last := proptest.Policy(t, "last")
		for _, c := range (change.States{LastWritten: &last, Wanted: last, OnDisk: proptest.Policy(t, "disk")}).Changes() {
			if c.Effect == change.Widens || !c.Drift {
				t.Fatalf("%+v", c)
			}
		}
	})
}

// calls maps each call to the rules of proptest's pool that match it. It is written
// out by hand, so that the property below does not lean on Rule.Covers.
var calls = map[string][]rule.Rule{
	"git log":    rules("Bash;Bash(git *);Bash(git log *);Bash(git log:*);Bash(git log)"),
	"git log -p": rules("Bash;Bash(git *);Bash(git log *);Bash(git log:*)"),
	"git push":   rules("Bash;Bash(git *)"),
	"lsof":       rules("Bash;Bash(ls*)"),
	"rm":         rules("Bash"),
	"/x":         rules("Read"),
	"/a/x":       rules("Read;Read(/a/**)"),
	"/a/b/x":     rules("Read;Read(/a/**);Read(/a/b/**);Read(!/a/b/**)"),
	"/a/b/c":     rules("Read;Read(/a/**);Read(/a/b/**);Read(/a/b/c);Read(!/a/b/**);Read(!/a/b/c)"),
	"db drop":    rules("mcp__db;mcp__db__drop"),
	"db read":    rules("mcp__db"),
}

func matched(list []rule.Rule, call string) (hit bool) {
	for _, r := range list {
		if slices.Contains(calls[call], r) {
			hit = !r.CarvesOut()
		}
	}
	return hit
}

func gain(from, to policy.Policy) string {
	for call := range calls {
		if matched(to.Allow, call) && !matched(from.Allow, call) || matched(from.Deny, call) && !matched(to.Deny, call) {
			return call
		}
	}
	return ""
}

func TestEveryGainIsMarkedAndHeldBack(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		for range 20 {
			last, wanted := proptest.Policy(t, "last"), proptest.Policy(t, "wanted")
			disk := rapid.SampledFrom([]policy.Policy{last, {Deny: rules("ByHand"), Allow: rules("ByHand")}}).Draw(t, "disk")
			s := change.States{LastWritten: &last, OnDisk: disk, Wanted: wanted}
			if call := gain(last, wanted); call != "" && !change.AnyWidens(s.Changes()) {
				t.Fatalf("%s is gained, and nothing widens: %+v", call, s.Changes())
			}
			s.Wanted = s.WithoutGains()
			if call := gain(last, s.Wanted); call != "" {
				t.Fatalf("%s is gained by the held policy %v", call, s.Wanted)
			}
			for call := range calls {
				if rule.Covered(wanted.Deny, calls[call][0]) && !matched(s.Wanted.Deny, call) {
					t.Fatalf("the deny of %s was held back: %v", call, s.Wanted.Deny)
				}
			}
		}
	})
}

func TestHoldingBackKeepsAnOldAllowThatTheNewOneCovers(t *testing.T) {
	old := allow("Bash(git log *);Bash(ls *)")
	held := change.States{LastWritten: &old, OnDisk: old, Wanted: policy.Policy{Allow: rules("Bash(git *)"), Deny: rules("Edit")}}.WithoutGains()
	if got := fmt.Sprint(held.Allow, held.Deny); got != "[Bash(git log *)] [Edit]" {
		t.Errorf("got %s", got)
	}
}
