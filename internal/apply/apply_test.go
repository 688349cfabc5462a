package apply_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"fleet/internal/apply"
	"fleet/internal/manifest"
	"fleet/internal/plan"
	"fleet/internal/plan/plantest"
	"fleet/internal/policy"
	"fleet/internal/state"
	"fleet/internal/system/safefile"
)

const (
	oldManifest = "roles: [{name: a, dir: a, allow: [Read]}]"
	newManifest = "roles: [{name: a, dir: a, allow: [Read, WebSearch]}]"
)

// writeOrder is the order in which the change of [changingFleet] must reach the disk.
var writeOrder = []string{
	".claude/skills/x/leaves.md",
	".claude/skills/x/prose.md",
	policy.SettingsFile,
	".claude/skills/x/run.sh",
	".claude/agents/new.md",
}

// changingFleet returns a synced role whose next sync creates, changes and removes files, and changes a mode.
func changingFleet(t *testing.T) *plantest.Fleet {
	t.Helper()
	f := plantest.New(t, oldManifest)
	f.Files = []plan.WantedFile{
		{Path: ".claude/skills/x/leaves.md", Data: []byte("leaves"), Mode: 0o750, Grants: true},
		{Path: ".claude/skills/x/prose.md", Data: []byte("old")},
		{Path: ".claude/skills/x/run.sh", Data: []byte("script")},
	}
	f.Sync()
	f.Write(manifest.FileName, newManifest)
	f.Files = []plan.WantedFile{
		{Path: ".claude/agents/new.md", Data: []byte("agent"), Grants: true},
		{Path: ".claude/skills/x/prose.md", Data: []byte("new")},
		{Path: ".claude/skills/x/run.sh", Data: []byte("script"), Mode: 0o755, Grants: true},
	}
	return f
}

// onRename calls do before each of the files of role a is replaced or removed.
func onRename(t *testing.T, f *plantest.Fleet, do func(path string) error) {
	t.Helper()
	t.Cleanup(func() { safefile.Fault = nil })
	safefile.Fault = func(step safefile.Step, path string) error {
		if inRole, ok := strings.CutPrefix(path, filepath.Join(f.Dir, "a")+"/"); ok && step == safefile.Rename {
			return do(inRole)
		}
		return nil
	}
}

func wantFiles(t *testing.T, f *plantest.Fleet, want map[string]plantest.File) {
	t.Helper()
	if got := f.Snapshot("a"); !maps.Equal(got, want) {
		t.Errorf("the role has the files\n%v\nwant\n%v", got, want)
	}
}

func TestARoleLosesBeforeItGainsAndRollsBackExactly(t *testing.T) {
	f := changingFleet(t)
	before := f.Snapshot("a")
	var order []string
	onRename(t, f, func(path string) error {
		order = append(order, path)
		return nil
	})
	f.Sync()
	if !slices.Equal(order, writeOrder) {
		t.Errorf("the files were written in the order %q, want %q", order, writeOrder)
	}
	after := f.Snapshot("a")
	if got := after[".claude/skills/x/run.sh"].Mode; got != 0o755 {
		t.Errorf("the script has the mode %v", got)
	}
	entries, _, err := f.State().Audit(func(string) bool { return true })
	f.Must(err)
	removal := state.Event{Op: "remove", Kind: "skill", Value: ".claude/skills/x/leaves.md"}
	if !slices.Contains(entries[0].Events, removal) {
		t.Errorf("the audit record holds %v, want %v among them", entries[0].Events, removal)
	}

	f.Apply(f.PlanRollback(false))
	wantFiles(t, f, before)
	f.Apply(f.PlanRollback(false))
	wantFiles(t, f, after)
	if f.Plan(plan.Sync{}).Writes() {
		t.Error("the role is out of sync after its rollback was undone")
	}
}

// interruptAt syncs until the file at path is about to be replaced, and fails there. With kill, it then
// puts the state back to what it was at that moment, which is what a killed process leaves.
func interruptAt(t *testing.T, f *plantest.Fleet, path string, kill bool) {
	t.Helper()
	saved := filepath.Join(t.TempDir(), "state")
	onRename(t, f, func(renamed string) error {
		if renamed != path {
			return nil
		}
		return errors.Join(syscall.ENOSPC, os.CopyFS(saved, os.DirFS(f.Options.StateDir)))
	})
	run := f.Begin(f.Plan(plan.Sync{}))
	_, err := run.Apply(t.Context())
	f.Must(err)
	run.Store.Close()
	safefile.Fault = nil
	if err := run.Plan.Err(); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("the sync gave %v, want a full disk", err)
	}
	if kill {
		f.Must(os.RemoveAll(f.Options.StateDir))
		f.Must(os.Rename(saved, f.Options.StateDir))
		f.Begin(nil).Store.Close()
	}
}

