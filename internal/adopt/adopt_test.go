package adopt_test

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"fleet/internal/adopt"
	"fleet/internal/change"
	"fleet/internal/jsonedit"
	"fleet/internal/manifest"
	"fleet/internal/policy"
	"fleet/internal/probe/probetest"
	"fleet/internal/proptest"
)

func TestSharingRulesChangesNoRolesMeaning(t *testing.T) {
	src := manifest.Source{Name: "manifest.yaml", Dir: probetest.Dir(t)}
	shared := 0
	proptest.Check(t, func(rt *rapid.T) {
		im := adopt.Import{Source: src}
		var before []policy.Policy
		for i := range rapid.IntRange(2, 3).Draw(rt, "roles") {
			p := proptest.Policy(rt, "role")
			p = policy.Policy{Allow: append([]policy.Rule{}, p.Allow...), Deny: append(p.Deny, policy.PlanMode)}
			dir := fmt.Sprint(src.Dir, "/r", i)
			probetest.Put(t, dir+"/"+policy.SettingsFile, `{"permissions":`+string(jsonedit.Encode(p))+`}`)
			im.Dirs, before = append(im.Dirs, dir), append(before, p)
		}
		res, err := im.Run()
		if err != nil {
			rt.Fatal(err)
		}
		m, err := src.Parse(res.Text)
		if err != nil {
			rt.Fatal(err)
		}
		shared += len(res.Profiles)
		for i, role := range m.Roles {
			changes := change.States{OnDisk: before[i], Wanted: role.Policy}.Changes()
			if slices.ContainsFunc(changes, func(c change.Change) bool { return c.Op != change.Reorder || c.Effect != change.Neutral }) {
				rt.Fatalf("%v became %v, in\n%s", before[i], role.Policy, res.Text)
			}
		}
	})
	if shared == 0 {
		t.Error("no case made a profile")
	}
}
