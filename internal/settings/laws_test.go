package settings_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"fleet/internal/claude"
	"fleet/internal/hook"
	"fleet/internal/hook/hookcmd"
	"fleet/internal/policy"
	"fleet/internal/policy/change"
	"fleet/internal/rule"
	"fleet/internal/settings"
	"fleet/internal/test/proptest"
)

var theHook = hookcmd.Hook{Program: "/it's here/fleet-hook", Log: "/log", Role: "a", Message: "no \"$(x)\"\né"}

type failer interface{ Fatalf(string, ...any) }

func parse(t failer, data []byte) settings.File {
	file, err := settings.Parse("f", data)
	if err != nil {
		t.Fatalf("%v in %s", err, data)
	}
	return file
}

func sync(t failer, data []byte, wanted, last policy.Policy) []byte {
	file := parse(t, data)
	file.Lock(theHook, nil)
	file.Set(wanted, last)
	out, err := file.Bytes()
	if err != nil {
		t.Fatalf("%v", err)
	}
	return out
}

// requireSettled holds what must be true of any file that was just synced.
func requireSettled(t failer, data []byte, wanted policy.Policy) {
	file := parse(t, data)
	states := change.States{OnDisk: file.Policy(wanted), Wanted: wanted}
	changes := slices.Concat(states.Changes(), file.Lock(theHook, &theHook))
	if file.Set(wanted, wanted); file.Changed() || len(changes) > 0 || !file.HasLock(theHook.Program) {
		t.Fatalf("a second sync has work to do (%+v) on %s", changes, data)
	}
	for _, event := range hook.Events {
		isForeign := func(r claude.Handler) bool { return !r.IsFleets(theHook.Program) }
		ours := slices.DeleteFunc(file.Handlers(string(event)), isForeign)
		if len(ours) != 1 {
			t.Fatalf("%d of fleet's handlers on %s in %s", len(ours), event, data)
		}
	}
}

func TestASecondSyncChangesNothing(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		text, _ := proptest.Settings(t)
		first := proptest.Policy(t, "first")
		second := proptest.Policy(t, "second")
		data := sync(t, []byte(text), first, policy.Policy{})
		requireSettled(t, data, first)
		data = sync(t, data, second, first)
		requireSettled(t, data, second)
		states := change.States{OnDisk: parse(t, data).Policy(second, first), Wanted: second}
		if left := states.Changes(); len(left) > 0 {
			t.Fatalf("the first policy left %+v behind in %s", left, data)
		}
	})
}

func TestBytesThatFleetDoesNotOwnSurvive(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		text, foreign := proptest.Settings(t)
		first := proptest.Policy(t, "first")
		second := proptest.Policy(t, "second")
		synced := sync(t, sync(t, []byte(text), first, policy.Policy{}), second, first)
		file := parse(t, synced)
		file.Unlock(second, theHook.Program)
		unlocked, err := file.Bytes()
		if err != nil || bytes.Contains(unlocked, []byte("fleet-hook")) || bytes.Contains(unlocked, []byte("dontAsk")) {
			t.Fatalf("unlocking gave %s, %v", unlocked, err)
		}
		slices.SortFunc(foreign, func(a, b string) int { return strings.Index(text, a) - strings.Index(text, b) })
		for _, rest := range []string{string(synced), string(unlocked)} {
			for _, piece := range foreign {
				var found bool
				if _, rest, found = strings.Cut(rest, piece); !found {
					t.Fatalf("%s was lost or moved\nfrom %s\nin %s", piece, text, synced)
				}
			}
		}
	})
}

func FuzzSync(f *testing.F) {
	f.Add([]byte(`{"permissions":{"allow":["Read"],},/**/` +
		`"hooks":{"PermissionRequest":[{"matcher":"x","hooks":[{"command":"fleet-hook"}]},5]}}`))
	f.Add([]byte("\uFEFF{\r\n\t\"env\": {\"A\": 1}, // c\r\n" +
		"\"hooks\":{\"Stop\":{},\"Elicitation\":[{\"hooks\":[{\"command\":\"a=$(x --event y) && b\"}]}]}}"))
	wanted := policy.Policy{
		Allow: []rule.Rule{rule.Parse("Bash(a && b)")},
		Deny:  []rule.Rule{rule.PlanMode},
		Settings: []policy.Setting{
			{Path: []string{"env", "A"}, Value: []byte(`"b"`)},
			{Path: []string{"x", "y"}, Value: []byte(`{}`)},
		},
		Handlers: []policy.Handler{{Event: "Stop", Body: []byte(`{"type":"command","command":"x"}`)}},
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, err := settings.Parse("f", data); err == nil {
			requireSettled(t, sync(t, data, wanted, policy.Policy{}), wanted)
		}
	})
}
