package change_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"fleet/internal/claude"
	"fleet/internal/policy"
	"fleet/internal/policy/change"
	"fleet/internal/rule"
	"fleet/internal/system/realpath"
	"fleet/internal/test/proptest"
)

func rules(texts ...string) []rule.Rule {
	var list []rule.Rule
	for _, text := range texts {
		list = append(list, rule.Parse(text))
	}
	return list
}

func allow(texts ...string) policy.Policy { return policy.Policy{Allow: rules(texts...)} }
func deny(texts ...string) policy.Policy  { return policy.Policy{Deny: rules(texts...)} }

func both(allowed, denied string) policy.Policy {
	return policy.Policy{Allow: rules(allowed), Deny: rules(denied)}
}

func directories(dirs ...string) policy.Policy { return policy.Policy{Directories: dirs} }

func confined(p policy.Policy) policy.Policy {
	p.Confine = &policy.Confinement{}
	return p
}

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
		"a new allow": {
			from:   none,
			to:     allow("Bash(ls *)"),
			widens: true,
		},
		"an allow made wider": {
			from:   allow("Bash(git log *)"),
			to:     allow("Bash(git *)"),
			widens: true,
		},
		"an allow made narrower": {
			from:   allow("Bash(git *)"),
			to:     allow("Bash(git log *)"),
			widens: false,
		},
		"an allow under a glob that's dead": {
			from:   allow("mcp__*"),
			to:     allow("mcp__db"),
			widens: true,
		},
		"an exact command under a wildcard": {
			from:   allow("Bash(git *)"),
			to:     allow("Bash(git status)"),
			widens: false,
		},
		"one that only an exact rule allows": {
			from:   allow("Bash(find *)"),
			to:     allow("Bash(find *)", "Bash(find . -delete)"),
			widens: true,
		},
		"a path under a bare allow": {
			from:   allow("Edit"),
			to:     allow("Edit", "Edit(/docs/**)"),
			widens: true,
		},
		"a path deny given up for a bare one": {
			from:   deny("Read(./.env)"),
			to:     deny("Read"),
			widens: true,
		},
		"an exact deny given up for a wildcard": {
			from:   deny("Bash(rm -rf /)"),
			to:     deny("Bash(rm *)"),
			widens: false,
		},
		"an allow removed": {
			from:   allow("Read"),
			to:     none,
			widens: false,
		},
		"a carve-out added to allow": {
			from:   allow("Read(/a/**)"),
			to:     allow("Read(/a/**)", "Read(!/a/b)"),
			widens: false,
		},
		"a carve-out removed from allow": {
			from:   allow("Read(/a/**)", "Read(!/a/b)"),
			to:     allow("Read(/a/**)"),
			widens: true,
		},
		"a new deny": {
			from:   none,
			to:     deny("Read"),
			widens: false,
		},
		"a deny removed": {
			from:   deny("Read"),
			to:     none,
			widens: true,
		},
		"a deny made wider": {
			from:   deny("Bash(git push *)"),
			to:     deny("Bash(git *)"),
			widens: false,
		},
		"a deny made narrower": {
			from:   deny("Bash(git *)"),
			to:     deny("Bash(git push *)"),
			widens: true,
		},
		"a carve-out added to deny": {
			from:   deny("Read(/a/**)"),
			to:     deny("Read(/a/**)", "Read(!/a/b)"),
			widens: true,
		},
		"a carve-out removed from deny": {
			from:   deny("Read(/a/**)", "Read(!/a/b)"),
			to:     deny("Read(/a/**)"),
			widens: false,
		},
		"a move around a carve-out": {
			from:   deny("Read(!/a/b)", "Read(/a/**)"),
			to:     deny("Read(/a/**)", "Read(!/a/b)"),
			widens: true,
		},
		"a repeat after a carve-out, gone": {
			from:   deny("Read(/a/**)", "Read(!/a/b)", "Read(/a/**)"),
			to:     deny("Read(/a/**)", "Read(!/a/b)"),
			widens: true,
		},
		"any other reordering": {
			from:   deny("Read", "Edit"),
			to:     deny("Edit", "Read"),
			widens: false,
		},
		"a new directory": {
			from:   none,
			to:     policy.Policy{Directories: []string{".."}},
			widens: true,
		},
		"a directory removed": {
			from:   policy.Policy{Directories: []string{".."}},
			to:     none,
			widens: false,
		},
		"a new hook": {
			from:   none,
			to:     handler("Stop"),
			widens: true,
		},
		"a guarding hook removed": {
			from:   handler("PreToolUse"),
			to:     none,
			widens: true,
		},
		"an observing hook removed": {
			from:   handler("Stop"),
			to:     none,
			widens: false,
		},
		"the model": {
			from:   setting(`"a"`, "model"),
			to:     setting(`"b"`, "model"),
			widens: false,
		},
		"a variable": {
			from:   none,
			to:     setting(`"x"`, "env", "LD_PRELOAD"),
			widens: true,
		},
		"a key that fleet does not know": {
			from:   setting("true", "someNewKey"),
			to:     none,
			widens: true,
		},
		"a carve-out behind ./": {
			from:   deny("Read(./.env)"),
			to:     deny("Read(./.env)", "Read(./!.env)"),
			widens: true,
		},
		"a command with braces": {
			from:   allow("Bash(git *)"),
			to:     allow("Bash(git *)", "Bash(git add {a,b}.txt)"),
			widens: true,
		},
		"any host to one": {
			from:   allow("WebFetch"),
			to:     allow("WebFetch(domain:a.test)"),
			widens: false,
		},
		"any host to one, which commands gain": {
			from:   confined(allow("WebFetch")),
			to:     confined(allow("WebFetch(domain:a.test)")),
			widens: true,
		},
		"a glob to one file": {
			from:   allow("Edit(/src/*.go)"),
			to:     allow("Edit(/src/a.go)"),
			widens: false,
		},
		"a directory to one in it": {
			from:   directories("/srv/data"),
			to:     directories("/srv/data/pub"),
			widens: false,
		},
		"a directory to its neighbour": {
			from:   directories("/srv/data"),
			to:     directories("/srv/database"),
			widens: true,
		},
		"a denied file to a glob": {
			from:   deny("Read(./.env)"),
			to:     deny("Read(./.env*)"),
			widens: false,
		},
		"a glob, which a sandbox leaves out": {
			from:   confined(deny("Edit(/gen/**)")),
			to:     confined(deny("Edit(/g*/**)")),
			widens: true,
		},
		"a denied folder to its parent, confined": {
			from:   confined(deny("Edit(/gen/a/**)")),
			to:     confined(deny("Edit(/gen/**)")),
			widens: false,
		},
		"a tool's old name to its new": {
			from:   deny("Task"),
			to:     deny("Agent"),
			widens: false,
		},
		"a server to one of its tools": {
			from:   allow("mcp__db"),
			to:     allow("mcp__db__read"),
			widens: false,
		},
		"a deny that never matched": {
			from:   deny("Write(/a)"),
			to:     none,
			widens: false,
		},
		"the effort": {
			from:   none,
			to:     setting(`"low"`, "effortLevel"),
			widens: false,
		},
		"a switch made strict": {
			from:   none,
			to:     setting("false", "enableAllProjectMcpServers"),
			widens: false,
		},
		"a loose switch removed": {
			from:   setting("true", "enableAllProjectMcpServers"),
			to:     none,
			widens: false,
		},
		"a strict switch removed": {
			from:   setting("false", "enableAllProjectMcpServers"),
			to:     none,
			widens: true,
		},
		"a server no longer enabled": {
			from:   setting(`["a","b"]`, "enabledMcpjsonServers"),
			to:     setting(`["a"]`, "enabledMcpjsonServers"),
			widens: false,
		},
		"a server no longer disabled": {
			from:   setting(`["a","b"]`, "disabledMcpjsonServers"),
			to:     setting(`["a"]`, "disabledMcpjsonServers"),
			widens: true,
		},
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
	states := change.States{LastWritten: &policy.Policy{}, OnDisk: allow("Bash"), Wanted: allow("Bash(curl *)")}
	got := states.Changes()
	want := []change.Change{
		{Op: change.Add, Kind: change.Allow, Value: "Bash(curl *)", Effect: change.Widens},
		{Op: change.Remove, Kind: change.Allow, Value: "Bash", Effect: change.Narrows, Drift: true},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestValuesUnderEnvAreNotDescribed(t *testing.T) {
	states := change.States{OnDisk: setting(`"old-secret"`, "env", "T"), Wanted: setting(`"new-secret"`, "env", "T")}
	changes := states.Changes()
	if len(changes) != 1 || changes[0].Value != "env.T" {
		t.Errorf("got %+v", changes)
	}
}

func TestPuttingBackTheLastSyncNeverWidens(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		last := proptest.Policy(t, "last")
		states := change.States{LastWritten: &last, Wanted: last, OnDisk: proptest.Policy(t, "disk")}
		for _, c := range states.Changes() {
			if c.Effect == change.Widens || !c.Drift {
				t.Fatalf("%+v", c)
			}
		}
	})
}

