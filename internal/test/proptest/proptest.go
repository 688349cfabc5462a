// Package proptest runs fleet's property tests from a fixed seed, and draws the
// policies and settings files that they share.
package proptest

import (
	"encoding/json"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"fleet/internal/jsonedit"
	"fleet/internal/policy"
	"fleet/internal/rule"
)

// Check tests a property. It gives the same cases every time, unless -rapid.seed
// asks for others.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.nofailfile": "true"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			if err := f.Value.Set(value); err != nil {
				t.Fatal(err)
			}
		}
	}
	rapid.Check(t, property)
}

// The pools are small and overlap, so that rules often cover, repeat and carve.
var (
	rules = rapid.SampledFrom(rule.ParseAll(
		"Bash", "Bash(git *)", "Bash(git log *)", "Bash(git log:*)", "Bash(git log)", "Bash(ls*)", `Bash(a && b <"é">)`,
		"Read", "Read(/a/**)", "Read(/a/b/**)", "Read(/a/b/c)", "Read(!/a/b/**)", "Read(!/a/b/c)", "mcp__db",
		"mcp__db__drop",
	))
	settings = rapid.SampledFrom([]policy.Setting{
		{Path: []string{"model"}, Value: []byte(`"opus"`)},
		{Path: []string{"model"}, Value: []byte(`"haiku"`)},
		{Path: []string{"env", "A.b"}, Value: []byte(`"1"`)},
		{Path: []string{"env", "A.b"}, Value: []byte(`"x && y"`)},
		{Path: []string{"sandbox", "network", "allowedDomains"}, Value: []byte(`["a","b"]`)},
		{Path: []string{"enabledPlugins"}, Value: []byte(`{}`)},
	})
	handlers = rapid.SampledFrom([]policy.Handler{
		{Event: "Stop", Body: []byte(`{"type":"command","command":"notify"}`)},
		{Event: "PreToolUse", Matcher: "Bash", Body: []byte(`{"type":"command","command":"guard"}`)},
		{Event: "PostToolBatch", Body: []byte(`{"type":"command","command":"count"}`)},
	})
)

// Policy draws a policy.
func Policy(t *rapid.T, label string) policy.Policy {
	directories := rapid.SampledFrom([]string{"../a", "/b"})
	eventOf := func(h policy.Handler) string { return h.Event }
	return policy.Policy{
		Allow:       rapid.SliceOfN(rules, 0, 5).Draw(t, label+" allow"),
		Deny:        rapid.SliceOfN(rules, 0, 5).Draw(t, label+" deny"),
		Directories: rapid.SliceOfDistinct(directories, rapid.ID).Draw(t, label+" directories"),
		Settings:    rapid.SliceOfDistinct(settings, policy.Setting.Key).Draw(t, label+" settings"),
		Handlers:    rapid.SliceOfDistinct(handlers, eventOf).Draw(t, label+" handlers"),
	}
}

// Settings draws a settings file in some layout, and lists the pieces of it that
// are not fleet's.
func Settings(t *rapid.T) (text string, foreign []string) {
	space := rapid.SampledFrom([]string{"", " ", "\n", "\n  ", "\r\n\t", "\n\n    "})
	gap := func() string { return space.Draw(t, "space") }
	join := func(open, closing string, entries []string) string {
		var b strings.Builder
		for i, entry := range rapid.Permutation(entries).Draw(t, "order") {
			if i > 0 {
				b.WriteString(",")
			}
			b.WriteString(gap() + entry + gap())
		}
		return open + b.String() + closing
	}
	some := func(entries ...string) []string {
		return rapid.SliceOfDistinct(rapid.SampledFrom(entries), rapid.ID).Draw(t, "entries")
	}
	theirs := func(entries ...string) []string {
		chosen := some(entries...)
		foreign = append(foreign, chosen...)
		return chosen
	}
	const stale = `{"type":"command","command":"/old/fleet-hook --event PermissionRequest"}`
	group := join("[", "]", append(some(stale), theirs(`{ "command":"a && b",  "type":"command" }`)...))
	hooks := theirs(`"SessionStart" : [ {"hooks":[]} ]`)
	matcher := jsonedit.Encode(rapid.SampledFrom([]string{"", "Bash"}).Draw(t, "matcher"))
	hooks = append(hooks, some(fmt.Sprintf(`"PermissionRequest":[{"matcher":%s,"hooks":%s}]`, matcher, group))...)
	permissions := theirs(`"ask":[ "WebFetch" ]`)
	permissions = append(permissions, some(`"defaultMode":"auto"`, `"allow":`+list(t), `"deny":`+list(t))...)
	top := theirs(
		`"big":123456789012345678901234567890`, `"x\u0041" :1.50e+3`, "\"deep\":{\"a\":[ null,\n\t{ }]}", `"é":"<&>\/"`,
	)
	top = append(top,
		`"permissions":`+gap()+join("{", "}", permissions),
		`"hooks":`+gap()+join("{", "}", hooks),
		`"env":`+join("{", "}", theirs(`"TOKEN":  "t"`)),
	)
	text = gap() + join("{", "}", top) + gap()
	if !json.Valid([]byte(text)) {
		t.Fatalf("drew a file that is not JSON: %s", text)
	}
	return text, slices.DeleteFunc(foreign, func(piece string) bool { return !strings.Contains(text, piece) })
}

func list(t *rapid.T) string {
	return string(jsonedit.Encode(append([]rule.Rule{}, rapid.SliceOfN(rules, 0, 4).Draw(t, "rules")...)))
}
