package cli_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"fleet/internal/cli"
	"fleet/internal/policy"
	"fleet/internal/state"
	"fleet/internal/state/runs"
	"fleet/internal/system/safefile"
)

func (s *scratch) stateDir() state.Dir { return state.Dir(filepath.Join(s.dir, ".fleet")) }

// beginRun makes this process a live run of the role.
func (s *scratch) beginRun(role, id string) *runs.Live {
	s.t.Helper()
	live, err := runs.Of(s.stateDir(), role).Begin(s.t.Context(), runs.Start{ID: id, Dir: s.dir}, 0)
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(live.Abandon)
	return live
}

// stopWith stops every role in this process, with fault called before each step of each write.
func (s *scratch) stopWith(fault func(safefile.Step, string) error) (code int, output string) {
	s.t.Setenv("HOME", filepath.Join(s.dir, "home"))
	s.t.Setenv("FLEET_MANAGED_DIR", filepath.Join(s.dir, "managed"))
	safefile.Fault = fault
	defer func() { safefile.Fault = nil }()
	var out bytes.Buffer
	code = cli.Main([]string{"stop", "*", "-f", filepath.Join(s.dir, "manifest.yaml")}, &out, &out)
	return code, out.String()
}

func (s *scratch) countStoppedFiles() (count int) {
	for _, content := range s.contents() {
		if bytes.Contains(content, []byte(`"*"`)) {
			count++
		}
	}
	return count
}

func wasStopped(live *runs.Live) bool {
	ending, requested := live.EndRequested()
	return requested && ending.Outcome == runs.Stopped
}

func requireSays(t *testing.T, output string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(output, want) {
			t.Errorf("%q is missing from:\n%s", want, output)
		}
	}
}

func TestStopEndsOneRunOrEveryRunOfARole(t *testing.T) {
	t.Parallel()
	s := newScratch(t, 2)
	s.fleet(0, "sync")
	first := s.beginRun("r000", "first")
	second := s.beginRun("r000", "second")
	other := s.beginRun("r001", "other")

	requireSays(t, s.fleet(2, "stop", "--run", "../first"), "no run with the ID")
	requireSays(t, s.fleet(2, "stop", "--run", "first", "r000"), "not both")
	requireSays(t, s.fleet(0, "stop", "--run", "first"), "first of role r000")
	if !wasStopped(first) || wasStopped(second) || s.countStoppedFiles() != 0 {
		t.Error("stop --run did not end that run alone")
	}
	s.fleet(0, "stop", "r000")
	if !wasStopped(second) || wasStopped(other) {
		t.Error("stop did not end the runs of that role alone")
	}
}

func TestStopGoesAheadWhileAnotherCommandHoldsTheMutex(t *testing.T) {
	t.Parallel()
	s := newScratch(t, 1)
	s.fleet(0, "sync")
	working := s.contents()
	live := s.beginRun("r000", "one")
	store, err := s.stateDir().Acquire(t.Context(), state.Wait{})
	if err != nil {
		t.Fatal(err)
	}
	out := s.fleet(2, "stop", "r000", "--lock-timeout", "0s")
	store.Close()
	requireSays(t, out, "1 stopped", "missing from the history", "holds the lock")
	if !wasStopped(live) || s.countStoppedFiles() != 1 {
		t.Error("the stop waited for the mutex")
	}
	s.fleet(0, "resume", "r000")
	s.fleet(0, "sync")
	s.requireContents(working)
}

func TestStopReachesTheHistoryIfTheMutexComesFreeLate(t *testing.T) {
	t.Parallel()
	s := newScratch(t, 1)
	s.fleet(0, "sync")
	store, err := s.stateDir().Acquire(t.Context(), state.Wait{})
	if err != nil {
		t.Fatal(err)
	}
	releaseOnceStopped := func() bool {
		if s.countStoppedFiles() == 0 {
			return false
		}
		store.Close()
		return true
	}
	const noSignal = syscall.Signal(0)
	cmd, stderr := s.signal(noSignal, releaseOnceStopped, "stop", "r000")
	if !cmd.ProcessState.Success() {
		t.Errorf("the stop failed: %s", stderr)
	}
	requireSays(t, s.fleet(0, "history", "r000"), "stopped: every call is refused")
}

// fullDisk is a fault that leaves room only for the empty files that mark a stop.
func fullDisk(step safefile.Step, path string) error {
	if step == safefile.Fill && !strings.Contains(path, "/stopped/") {
		return syscall.ENOSPC
	}
	return nil
}

func TestStopOnAFullDiskEndsRunsAndSaysWhatIsLeft(t *testing.T) {
	s := newScratch(t, 1)
	s.fleet(0, "sync")
	live := s.beginRun("r000", "one")
	code, out := s.stopWith(fullDisk)
	if code != 2 || !wasStopped(live) {
		t.Errorf("exit %d, and the run may go on", code)
	}
	requireSays(t, out, "not stopped: r000", "an agent that fleet run did not start goes on")
	requireSays(t, s.fleet(1, "status"), "STOP UNFINISHED")
	requireSays(t, s.fleet(1, "status", "--json"), `"stopped": false`)
	s.fleet(0, "sync")
	requireSays(t, s.fleet(1, "status"), "STOPPED")
}

