package cli_test

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"fleet/internal/system/unixuser"
)

// describeTree returns the owner, mode and content of everything in a folder, by path.
func describeTree(t *testing.T, dir string) map[string]string {
	t.Helper()
	tree := map[string]string{}
	err := filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		var content []byte
		if info.Mode().IsRegular() {
			content, err = os.ReadFile(path)
		}
		tree[path] = fmt.Sprintf("%v %v %q", unixuser.OwnerOf(info), info.Mode(), content)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

// startBystander starts a process of this user. The function that it returns kills the process, and reports
// whether nothing had ended it before.
func startBystander(t *testing.T) (pid int, survived func() bool) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sleep", "600")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	return cmd.Process.Pid, func() bool {
		const ownSignal = syscall.SIGUSR2
		_ = cmd.Process.Signal(ownSignal) // The status below tells if it had ended.
		_ = cmd.Wait()
		status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus)
		return ok && status.Signal() == ownSignal
	}
}

func TestARolesUserCannotAimAStopThatRunsAsRoot(t *testing.T) {
	t.Parallel()
	// Each script runs as ann, in her role's log folder. $private is root's, and $role is her role's folder.
	plants := map[string]string{
		"a run that names root's process": `mkdir runs; echo "{\"id\":\"one\",\"pid\":$pid}" >runs/one.json`,
		"a run that is a link":            `mkdir runs; ln -s $private/one.json runs/one.json`,
		"a run that is a dangling link":   `mkdir runs; ln -s $private/new.json runs/one.json`,
		"a run that is a FIFO":            `mkdir runs; mkfifo runs/one.json`,
		"runs in root's folder":           `ln -s $private runs; ln -s $private records`,
		"runs in another role's folder":   `ln -s ../r001/runs runs`,
		"runs in a FIFO":                  `mkfifo runs records`,
		"settings that are a link":        `ln -sf $private/settings.json $role/.claude/settings.json`,
		"settings that are a FIFO":        `rm $role/.claude/settings.json; mkfifo $role/.claude/settings.json`,
		"settings in root's folder":       `mv $role/.claude $role/old; ln -s $private $role/.claude`,
	}
	for name, plant := range plants {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := sharedScratch(t)
			s.fleet(0, "sync")
			private := filepath.Join(s.dir, "private")
			s.mustAs(0, "mkdir private; echo {} >private/one.json; echo {} >private/settings.json")
			other := s.beginRun("r001", "other")
			pid, survived := startBystander(t)
			const setup = "private=%s role=%s pid=%d; cd .fleet/log/r000; %s"
			s.mustAs(ann, fmt.Sprintf(setup, private, s.role(0), pid, plant))
			before := describeTree(t, private)

			// Whether they succeed depends on the plant. They must return, and touch nothing else.
			_ = s.command("stop", "--run", "one").Run()
			_ = s.command("stop", "r000").Run()

			if after := describeTree(t, private); !maps.Equal(after, before) {
				t.Errorf("root's folder went from %v to %v", before, after)
			}
			if !survived() {
				t.Error("root's process was signalled")
			}
			if _, requested := other.EndRequested(); requested {
				t.Error("another role's run was asked to end")
			}
			if stopped, err := s.stateDir().Stopped(); !stopped["r000"] {
				t.Errorf("the role escaped its stop: %v", err)
			}
		})
	}
}

func TestAUserWhoCannotWriteTheStateStillStopsItsOwnRole(t *testing.T) {
	t.Parallel()
	s := sharedScratch(t)
	s.installPrograms()
	s.fleet(0, "sync")
	s.mustAs(0, "chmod 644 manifest.yaml")
	s.mustAs(ann, "./fleet stop r000 >roles/r000/output 2>&1 || test $? = 2")
	output, err := os.ReadFile(filepath.Join(s.role(0), "output"))
	if err != nil || s.countStoppedFiles() != 1 {
		t.Errorf("the role's file does not hold the stop: %v", err)
	}
	requireSays(t, string(output), "1 stopped", "the state does not mark r000", "missing from the history")
}

func TestAUserWhoCanReadNeitherManifestNorRecordStillEndsItsOwnRuns(t *testing.T) {
	t.Parallel()
	s := sharedScratch(t)
	s.installPrograms()
	s.fleet(0, "sync")
	live := s.beginRun("r000", "one")
	s.mustAs(0, fmt.Sprintf("chmod 600 manifest.yaml; chown -R %d .fleet/log/r000", ann))
	s.mustAs(ann, "./fleet stop r000 >roles/r000/output 2>&1 || test $? = 2")
	output, err := os.ReadFile(filepath.Join(s.role(0), "output"))
	if _, requested := live.EndRequested(); err != nil || !requested {
		t.Errorf("the run was not asked to end: %v", err)
	}
	requireSays(t, string(output), "reaches only what fleet run started", "as the user who syncs")
}
