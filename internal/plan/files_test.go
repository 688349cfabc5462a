package plan_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"fleet/internal/manifest"
	"fleet/internal/plan"
	"fleet/internal/plan/plantest"
	"fleet/internal/policy"
	"fleet/internal/policy/change"
	"fleet/internal/state"
)

const (
	oneRole   = "roles: [{name: a, dir: a, allow: [Read]}]"
	otherRole = "roles: [{name: b, dir: b}]"
	skillPath = ".claude/skills/x/SKILL.md"
)

func prose(text string) []plan.WantedFile {
	return []plan.WantedFile{{Path: skillPath, Data: []byte(text)}}
}

func grant(text string) []plan.WantedFile {
	return []plan.WantedFile{{Path: skillPath, Data: []byte(text), Grants: true}}
}

func wantError(t *testing.T, p *plan.Plan, text string) {
	t.Helper()
	if err := p.Err(); err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("the plan's error is %v, want one that says %q", err, text)
	}
}

func TestAChangeToAFileHasADirection(t *testing.T) {
	for _, test := range []struct {
		name          string
		before, after []plan.WantedFile
		op            change.Op
		effect        change.Effect
	}{
		{name: "new prose", after: prose("1"), op: change.Add, effect: change.Neutral},
		{name: "new grant", after: grant("1"), op: change.Add, effect: change.Widens},
		{name: "changed grant", before: grant("1"), after: grant("2"), op: change.Modify, effect: change.Widens},
		{name: "grant to prose", before: grant("1"), after: prose("2"), op: change.Modify, effect: change.Narrows},
		{name: "removed grant", before: grant("1"), op: change.Remove, effect: change.Narrows},
	} {
		t.Run(test.name, func(t *testing.T) {
			f := plantest.New(t, oneRole)
			f.Files = test.before
			f.Sync()
			unchanged := f.Plan(plan.Sync{})
			f.Files = test.after
			p := f.Plan(plan.Sync{})
			want := []change.Change{{
				Op:     test.op,
				Kind:   change.Skill,
				Value:  skillPath,
				Path:   skillPath,
				Lines:  change.Lines{Added: len(test.after), Removed: len(test.before)},
				Effect: test.effect,
			}}
			if r := p.Roles[0]; r.Action != plan.Update || !slices.Equal(r.Changes, want) {
				t.Errorf("got %s with %+v, want %+v", r.Action, r.Changes, want)
			}
			if unchanged.Differs() || p.ID == unchanged.ID {
				t.Error("the plan with the change cannot be told from the one without")
			}
		})
	}
}

func TestAnEditedFileIsPutBackWithoutReview(t *testing.T) {
	f := plantest.New(t, oneRole)
	f.Files = grant("approved")
	f.Sync()
	f.Write("a/"+skillPath, "edited")
	p := f.Plan(plan.Sync{NoWiden: true})
	f.Apply(p)
	if got := f.Snapshot("a")[skillPath].Text; got != "approved" || !p.UndoesEdit() {
		t.Errorf("the file holds %q after the changes %+v", got, p.Roles[0].Changes)
	}
}

func TestAHeldBackFileKeepsItsApprovedBytesOrNone(t *testing.T) {
	f := plantest.New(t, oneRole)
	f.Files = grant("approved")
	f.Sync()
	f.Files = grant("unreviewed")
	p := f.Plan(plan.Sync{NoWiden: true})
	if p.Writes() || !p.AwaitsReview() || p.ID != f.Plan(plan.Sync{}).ID {
		t.Errorf("the gain is not held back under the ID of the whole change: %+v", p.Roles[0])
	}
	f.Apply(p)
	f.Write("a/"+skillPath, "edited")
	f.Apply(f.Plan(plan.Sync{NoWiden: true}))
	if file, exists := f.Snapshot("a")[skillPath]; exists {
		t.Errorf("the role keeps %q, which nobody approved", file.Text)
	}
}

func TestAnEditThatMatchesTheManifestApprovesNothing(t *testing.T) {
	f := plantest.New(t, oneRole)
	f.Files = grant("approved")
	f.Sync()
	f.Files = grant("unreviewed")
	f.Write("a/"+skillPath, "unreviewed")
	p := f.Plan(plan.Sync{NoWiden: true})
	f.Apply(p)
	if _, exists := f.Snapshot("a")[skillPath]; exists || !p.AwaitsReview() {
		t.Errorf("the role keeps a file that nobody approved: %+v", p.Roles[0])
	}
}

func TestAUsersFileIsReplacedOnlyByForceAndComesBack(t *testing.T) {
	f := plantest.New(t, oneRole)
	f.Write("a/"+skillPath, "the user's")
	before := f.Snapshot("a")
	f.Files = prose("fleet's")
	wantError(t, f.Plan(plan.Sync{}), "fleet did not write it")
	f.Apply(f.Plan(plan.Sync{Force: true}))

	wantError(t, f.PlanRollback(false), "would unlock it")
	undo := f.PlanRollback(true)
	if files := undo.Roles[0].Files; files[len(files)-1].Path != policy.SettingsFile {
		t.Error("the lock is not the last thing to go")
	}
	f.Apply(undo)
	if got := f.Snapshot("a"); !maps.Equal(got, before) {
		t.Errorf("the rollback left %v, want %v", got, before)
	}
}

func TestOneEditedFileStopsTheRollbackOfItsRole(t *testing.T) {
	f := plantest.New(t, oneRole)
	f.Sync()
	f.Files = prose("fleet's")
	f.Sync()
	f.Write("a/"+skillPath, "edited")
	wantError(t, f.PlanRollback(false), "SKILL.md was changed after entry 2")
}

func TestAFileThatARoleCannotHaveIsRefused(t *testing.T) {
	for problem, files := range map[string][]plan.WantedFile{
		"would not be inside its folder": {{Path: "../b/CLAUDE.md"}},
		"two files at .claude/settings":  {{Path: policy.SettingsFile}},
		"two files at x":                 {{Path: "x"}, {Path: "./x"}},
		"over the limit":                 {{Path: "x", Data: make([]byte, state.MaxFileSize+1)}},
	} {
		f := plantest.New(t, oneRole)
		f.Files = files
		wantError(t, f.Plan(plan.Sync{}), problem)
	}
}

func TestUnlockingRemovesOnlyWhatIsStillFleets(t *testing.T) {
	f := plantest.New(t, oneRole)
	f.Files = append(prose("fleet's"), plan.WantedFile{Path: "notes.md"})
	f.Sync()
	f.Write("a/notes.md", "the user's")
	f.Write(manifest.FileName, otherRole)
	removed := f.Plan(plan.Sync{}).Removed
	if len(removed) != 1 || removed[0].Open() {
		t.Fatalf("the removed roles are %+v, want one that is still locked", removed)
	}
	f.Apply(plan.Forget(removed, f.Record(), true))
	files := f.Snapshot("a")
	_, hasSkill := files[skillPath]
	isLocked := strings.Contains(files[policy.SettingsFile].Text, "dontAsk")
	if hasSkill || isLocked || files["notes.md"].Text != "the user's" {
		t.Errorf("the role is left with %v", files)
	}
}
