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

func both(allows, denies string) policy.Policy {
	return policy.Policy{Allow: rules(allows), Deny: rules(denies)}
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
		"a new allow":                             {none, allow("Bash(ls *)"), true},
		"an allow made wider":                     {allow("Bash(git log *)"), allow("Bash(git *)"), true},
		"an allow made narrower":                  {allow("Bash(git *)"), allow("Bash(git log *)"), false},
		"an allow under a glob that's dead":       {allow("mcp__*"), allow("mcp__db"), true},
		"an exact command under a wildcard":       {allow("Bash(git *)"), allow("Bash(git status)"), false},
		"one that only an exact rule allows":      {allow("Bash(find *)"), allow("Bash(find *);Bash(find . -delete)"), true},
		"a path under a bare allow":               {allow("Edit"), allow("Edit;Edit(/docs/**)"), true},
		"a path deny given up for a bare one":     {deny("Read(./.env)"), deny("Read"), true},
		"an exact deny given up for a wildcard":   {deny("Bash(rm -rf /)"), deny("Bash(rm *)"), false},
		"an allow removed":                        {allow("Read"), none, false},
		"a carve-out added to allow":              {allow("Read(/a/**)"), allow("Read(/a/**);Read(!/a/b)"), false},
		"a carve-out removed from allow":          {allow("Read(/a/**);Read(!/a/b)"), allow("Read(/a/**)"), true},
		"a new deny":                              {none, deny("Read"), false},
		"a deny removed":                          {deny("Read"), none, true},
		"a deny made wider":                       {deny("Bash(git push *)"), deny("Bash(git *)"), false},
		"a deny made narrower":                    {deny("Bash(git *)"), deny("Bash(git push *)"), true},
		"a carve-out added to deny":               {deny("Read(/a/**)"), deny("Read(/a/**);Read(!/a/b)"), true},
		"a carve-out removed from deny":           {deny("Read(/a/**);Read(!/a/b)"), deny("Read(/a/**)"), false},
		"a move around a carve-out":               {deny("Read(!/a/b);Read(/a/**)"), deny("Read(/a/**);Read(!/a/b)"), true},
		"a repeat after a carve-out, gone":        {deny("Read(/a/**);Read(!/a/b);Read(/a/**)"), deny("Read(/a/**);Read(!/a/b)"), true},
		"any other reordering":                    {deny("Read;Edit"), deny("Edit;Read"), false},
		"a new directory":                         {none, policy.Policy{Directories: []string{".."}}, true},
		"a directory removed":                     {policy.Policy{Directories: []string{".."}}, none, false},
		"a new hook":                              {none, handler("Stop"), true},
		"a guarding hook removed":                 {handler("PreToolUse"), none, true},
		"an observing hook removed":               {handler("Stop"), none, false},
		"the model":                               {setting(`"a"`, "model"), setting(`"b"`, "model"), false},
		"a variable":                              {none, setting(`"x"`, "env", "LD_PRELOAD"), true},
		"a key that fleet does not know":          {setting("true", "someNewKey"), none, true},
		"a carve-out behind ./":                   {deny("Read(./.env)"), deny("Read(./.env);Read(./!.env)"), true},
		"a command with braces":                   {allow("Bash(git *)"), allow("Bash(git *);Bash(git add {a,b}.txt)"), true},
		"any host to one":                         {allow("WebFetch"), allow("WebFetch(domain:a.test)"), false},
		"any host to one, which commands gain":    {confined(allow("WebFetch")), confined(allow("WebFetch(domain:a.test)")), true},
		"a glob to one file":                      {allow("Edit(/src/*.go)"), allow("Edit(/src/a.go)"), false},
		"a directory to one in it":                {directories("/srv/data"), directories("/srv/data/pub"), false},
		"a directory to its neighbour":            {directories("/srv/data"), directories("/srv/database"), true},
		"a denied file to a glob":                 {deny("Read(./.env)"), deny("Read(./.env*)"), false},
		"a glob, which a sandbox leaves out":      {confined(deny("Edit(/gen/**)")), confined(deny("Edit(/g*/**)")), true},
		"a denied folder to its parent, confined": {confined(deny("Edit(/gen/a/**)")), confined(deny("Edit(/gen/**)")), false},
		"a tool's old name to its new":            {deny("Task"), deny("Agent"), false},
		"a server to one of its tools":            {allow("mcp__db"), allow("mcp__db__read"), false},
		"a deny that never matched":               {deny("Write(/a)"), none, false},
		"the effort":                              {none, setting(`"low"`, "effortLevel"), false},
		"a switch made strict":                    {none, setting("false", "enableAllProjectMcpServers"), false},
		"a loose switch removed":                  {setting("true", "enableAllProjectMcpServers"), none, false},
		"a strict switch removed":                 {setting("false", "enableAllProjectMcpServers"), none, true},
		"a server no longer enabled":              {setting(`["a","b"]`, "enabledMcpjsonServers"), setting(`["a"]`, "enabledMcpjsonServers"), false},
		"a server no longer disabled":             {setting(`["a","b"]`, "disabledMcpjsonServers"), setting(`["a"]`, "disabledMcpjsonServers"), true},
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

// pool holds rules that cover, overlap and carve each other, and calls holds a call for
// each way in which they do.
var (
	pool = rules("Bash;Bash(npm *);Bash(npm run *);Bash(npm run:*);Bash(npm run);Bash(np*);mcp__db;mcp__db__drop;Edit;" +
		"Edit(./*.env);Edit(./x.env);Edit(!x.env);Edit(./a/*);Edit(!a/b);Edit(./a/b/c);Edit(/a/**)")
	calls = rules("Bash(npm run);Bash(npm run x);Bash(npm ci);Bash(npx x);Bash(make);mcp__db__drop;mcp__db__read;" +
		"Edit(x);Edit(x.env);Edit(y.env);Edit(a/x);Edit(a/x.env);Edit(a/b/c);Edit(a/b/d)")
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
			last, wanted := drawPolicy(t, "last"), drawPolicy(t, "wanted")
			disk := rapid.SampledFrom([]policy.Policy{last, {Deny: rules("ByHand"), Allow: rules("ByHand")}}).Draw(t, "disk")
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
			if late := missing(denied, deniedAfter); len(late) > 0 && !slices.ContainsFunc(slices.Concat(last.Deny, wanted.Deny), rule.Rule.CarvesOut) {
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
		"a new allow":            {policy.Policy{}, allow("Bash(make *)"), "Bash(make x)"},
		"an allow made wider":    {allow("Bash(npm run *)"), allow("Bash(npm *)"), "Bash(npm x)"},
		"a deny removed":         {both("Bash(npm publish --tag *)", "Bash(npm *)"), allow("Bash(npm publish --tag *)"), "Bash(npm publish --tag x)"},
		"a carve-out":            {deny("Read(./.env)"), deny("Read(./.env);Read(./!.env)"), "Read(.env)"},
		"a move of a carve-out":  {deny("Read(!a.key);Read(*.key)"), deny("Read(*.key);Read(!a.key)"), "Read(a.key)"},
		"a directory":            {policy.Policy{}, directories("/srv/data"), "Read(/srv/data/x)"},
		"an exact command":       {allow("Bash(git *)"), allow("Bash(git *);Bash(git add {a,b}.txt)"), "Bash(git add {a,b}.txt)"},
		"a deny with no allow":   {deny("Bash(make *)"), policy.Policy{}, ""},
		"an allow that's denied": {deny("Bash(make *)"), both("Bash(make all)", "Bash(make *)"), ""},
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
	dir, vault := realpath.Of(t.TempDir()), realpath.Of(t.TempDir())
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
		{allow("Bash(pytest *)"), allow("Bash(pytest tests/unit);Bash(make *)"), allow("Bash(pytest tests/unit)")},
		{directories("/srv/data/pub"), directories("/srv/data"), directories("/srv/data/pub")},
	} {
		if held := (change.States{LastWritten: &c.from, OnDisk: c.from, Wanted: c.to}).WithoutGains(); !held.Equal(c.want) {
			t.Errorf("from %v to %v: got %v", c.from, c.to, held)
		}
	}
}

func TestHoldingBackKeepsAnOldAllowThatTheNewOneCovers(t *testing.T) {
	old := allow("Bash(git log *);Bash(ls *)")
	held := change.States{LastWritten: &old, OnDisk: old, Wanted: policy.Policy{Allow: rules("Bash(git *)"), Deny: rules("Edit")}}.WithoutGains()
	if got := fmt.Sprint(held.Allow, held.Deny); got != "[Bash(git log *)] [Edit]" {
		t.Errorf("got %s", got)
	}
}