// pool holds rules that cover, overlap and carve each other, and calls holds a call for
// each way in which they do.
var (
	pool = rules(
		"Bash", "Bash(npm *)", "Bash(npm run *)", "Bash(npm run:*)",
		"Bash(npm run)", "Bash(np*)", "mcp__db", "mcp__db__drop",
		"Edit", "Edit(./*.env)", "Edit(./x.env)", "Edit(!x.env)",
		"Edit(./a/*)", "Edit(!a/b)", "Edit(./a/b/c)", "Edit(/a/**)",
	)
	calls = rules(
		"Bash(npm run)", "Bash(npm run x)", "Bash(npm ci)", "Bash(npx x)",
		"Bash(make)", "mcp__db__drop", "mcp__db__read", "Edit(x)",
		"Edit(x.env)", "Edit(y.env)", "Edit(a/x)", "Edit(a/x.env)",
		"Edit(a/b/c)", "Edit(a/b/d)",
	)
)

func drawPolicy(t *rapid.T, label string) policy.Policy {
	list := rapid.SliceOfN(rapid.SampledFrom(pool), 0, 5)
	return policy.Policy{Allow: list.Draw(t, label+" allow"), Deny: list.Draw(t, label+" deny")}
}

// verdicts asks about each call alone, so it does not lean on the comparison of rules.
func verdicts(p policy.Policy) (allowed, denied []string) {
	set := rule.NewSet(p.Allow, p.Deny, nil, rule.Place{})
	for _, written := range calls {
		call, _ := rule.ParseCall(written.String())
		if v := set.Judge(call); v.Allowed == rule.Yes {
			allowed = append(allowed, call.String())
		} else if v.Reason == rule.ByDeny {
			denied = append(denied, call.String())
		}
	}
	return allowed, denied
}

