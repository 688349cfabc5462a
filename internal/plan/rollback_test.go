package plan_test

import (
	"strings"
	"testing"

	"fleet/internal/hook/hookcmd"
	"fleet/internal/manifest"
	"fleet/internal/plan"
	"fleet/internal/plan/plantest"
	"fleet/internal/policy"
	"fleet/internal/policy/change"
	"fleet/internal/state"
)

func TestRollingBackAnUpgradeOfTheSandboxWidens(t *testing.T) {
	f := plantest.New(t, "version: 1\nroles:\n  - {name: a, dir: a, confine: true}\n")
	f.Write("a/README.md", "")
	f.Sync()

	// The role now looks as if another version, which left one more variable to commands, had synced it.
	file := f.Snapshot("a")[policy.SettingsFile].Text
	f.Write("a/"+policy.SettingsFile, strings.Replace(file, `"GH_TOKEN"`, `"OTHER_TOKEN"`, 1))
	record := f.Snapshot(".fleet")["written.jsonl"].Text
	f.Write(".fleet/written.jsonl", strings.Replace(record, `"seal":"`, `"seal":"older`, 1))
	f.Sync()

	changes := f.PlanRollback(false).Roles[0].Changes
	if len(changes) != 1 || changes[0].Kind != change.Confine || changes[0].Effect != change.Widens {
		t.Errorf("the rollback makes the changes %+v, want one that widens the sandbox", changes)
	}
}

func TestAStopDoesNotMakeARollbackLookHarmless(t *testing.T) {
	f := plantest.New(t, "version: 1\nroles:\n  - {name: a, dir: a}\n")
	f.Write("a/README.md", "")
	f.Sync()
	f.Write(manifest.FileName, "version: 1\nroles:\n  - {name: a, dir: a, deny: [WebFetch]}\n")
	f.Sync()
	entry, err := f.State().Entry(0)
	f.Must(err)
	noHook := func(string) hookcmd.Hook { return hookcmd.Hook{} }
	targets := []state.Target{entry.Changes[0].Target}
	f.Apply(plan.Stops{Targets: targets, Record: f.Record()}.Stop(noHook))

	changes := plan.Rollback(entry, f.Record(), map[string]bool{"a": true}, false).Roles[0].Changes
	want := change.Change{Op: change.Remove, Kind: change.Deny, Value: "WebFetch", Effect: change.Widens}
	if len(changes) != 1 || changes[0] != want {
		t.Errorf("the rollback makes the changes %+v, want %+v", changes, want)
	}
}