func TestTheNextSyncFinishesARoleAndOneRollbackUndoesBoth(t *testing.T) {
	for written, path := range writeOrder {
		for _, kill := range []bool{false, true} {
			t.Run(fmt.Sprintf("after %d files, killed %v", written, kill), func(t *testing.T) {
				f := changingFleet(t)
				before := f.Snapshot("a")
				interruptAt(t, f, path, kill)

				rest := f.Plan(plan.Sync{})
				if got := len(rest.Roles[0].Files); got != len(writeOrder)-written || rest.UndoesEdit() {
					t.Errorf("%d files are left to write, with the changes %v", got, rest.Roles[0].Changes)
				}
				f.Apply(rest)
				f.Apply(f.PlanRollback(false))
				wantFiles(t, f, before)
			})
		}
	}
}

func TestAHalfWrittenRoleRollsBack(t *testing.T) {
	for _, path := range writeOrder[1:] {
		f := changingFleet(t)
		before := f.Snapshot("a")
		record := f.Record().Get(filepath.Join(f.Dir, "a"))
		interruptAt(t, f, path, true)
		f.Apply(f.PlanRollback(false))
		wantFiles(t, f, before)
		got := f.Record().Get(filepath.Join(f.Dir, "a"))
		if !got.SameSettings(record) || !slices.Equal(got.Files, record.Files) {
			t.Errorf("killed at %s, the record is %+v, want %+v", path, got, record)
		}
	}
}

func TestAnInterruptStopsBetweenTheFilesOfARole(t *testing.T) {
	f := changingFleet(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	onRename(t, f, func(string) error {
		cancel()
		return nil
	})
	run := f.Begin(f.Plan(plan.Sync{}))
	defer run.Store.Close()
	_, err := run.Apply(ctx)
	if err == nil || !strings.Contains(err.Error(), "interrupted after 1 of 5 files") {
		t.Errorf("got %v, want an interruption after one file", err)
	}
	if !errors.Is(run.Plan.Err(), apply.ErrNotReached) {
		t.Errorf("the role's failure is %v", run.Plan.Err())
	}
}

func TestNoFileChangesUnlessTheOldBytesAreSaved(t *testing.T) {
	f := changingFleet(t)
	before := f.Snapshot("a")
	run := f.Begin(f.Plan(plan.Sync{}))
	defer run.Store.Close()
	t.Cleanup(func() { safefile.Fault = nil })
	safefile.Fault = func(_ safefile.Step, path string) error {
		if strings.HasSuffix(path, ".pending.gz") {
			return syscall.ENOSPC
		}
		return nil
	}
	if _, err := run.Apply(t.Context()); !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("got %v, want a full disk", err)
	}
	wantFiles(t, f, before)
}

func TestAFileEditedAfterPlanningIsLeftAlone(t *testing.T) {
	f := changingFleet(t)
	run := f.Begin(f.Plan(plan.Sync{}))
	defer run.Store.Close()
	f.Write("a/"+writeOrder[0], "edited")
	before := f.Snapshot("a")
	_, err := run.Apply(t.Context())
	f.Must(err)
	if !errors.Is(run.Plan.Err(), safefile.ErrChanged) {
		t.Errorf("the role's failure is %v", run.Plan.Err())
	}
	wantFiles(t, f, before)
}

func TestNestedFilesFollowASymlinkOutOfTheRoleOnlyIfItIsAllowed(t *testing.T) {
	f := plantest.New(t, oldManifest)
	f.Write("a/README", "")
	f.Write("elsewhere/README", "")
	f.Sync()
	f.Must(os.Symlink("../../elsewhere", filepath.Join(f.Dir, "a/.claude/skills")))
	f.Files = []plan.WantedFile{{Path: ".claude/skills/x/bin/run.sh", Data: []byte("script")}}
	run := f.Begin(f.Plan(plan.Sync{}))
	_, err := run.Apply(t.Context())
	f.Must(err)
	run.Store.Close()
	if _, err := os.Lstat(filepath.Join(f.Dir, "elsewhere/x")); err == nil || run.Plan.Err() == nil {
		t.Fatalf("the symlink was followed; the sync gave %v", run.Plan.Err())
	}

	f.Write(manifest.FileName, "roles: [{name: a, dir: a, follow_symlinks: true}]")
	f.Sync()
	if got := f.Snapshot("elsewhere")["x/bin/run.sh"].Text; got != "script" {
		t.Errorf("the file behind the symlink holds %q", got)
	}
}

func TestARenamedRoleKeepsItsStop(t *testing.T) {
	f := plantest.New(t, oldManifest)
	f.Sync()
	run := f.Begin(nil)
	f.Must(run.Store.SetStopped("a", true))
	run.Store.Close()
	f.Write(manifest.FileName, "roles: [{name: b, dir: a}]")
	f.Sync()
	stopped, err := f.State().Stopped()
	f.Must(err)
	if !maps.Equal(stopped, map[string]bool{"b": true}) {
		t.Errorf("the stopped roles are %v, want only b", stopped)
	}
}

func TestAConfinedRoleGetsItsGitFiles(t *testing.T) {
	f := plantest.New(t, "roles: [{name: a, dir: a, confine: true}]")
	f.Sync()
	if len(f.Snapshot(manifest.StateDirName+"/git")) == 0 {
		t.Error("no file was written for git")
	}
}