func missing(from, list []string) []string {
	return slices.DeleteFunc(slices.Clone(list), func(call string) bool { return slices.Contains(from, call) })
}

func TestEveryGainIsMarkedAndHeldBack(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		for range 5 {
			last := drawPolicy(t, "last")
			wanted := drawPolicy(t, "wanted")
			disk := rapid.SampledFrom([]policy.Policy{last, both("ByHand", "ByHand")}).Draw(t, "disk")
			s := change.States{LastWritten: &last, OnDisk: disk, Wanted: wanted}
			allowedBefore, _ := verdicts(last)
			allowedAfter, deniedAfter := verdicts(wanted)
			if gained := missing(allowedBefore, allowedAfter); len(gained) > 0 && !change.AnyWidens(s.Changes()) {
				t.Fatalf("%v is gained, and nothing widens: %+v", gained, s.Changes())
			}
			held := s.WithoutGains()
			allowed, denied := verdicts(held)
			if gained := missing(allowedBefore, allowed); len(gained) > 0 {
				t.Fatalf("%v is gained by the held policy %v", gained, held)
			}
			carved := slices.ContainsFunc(slices.Concat(last.Deny, wanted.Deny), rule.Rule.CarvesOut)
			if late := missing(denied, deniedAfter); len(late) > 0 && !carved {
				t.Fatalf("the deny of %v was held back: %v", late, held.Deny)
			}
		}
	})
}