func TestStopWritesTheFilesWhenTheStateCannotBeOpened(t *testing.T) {
	s := newScratch(t, 2)
	s.fleet(0, "sync")
	// Without a version the state has to be written before it can be used, and root ignores a folder's mode.
	if err := os.Remove(filepath.Join(s.dir, ".fleet", "version")); err != nil {
		t.Fatal(err)
	}
	code, out := s.stopWith(s.failing(safefile.Stage, ".fleet/", syscall.EROFS))
	if code != 2 || s.countStoppedFiles() != 2 {
		t.Errorf("exit %d, and %d files hold the stop", code, s.countStoppedFiles())
	}
	requireSays(t, out, "2 stopped", "the state does not mark", "missing from the history")
}

func (s *scratch) countMarkedRoles() (count int) {
	stopped, err := s.stateDir().Stopped()
	if err != nil {
		s.t.Error(err)
	}
	for i := range s.roles {
		if stopped[fmt.Sprintf("r%03d", i)] {
			count++
		}
	}
	return count
}

// requireAllOrNoneMarked looks at what a kill before one step of a stop would leave.
func (s *scratch) requireAllOrNoneMarked(step safefile.Step, path string) {
	count := s.countMarkedRoles()
	hasBegun := count > 0 || strings.HasSuffix(path, policy.SettingsFile)
	if hasBegun && count != s.roles {
		s.t.Errorf("a kill before the step %q of %s would leave %d roles stopped", step, path, count)
	}
}

func TestStopMarksAllItsRolesOrNoneAtEveryStep(t *testing.T) {
	s := newScratch(t, 5)
	s.fleet(0, "sync")
	code, out := s.stopWith(func(step safefile.Step, path string) error {
		s.requireAllOrNoneMarked(step, path)
		return nil
	})
	if code != 0 || s.countStoppedFiles() != s.roles {
		t.Errorf("exit %d: %s", code, out)
	}
}

func TestStopOnAFullDiskMarksAllItsRolesOrNoneAtEveryStep(t *testing.T) {
	s := newScratch(t, 5)
	s.fleet(0, "sync")
	code, out := s.stopWith(func(step safefile.Step, path string) error {
		s.requireAllOrNoneMarked(step, path)
		return fullDisk(step, path)
	})
	if code != 2 || s.countMarkedRoles() != s.roles {
		t.Errorf("exit %d: %s", code, out)
	}
	s.fleet(0, "resume", "r000")
	s.fleet(0, "sync")
	if s.countMarkedRoles() != s.roles-1 || s.countStoppedFiles() != s.roles-1 {
		t.Error("resume did not end the stop of that role alone")
	}
}

func TestStopHoldsForARoleThatHasNoFolderYet(t *testing.T) {
	t.Parallel()
	s := newScratch(t, 1)
	requireSays(t, s.fleet(0, "stop", "r000"), "1 stopped, 0 already stopped")
	requireSays(t, s.fleet(0, "stop", "r000"), "0 stopped, 1 already stopped")
	requireSays(t, s.fleet(1, "status"), "STOPPED")
	requireSays(t, s.fleet(0, "resume", "r000"), "1 resumed")
	s.fleet(0, "stop", "r000")
	s.fleet(0, "sync")
	if s.countStoppedFiles() != 1 {
		t.Error("the first sync did not write the stop")
	}
}

func TestStopsPushNoSyncOutOfTheHistory(t *testing.T) {
	t.Parallel()
	s := newScratch(t, 1)
	s.fleet(0, "sync")
	first := s.contents()
	s.forbid("Bash(second)")
	s.fleet(0, "sync")
	for range state.Keep/2 + 1 {
		s.fleet(0, "stop", "r000")
		s.fleet(0, "resume", "r000")
	}
	if headers, _, err := s.stateDir().History(); err != nil || len(headers) != 2+state.Keep {
		t.Errorf("the history has %d entries: %v", len(headers), err)
	}
	s.fleet(0, "rollback")
	s.requireContents(first)
}

func TestAKilledStopOfManyRolesStopsAllOrNone(t *testing.T) {
	t.Parallel()
	skipIfShort(t)
	s := newScratch(t, 300)
	s.fleet(0, "sync")
	working := s.contents()
	moments := map[string]func() bool{
		"at once": func() bool { return true },
		"at the first mark": func() bool {
			stopped, _ := s.stateDir().Stopped() // What cannot be read yet is tried again.
			return len(stopped) > 0
		},
		"at the first file": func() bool { return !s.holds(0, working[0])() },
	}
	for moment, ready := range moments {
		s.signal(syscall.SIGKILL, ready, "stop", "*")
		s.fleet(0, "sync")
		count := s.countStoppedFiles()
		if mayBeNone := moment == "at once"; count != s.roles && (count != 0 || !mayBeNone) {
			t.Errorf("a kill %s left %d roles stopped", moment, count)
		}
		s.fleet(0, "resume", "*")
		s.requireContents(working)
	}
}
