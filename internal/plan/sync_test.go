package plan_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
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

const settingsOfA = "a/" + policy.SettingsFile

func settingsText(f *plantest.Fleet) string { return f.Snapshot("a")[policy.SettingsFile].Text }

func wantChange(t *testing.T, changes []change.Change, value string, effect change.Effect) {
	t.Helper()
	matches := func(c change.Change) bool { return strings.Contains(c.Value, value) && c.Effect == effect }
	if !slices.ContainsFunc(changes, matches) {
		t.Errorf("no change of %q has the effect %d among %+v", value, effect, changes)
	}
}

func TestNoWidenAppliesTheLossesAndHoldsBackTheGains(t *testing.T) {
	f := plantest.New(t, oneRole)
	f.Sync()
	f.Write(manifest.FileName, "roles: [{name: a, dir: a, allow: [Read, WebSearch], deny: [Bash(rm *)]}]")
	p := f.Plan(plan.Sync{NoWiden: true, Examples: true})
	wantChange(t, p.Roles[0].HeldBack, "WebSearch", change.Widens)
	f.Apply(p)
	if text := settingsText(f); strings.Contains(text, "WebSearch") || !strings.Contains(text, "Bash(rm *)") {
		t.Errorf("the file holds %s", text)
	}
}

func TestANewRoleDoesNotGetAHookProgramThatIsHeldBack(t *testing.T) {
	f := plantest.New(t, oneRole)
	f.Sync()
	f.Write(manifest.FileName, "roles: [{name: a, dir: a}, {name: b, dir: b}]")
	f.Options.Hook = filepath.Join(f.Dir, "other-hook")
	p := f.Plan(plan.Sync{NoWiden: true})
	if got := p.Programs(); !slices.Equal(got, []string{manifest.DefaultHook()}) || !p.HookAwaitsApproval {
		t.Errorf("the roles are to have the programs %q", got)
	}
}

func TestABrokenSettingsFileNeedsForce(t *testing.T) {
	for _, text := range []string{"{", "[]", `{"model": 1}`} {
		f := plantest.New(t, oneRole)
		f.Write(settingsOfA, text)
		wantError(t, f.Plan(plan.Sync{}), "role a is not locked down")
		wantChange(t, f.Plan(plan.Sync{Force: true}).Roles[0].Changes, "broken: replace it", change.Neutral)
	}
}

func TestTwoRolesCannotShareASettingsFile(t *testing.T) {
	f := plantest.New(t, oneRole)
	f.Sync()
	f.Write("b/README", "")
	f.Must(os.Symlink("../a/.claude", filepath.Join(f.Dir, "b/.claude")))
	f.Write(manifest.FileName, "roles: [{name: b, dir: b, follow_symlinks: true}, {name: a, dir: a}]")
	wantError(t, f.Plan(plan.Sync{}), "role b leads through a symlink to the settings file of a")
}

func TestAFolderThatAnotherManifestSyncsIsRefused(t *testing.T) {
	first := plantest.New(t, oneRole)
	first.Sync()
	second := plantest.New(t, fmt.Sprintf("roles: [{name: a, dir: %q}]", filepath.Join(first.Dir, "a")))
	wantError(t, second.Plan(plan.Sync{RefuseRivals: true}), "belongs to the manifest")
}

func TestASyncKeepsAStopAndAResumeGivesBackTheBytes(t *testing.T) {
	f := plantest.New(t, oneRole)
	f.Sync()
	before := f.Snapshot("a")
	f.Apply(plan.Stops{Targets: f.Record().Targets(), Record: f.Record()}.Stop(noHook))
	if p := f.Plan(plan.Sync{}); p.Writes() || !p.Roles[0].Stopped {
		t.Errorf("a sync of the stopped role would make the changes %+v", p.Roles[0].Changes)
	}
	f.Apply(plan.Stops{Targets: f.Record().Targets(), Record: f.Record()}.Resume())
	if got := f.Snapshot("a"); !maps.Equal(got, before) {
		t.Errorf("the resume left %v, want %v", got, before)
	}
}

func noHook(string) hookcmd.Hook { return hookcmd.Hook{} }

func TestAStopSetsABrokenFileAside(t *testing.T) {
	f := plantest.New(t, oneRole)
	f.Sync()
	f.Write(settingsOfA, "{")
	targets := []state.Target{state.TargetOf(f.Manifest().Roles[0])}
	f.Apply(plan.Stops{Targets: targets, Record: f.Record()}.Stop(noHook))
	if files := f.Snapshot("a"); len(files) != 2 || !f.Plan(plan.Sync{}).Roles[0].Stopped {
		t.Errorf("the role is left with %v", files)
	}
}

func TestASandboxThatWasTurnedOffByHandIsDrift(t *testing.T) {
	f := plantest.New(t, "roles: [{name: a, dir: a, confine: true}]")
	f.Write(settingsOfA, `{"sandbox": {"enabled": true, "excludedCommands": ["docker"]}}`)
	f.Sync()
	synced := settingsText(f)
	if strings.Contains(synced, `"excludedCommands": ["docker"]`) {
		t.Errorf("the sync left a way out of the sandbox: %s", synced)
	}
	role := f.Manifest().Roles[0]
	f.Write(settingsOfA, strings.Replace(synced, `"allowedDomains": [`, `"allowedDomains": ["example.com"`, 1))
	reach := f.Plan(plan.Sync{}).Roles[0].ReachOnDisk(role)
	if reach == nil || !slices.Contains(reach.Domains, "example.com") {
		t.Errorf("the reach on disk is %+v, want the domain that was added by hand", reach)
	}
	f.Write(settingsOfA, strings.Replace(synced, `"enabled": true`, `"enabled": false`, 1))
	if p := f.Plan(plan.Sync{}); !p.UndoesEdit() || p.Roles[0].ReachOnDisk(role) != nil {
		t.Errorf("the role counts as confined, with the changes %+v", p.Roles[0].Changes)
	}
}

func TestTwoManifestsAreComparedWithoutASync(t *testing.T) {
	f := plantest.New(t, `
require: {allow_within: [Read, WebSearch]}
roles: [{name: a, dir: a, hosts: [one]}, {name: leaves, dir: leaves}, {name: moves, dir: here}]`)
	base := f.Manifest()
	f.Write(manifest.FileName, `
require: {allow_within: [Read, WebSearch, WebFetch]}
roles: [{name: a, dir: a, hosts: [one, two], allow: [WebSearch]}, {name: moves, dir: there}]`)
	p := plan.Between(base, f.Manifest(), plan.HandKept{}, nil)
	for _, value := range []string{"WebSearch", "hosts: one, two", "require.allow_within: WebFetch"} {
		wantChange(t, p.Roles[0].Changes, value, change.Widens)
	}
	wantChange(t, p.Roles[1].Changes, "dir: ", change.Widens)
	if len(p.Removed) != 2 || !p.Differs() {
		t.Errorf("the removed roles are %+v", p.Removed)
	}
}