func TestAChangeThatWidensShowsACall(t *testing.T) {
	for name, c := range map[string]struct {
		from, to policy.Policy
		want     string
	}{
		"a new allow": {
			from: policy.Policy{},
			to:   allow("Bash(make *)"),
			want: "Bash(make x)",
		},
		"an allow made wider": {
			from: allow("Bash(npm run *)"),
			to:   allow("Bash(npm *)"),
			want: "Bash(npm x)",
		},
		"a deny removed": {
			from: both("Bash(npm publish --tag *)", "Bash(npm *)"),
			to:   allow("Bash(npm publish --tag *)"),
			want: "Bash(npm publish --tag x)",
		},
		"a carve-out": {
			from: deny("Read(./.env)"),
			to:   deny("Read(./.env)", "Read(./!.env)"),
			want: "Read(.env)",
		},
		"a move of a carve-out": {
			from: deny("Read(!a.key)", "Read(*.key)"),
			to:   deny("Read(*.key)", "Read(!a.key)"),
			want: "Read(a.key)",
		},
		"a directory": {
			from: policy.Policy{},
			to:   directories("/srv/data"),
			want: "Read(/srv/data/x)",
		},
		"an exact command": {
			from: allow("Bash(git *)"),
			to:   allow("Bash(git *)", "Bash(git add {a,b}.txt)"),
			want: "Bash(git add {a,b}.txt)",
		},
		"a deny with no allow": {
			from: deny("Bash(make *)"),
			to:   policy.Policy{},
			want: "",
		},
		"an allow that's denied": {
			from: deny("Bash(make *)"),
			to:   both("Bash(make all)", "Bash(make *)"),
			want: "",
		},
	} {
		s := change.States{OnDisk: c.from, Wanted: c.to}
		changes := s.Changes()
		s.AddExamples(changes, len(changes))
		i := slices.IndexFunc(changes, func(c change.Change) bool { return c.Effect == change.Widens })
		if i < 0 || changes[i].Example.String() != c.want {
			t.Errorf("%s: got %+v, want the example %q", name, changes, c.want)
		}
	}
}

func TestADenyThatLosesASymlinksTargetWidens(t *testing.T) {
	dir := realpath.Of(t.TempDir())
	vault := realpath.Of(t.TempDir())
	if err := os.Mkdir(dir+"/secrets", 0o700); err != nil {
		t.Fatal(err)
	}
	s := change.States{
		OnDisk: both("Read", "Read(/secrets/prod/**)"), Wanted: both("Read", "Read(/secrets/**)"),
		Place: func() rule.Place { return claude.PlaceAt(dir, "") },
	}
	if changes := s.Changes(); change.AnyWidens(changes) {
		t.Errorf("with no symlink: %+v", changes)
	}
	if err := os.Symlink(vault, dir+"/secrets/prod"); err != nil {
		t.Fatal(err)
	}
	changes := s.Changes()
	s.AddExamples(changes, len(changes))
	if removal := changes[1]; removal.Effect != change.Widens || !strings.HasPrefix(removal.Example.Input, vault) {
		t.Errorf("with a symlink: %+v", changes)
	}
}

func TestHoldingBackKeepsWhatBothPoliciesAllow(t *testing.T) {
	for _, c := range []struct{ from, to, want policy.Policy }{
		{
			from: allow("Bash(pytest *)"),
			to:   allow("Bash(pytest tests/unit)", "Bash(make *)"),
			want: allow("Bash(pytest tests/unit)"),
		},
		{
			from: directories("/srv/data/pub"),
			to:   directories("/srv/data"),
			want: directories("/srv/data/pub"),
		},
	} {
		states := change.States{LastWritten: &c.from, OnDisk: c.from, Wanted: c.to}
		if held := states.WithoutGains(); !held.Equal(c.want) {
			t.Errorf("from %v to %v: got %v", c.from, c.to, held)
		}
	}
}

func TestHoldingBackKeepsAnOldAllowThatTheNewOneCovers(t *testing.T) {
	old := allow("Bash(git log *)", "Bash(ls *)")
	held := change.States{LastWritten: &old, OnDisk: old, Wanted: both("Bash(git *)", "Edit")}.WithoutGains()
	if got := fmt.Sprint(held.Allow, held.Deny); got != "[Bash(git log *)] [Edit]" {
		t.Errorf("got %s", got)
	}
}
