package cli_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"fleet/internal/hook"
	"fleet/internal/hook/hookcmd"
	"fleet/internal/system/unixuser"
	"fleet/internal/verify/probe/probetest"
)

// A user needs no account to own files and run programs.
const ann, bob = 61001, 61002

// sharedScratch is a fleet that other users can reach, with r000 ann's and r001 bob's.
func sharedScratch(t *testing.T) *scratch {
	t.Helper()
	if !unixuser.IsRoot() {
		t.Skip("only root can act for other users")
	}
	dir, err := os.MkdirTemp("/tmp", "fleet-users") //nolint:usetesting // Other users must be able to reach it.
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	s := &scratch{t, dir, 2}
	err = errors.Join(err, os.Chmod(dir, 0o755))
	for i, uid := range []int{ann, bob} {
		err = errors.Join(err, os.MkdirAll(s.role(i), 0o755), os.Chown(s.role(i), uid, uid))
	}
	if err != nil {
		t.Fatal(err)
	}
	s.forbid("Bash(first)")
	return s
}

func (s *scratch) role(i int) string { return filepath.Dir(filepath.Dir(s.settings(i))) }

// as runs a shell script as another user.
func (s *scratch) as(ctx context.Context, uid uint32, script string) error {
	cmd := exec.CommandContext(ctx, "sh", "-c", script)
	cmd.Dir, cmd.SysProcAttr = s.dir, &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uid, Gid: uid}}
	return cmd.Run()
}

func TestEachUserGetsItsOwnFilesAndNobodyElses(t *testing.T) {
	t.Parallel()
	s := sharedScratch(t)
	program := filepath.Join(s.dir, "fleet-hook")
	probetest.Shell(t, s.dir, "install -m 755 "+probetest.Program(t, "fleet-hook")+" .; umask 077; "+probetest.Program(t, "fleet")+" sync --hook "+program)
	for uid, role := range map[uint32]string{ann: "r000", bob: "r001"} {
		line := hookcmd.Hook{Program: program, Role: role, Log: s.dir + "/.fleet/log/" + role + "/" + hook.LogName}.Line(hook.PermissionRequest)
		if err := s.as(t.Context(), uid, "test -O roles/"+role+"/.claude/settings.json && "+line+" && test -s .fleet/log/"+role+"/"+hook.LogName); err != nil {
			t.Errorf("%s cannot use its settings and its log: %v", role, err)
		}
	}
	for _, path := range []string{"log/r001/" + hook.LogName, "history/000001.jsonl.gz", "written.jsonl"} {
		if _, err := os.Stat(filepath.Join(s.dir, ".fleet", path)); err != nil || s.as(t.Context(), ann, "cat .fleet/"+path) == nil {
			t.Errorf("%s is missing (%v), or ann can read it", path, err)
		}
	}

	s.forbid("Bash(second)")
	s.fleet(0, "sync")
	if info, err := os.Stat(s.settings(1)); err != nil || unixuser.OwnerOf(info) != (unixuser.Owner{UID: bob, GID: bob}) {
		t.Errorf("a replaced file lost its owner: %v", err)
	}
}

func TestRootIsToldWhatARolesUserCannotGetAt(t *testing.T) {
	t.Parallel()
	s := sharedScratch(t)
	probetest.Shell(t, s.dir, "umask 077; mkdir roles/r000/.claude private; cp "+probetest.Program(t, "fleet-hook")+" private")
	out := s.fleet(0, "sync", "--hook", "private/fleet-hook")
	if !strings.Contains(out, "cannot read its settings: r000\n") || !strings.Contains(out, "private/fleet-hook: r000, r001\n") {
		t.Errorf("got %s", out)
	}
}

