package apply_test

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"syscall"
	"testing"

	"fleet/internal/manifest"
	"fleet/internal/plan"
	"fleet/internal/plan/plantest"
	"fleet/internal/system/safefile"
)

const (
	killDirVariable  = "FLEET_TEST_KILL_DIR"
	killStepVariable = "FLEET_TEST_KILL_STEP"
)

// fleetWithSources returns a synced role whose next sync changes its settings, a server and its run policy,
// removes a script and adds an instruction.
func fleetWithSources(t *testing.T) *plantest.Fleet {
	t.Helper()
	f := plantest.New(t, "roles: [{name: a, dir: a, skills: [x], servers: {old: {command: [old]}}}]")
	f.Write("a/.mcp.json", `{"mcpServers": {"mine": {"command": "mine"}}}`)
	f.Write("x/SKILL.md", "---\nname: x\ndescription: A skill.\n---\n")
	f.Write("x/run.sh", "#!/bin/sh\n")
	f.Must(os.Chmod(filepath.Join(f.Dir, "x/run.sh"), 0o700)) //nolint:gosec // It is a script.
	f.Sync()
	f.Must(os.Remove(filepath.Join(f.Dir, "x/run.sh")))
	f.Write("style.md", "Be brief.\n")
	f.Write(manifest.FileName, `roles: [{name: a, dir: a, skills: [x], instructions: [style.md],
  checkout_instructions: true, servers: {new: {command: [new]}}}]`)
	return f
}

// syncUntilKilled is the work of the child process.
func syncUntilKilled(t *testing.T, dir string) {
	t.Helper()
	f := plantest.New(t, "")
	f.Dir = dir
	f.Options.StateDir = filepath.Join(dir, manifest.StateDirName)
	lastStep, err := strconv.ParseInt(os.Getenv(killStepVariable), 10, 64)
	f.Must(err)
	var steps atomic.Int64
	safefile.Fault = func(step safefile.Step, _ string) error {
		// A kill at one of the other steps leaves the same files as one at the rename that follows it.
		isDistinct := step == safefile.Rename || step == safefile.SyncDir
		if isDistinct && steps.Add(1) == lastStep {
			return syscall.Kill(os.Getpid(), syscall.SIGKILL)
		}
		return nil
	}
	f.Sync()
}

// killSyncAt syncs in another process, and reports whether that got as far as step and was killed.
func killSyncAt(t *testing.T, f *plantest.Fleet, step int) bool {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(),
		killDirVariable+"="+f.Dir, killStepVariable+"="+strconv.Itoa(step), "TMPDIR="+t.TempDir())
	out, err := cmd.CombinedOutput()
	if err != nil && (cmd.ProcessState == nil || cmd.ProcessState.Exited()) {
		t.Fatalf("step %d: %v: %s", step, err, out)
	}
	return err != nil
}

func TestAKillAtAnyStepLeavesWholeFilesAndCanBeFinishedAndUndone(t *testing.T) {
	if dir := os.Getenv(killDirVariable); dir != "" {
		syncUntilKilled(t, dir)
		return
	}
	f := fleetWithSources(t)
	before := f.Snapshot("a")
	f.Sync()
	after := f.Snapshot("a")
	f.Apply(f.PlanRollback(false))
	paths := maps.Clone(before)
	maps.Copy(paths, after)

	step := 1
	for ; killSyncAt(t, f, step); step++ {
		now := f.Snapshot("a")
		for path := range paths {
			if now[path] != before[path] && now[path] != after[path] {
				t.Fatalf("after a kill at step %d, %s is %v", step, path, now[path])
			}
		}
		rest := f.Plan(plan.Sync{})
		if rest.UndoesEdit() {
			t.Errorf("after a kill at step %d, fleet takes its own work for an edit: %v", step, rest.Roles[0].Changes)
		}
		f.Apply(rest)
		wantFiles(t, f, after)
		f.Apply(f.PlanRollback(false))
		wantFiles(t, f, before)
		extras := f.Record().Extras(filepath.Join(f.Dir, "a"))
		if extras.Run.CheckoutInstructions || extras.Servers["old"] == "" || len(extras.Servers) != 1 {
			t.Fatalf("after a kill at step %d and a rollback, the record holds %+v", step, extras)
		}
	}
	if step < 12 {
		t.Errorf("the sync had only %d steps", step)
	}
}
