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
	"fleet/internal/system/safefile"
	"fleet/internal/verify/probe/probetest"
)

// syncWith runs a sync in this process, with fault called before each step of each
// write. The seam is global, so these tests are not parallel.
func (s *scratch) syncWith(fault func(safefile.Step, string) error) (code int, stderr string) {
	s.t.Setenv("HOME", filepath.Join(s.dir, "home"))
	safefile.Fault = fault
	defer func() { safefile.Fault = nil }()
	s.t.Setenv("FLEET_MANAGED_DIR", filepath.Join(s.dir, "managed"))
	var out, errs bytes.Buffer
	hook := probetest.Program(s.t, "fleet-hook")
	code = cli.Main([]string{"sync", "-f", filepath.Join(s.dir, "manifest.yaml"), "--hook", hook}, &out, &errs)
	return code, errs.String()
}

func TestAFaultAtAnyStepDamagesNothing(t *testing.T) {
	steps := map[safefile.Step]error{
		safefile.Stage: syscall.EACCES, safefile.Fill: syscall.ENOSPC, safefile.Own: syscall.EPERM,
		safefile.SyncFile: syscall.EIO, safefile.Rename: syscall.EIO, safefile.SyncDir: syscall.EIO,
	}
	for file, wantMessage := range map[string]string{
		"r001/.claude":  "error: not synced: r001\n",
		".pending.gz":   "error: not synced: r000, r001, r002\n",
		"written.jsonl": "the state was not brought up to date",
		"audit/000002":  "the state was not brought up to date",
	} {
		for step, errno := range steps {
			t.Run(fmt.Sprint(step, " ", filepath.Base(file)), func(t *testing.T) {
				s := newScratch(t, 3)
				old, next := s.twoStates()
				code, stderr := s.syncWith(s.failing(step, file, errno))
				if code != 2 || !strings.Contains(stderr, wantMessage) || !strings.Contains(stderr, errno.Error()) {
					t.Errorf("exit %d: %s", code, stderr)
				}
				replaced := s.requireWhole(old, next)
				// Without a journal nothing may be written. Otherwise at most one role fails.
				journalFailed := file == ".pending.gz"
				if journalFailed != (replaced == 0) || replaced == 1 {
					t.Errorf("%d files were replaced", replaced)
				}
				s.requireFinished(next)
			})
		}
	}
}

// failing returns a fault that fails one step with errno, for each path that contains file.
func (s *scratch) failing(step safefile.Step, file string, errno error) func(safefile.Step, string) error {
	return func(at safefile.Step, path string) error {
		if at == step && strings.Contains(strings.TrimPrefix(path, s.dir), file) {
			return errno
		}
		return nil
	}
}

func TestAFolderThatCannotBeMadeHoldsUpNoOtherRole(t *testing.T) {
	s := newScratch(t, 2)
	code, stderr := s.syncWith(s.failing(safefile.Mkdir, "r000", syscall.EROFS))
	if code != 2 || !strings.HasSuffix(stderr, "not synced: r000\n") || s.contents()[1] == nil {
		t.Errorf("exit %d: %s", code, stderr)
	}
}

func TestAFileEditedDuringASyncIsNotOverwritten(t *testing.T) {
	s := newScratch(t, 1)
	s.twoStates()
	const edit = `{"mine": 1}`
	code, stderr := s.syncWith(func(step safefile.Step, path string) error {
		if step == safefile.SyncFile && path == s.settings(0) {
			return os.WriteFile(path, []byte(edit), 0o644)
		}
		return nil
	})
	if code != 2 || !strings.Contains(stderr, "changed while fleet was working") || string(s.contents()[0]) != edit {
		t.Errorf("exit %d: %s", code, stderr)
	}
	if out := s.fleet(0, "history"); strings.Count(out, " sync ") != 1 {
		t.Errorf("a sync that wrote nothing is in the history:\n%s", out)
	}
}

func TestOneRollbackUndoesASyncThatAFullDiskCutInTwo(t *testing.T) {
	s := newScratch(t, 2)
	old, next := s.twoStates()
	if code, stderr := s.syncWith(s.failing(safefile.Fill, "r001/.claude", syscall.ENOSPC)); code != 2 {
		t.Fatalf("exit %d: %s", code, stderr)
	}
	s.requireFinished(next)
	s.fleet(0, "rollback")
	s.requireContents(old)
}

func TestAStopHoldsWhenTheStateCannotBeWritten(t *testing.T) {
	s := newScratch(t, 1)
	s.fleet(0, "sync")
	safefile.Fault = s.failing(safefile.Fill, ".fleet/", syscall.ENOSPC)
	defer func() { safefile.Fault = nil }()
	var out bytes.Buffer
	code := cli.Main([]string{"stop", "r000", "-f", filepath.Join(s.dir, "manifest.yaml")}, &out, &out)
	if code != 2 || !bytes.Contains(s.contents()[0], []byte(`"*"`)) {
		t.Errorf("exit %d: %s\n%s", code, &out, s.contents()[0])
	}
}
