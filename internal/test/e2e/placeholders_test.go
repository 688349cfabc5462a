//go:build linux && sandbox

package e2e_test

import (
	"io/fs"
	"path/filepath"
	"syscall"
	"testing"

	"fleet/internal/verify/probe"
	"fleet/internal/verify/probe/probetest"
)

// placeholders lists the empty, read-only files in the role's folder.
func (s *site) placeholders() []string {
	var found []string
	s.must(filepath.WalkDir(s.dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err == nil && info.Mode().IsRegular() && info.Size() == 0 && info.Mode().Perm()&0o222 == 0 {
			found = append(found, path)
		}
		return err
	}))
	return found
}

func TestCheckRemovesThePlaceholdersOfAKilledRun(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newConfinedSite(t, build, "allow: [Edit(/**), Bash]\nconfine: true")
		probetest.Shell(t, s.dir, "git init -q")
		pin := s.dir + "/.git/config.worktree"
		model := probetest.StartModel(t, probe.Bash("touch started; sleep 300"))
		cmd := s.command("run", "docs", "--", "-p", "Work.")
		cmd.Env = append(cmd.Env, model.Environment(s.home, probetest.ShortDir(t))...)
		cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		s.must(cmd.Start())
		started := comesTrue(func() bool { return s.exists(s.dir + "/started") })
		s.must(syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL))
		_ = cmd.Wait() // It was killed.
		if !started || len(s.placeholders()) == 0 || !s.exists(pin) {
			t.Fatalf("the command started: %v, and left %v", started, s.placeholders())
		}

		// The sandbox takes a moment to die, and its placeholders stay until it has.
		cleared := comesTrue(func() bool {
			_ = s.command("check").Run() // Its findings do not matter here.
			return len(s.placeholders()) == 0 && !s.exists(pin)
		})
		if !cleared {
			t.Errorf("these stay: %v", s.placeholders())
		}
	})
}