func TestAStateThatRootWroteIsNotTakenForCorrupt(t *testing.T) {
	t.Parallel()
	s := sharedScratch(t)
	probetest.Shell(t, s.dir, "install -m 755 "+probetest.Program(t, "fleet")+"* .; chown -R "+strconv.Itoa(ann)+" .")
	if err := s.as(t.Context(), ann, "chgrp -R $(id -g) . && ./fleet sync"); err != nil {
		t.Fatal(err)
	}
	s.forbid("Bash(second)")
	s.fleet(0, "sync")
	if s.as(t.Context(), ann, "./fleet sync 2>&1 | grep -q 'synced last' && test -e .fleet/written.jsonl") != nil {
		t.Error("ann was not told why, or the record was set aside")
	}
}

func TestWhatRootCreatesGoesToTheUserThatTheManifestNames(t *testing.T) {
	t.Parallel()
	s := sharedScratch(t)
	nobody, err := unixuser.Lookup("nobody")
	if err != nil {
		t.Fatal(err)
	}
	probetest.Put(t, filepath.Join(s.dir, "manifest.yaml"), "roles: [{name: a, dir: new/a, user: nobody}]")
	s.fleet(0, "sync")
	for path, uid := range map[string]int{"new": 0, "new/a": nobody.UID, "new/a/.claude": nobody.UID, "new/a/.claude/settings.json": nobody.UID, ".fleet/log/a": nobody.UID} {
		if info, err := os.Stat(filepath.Join(s.dir, path)); err != nil || unixuser.OwnerOf(info).UID != uid {
			t.Errorf("%s does not belong to %d: %v", path, uid, err)
		}
	}
}

// withVictim gives root a private folder that looks like a role's.
func (s *scratch) withVictim() (unharmed func()) {
	probetest.Put(s.t, s.dir+"/private/.claude/settings.json", `{"secret": "hunter2"}`)
	before := describe(s.dir + "/private")
	return func() {
		s.t.Helper()
		if after := describe(s.dir + "/private"); after != before {
			s.t.Errorf("root wrote through a symlink:\n%s", after)
		}
		if s.as(s.t.Context(), 0, "find roles .fleet -type f -exec gzip -cdf {} + | grep -q -e hunter2 -e eyJzZWNyZXQi") == nil {
			s.t.Error("root read through a symlink")
		}
	}
}

func TestRootFollowsNoSymlinkThatAUserPlanted(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ role, plant string }{
		"the file":                         {"", "mkdir .claude; ln -s ../../../private/.claude/settings.json .claude/"},
		".claude":                          {"", "ln -s ../../private/.claude ."},
		"a folder of root's in the role's": {"", "ln -s roots .claude"},
		"the role's folder":                {"dir: roles/r000/work", "ln -s ../../private work"},
		"with follow_symlinks":             {"follow_symlinks: true", "ln -s ../../private/.claude ."},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := sharedScratch(t)
			unharmed := s.withVictim()
			probetest.Put(t, s.role(0)+"/roots/settings.json", "{}")
			probetest.Put(t, filepath.Join(s.dir, "manifest.yaml"), "roles: [{name: r000, "+c.role+"}]")
			if err := s.as(t.Context(), ann, "cd roles/r000; "+c.plant); err != nil {
				t.Fatal(err)
			}
			if out := s.fleet(2, "sync", "--force"); !strings.Contains(out, "symlink") {
				t.Errorf("got %s", out)
			}
			unharmed()
		})
	}
}

func TestRootFollowsNoSymlinkThatIsPlantedDuringASync(t *testing.T) {
	t.Parallel()
	s := sharedScratch(t)
	unharmed := s.withVictim()
	ctx, stop := context.WithCancel(t.Context())
	var wg sync.WaitGroup
	wg.Go(func() {
		claude, aside := s.role(0)+"/.claude", s.role(0)+"/aside"
		// Any of these can lose its own race with fleet, and the next round goes on.
		for ctx.Err() == nil {
			_, _ = os.Rename(claude, aside), os.Symlink("../../private/.claude", claude)
			_, _ = os.RemoveAll(claude), os.Rename(aside, claude)
		}
	})
	for i := range 40 {
		s.forbid("Bash(" + strconv.Itoa(i) + ")")
		_ = s.command("sync").Run() // It may refuse or succeed.
	}
	stop()
	wg.Wait()
	unharmed()
}
