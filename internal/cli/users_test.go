package cli_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"fleet/internal/hook"
	"fleet/internal/hook/hookcmd"
	"fleet/internal/system/unixuser"
	"fleet/internal/verify/probe/probetest"
)

// A user needs no account to own files and run programs.
const (
	ann = 61001
	bob = 61002
)

// sharedScratch is a fleet that other users can reach, with r000 ann's and r001 bob's.
func sharedScratch(t *testing.T) *scratch {
	t.Helper()
	if !unixuser.IsRoot() {
		t.Skip("only root can act for other users")
	}
	dir, err := os.MkdirTemp("/tmp", "fleet-users") //nolint:usetesting // Other users must be able to reach it.
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	s := &scratch{t: t, dir: dir, roles: 2}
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
func (s *scratch) as(uid uint32, script string) error {
	cmd := exec.CommandContext(s.t.Context(), "sh", "-ec", script)
	cmd.Dir = s.dir
	cmd.Env = s.environment()
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uid, Gid: uid}}
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return nil
}

// mustAs runs a shell script as another user, and requires it to succeed.
func (s *scratch) mustAs(uid uint32, script string) {
	s.t.Helper()
	if err := s.as(uid, script); err != nil {
		s.t.Fatalf("%s: %v", script, err)
	}
}

// installPrograms puts fleet and its hook in the fleet's folder, where other users can run them.
func (s *scratch) installPrograms() {
	s.t.Helper()
	s.mustAs(0, "install -m 755 "+probetest.Program(s.t, "fleet")+"* .")
}

// requireDenied requires the settings files of some roles to hold a deny that the manifest forbids.
func (s *scratch) requireDenied(deny string, roles ...int) {
	s.t.Helper()
	for _, i := range roles {
		if data, err := os.ReadFile(s.settings(i)); err != nil || !strings.Contains(string(data), strconv.Quote(deny)) {
			s.t.Fatalf("%s lacks %s: %v\n%s", s.settings(i), deny, err, data)
		}
	}
}

func TestEachUserGetsItsOwnFilesAndNobodyElses(t *testing.T) {
	t.Parallel()
	s := sharedScratch(t)
	program := filepath.Join(s.dir, "fleet-hook")
	s.installPrograms()
	s.mustAs(0, "umask 077; ./fleet sync --hook "+program)
	s.requireDenied("Bash(first)", 0, 1)
	for uid, role := range map[uint32]string{ann: "r000", bob: "r001"} {
		log := filepath.Join(s.dir, ".fleet/log", role, hook.LogName)
		line := hookcmd.Hook{Program: program, Role: role, Log: log}.Line(hook.PermissionRequest)
		script := fmt.Sprintf("test -O roles/%s/.claude/settings.json\n%s\ntest -s %s", role, line, log)
		if err := s.as(uid, script); err != nil {
			t.Errorf("%s cannot use its settings and its log: %v", role, err)
		}
	}
	for _, path := range []string{"log/r001/" + hook.LogName, "history/000001.jsonl.gz", "written.jsonl"} {
		if _, err := os.Stat(filepath.Join(s.dir, ".fleet", path)); err != nil {
			t.Error(err)
		}
		if s.as(ann, "cat .fleet/"+path) == nil {
			t.Errorf("ann can read %s", path)
		}
	}

	s.forbid("Bash(second)")
	s.fleet(0, "sync")
	s.requireDenied("Bash(second)", 0, 1)
	info, err := os.Stat(s.settings(1))
	if err != nil || unixuser.OwnerOf(info) != (unixuser.Owner{UID: bob, GID: bob}) {
		t.Errorf("a replaced file lost its owner: %v", err)
	}
}

func TestRootIsToldWhatARolesUserCannotGetAt(t *testing.T) {
	t.Parallel()
	s := sharedScratch(t)
	s.mustAs(0, "umask 077; mkdir roles/r000/.claude private; cp "+probetest.Program(t, "fleet-hook")+" private")
	out := s.fleet(0, "sync", "--hook", "private/fleet-hook")
	s.requireDenied("Bash(first)", 0, 1)
	for _, want := range []string{"cannot read its settings: r000\n", "private/fleet-hook: r000, r001\n"} {
		if !strings.Contains(out, want) {
			t.Errorf("no %q in %s", want, out)
		}
	}
}

func TestAStateThatRootWroteIsNotTakenForCorrupt(t *testing.T) {
	t.Parallel()
	s := sharedScratch(t)
	s.installPrograms()
	s.mustAs(0, fmt.Sprintf("chown -R %d:%[1]d .", ann))
	s.mustAs(ann, "./fleet sync")
	s.requireDenied("Bash(first)", 0, 1)
	s.forbid("Bash(second)")
	s.fleet(0, "sync")

	err := s.as(ann, "./fleet sync")
	exit, failed := errors.AsType[*exec.ExitError](err)
	if !failed || exit.ExitCode() != 2 || !strings.Contains(err.Error(), "synced last") {
		t.Errorf("ann's sync did not fail with the reason: %v", err)
	}
	if _, err := os.Stat(filepath.Join(s.dir, ".fleet/written.jsonl")); err != nil {
		t.Errorf("the record was set aside: %v", err)
	}
	s.requireDenied("Bash(second)", 0, 1)
}

func TestWhatRootCreatesGoesToTheUserThatTheManifestNames(t *testing.T) {
	t.Parallel()
	s := sharedScratch(t)
	nobody, err := unixuser.Lookup("nobody")
	if err != nil {
		t.Fatal(err)
	}
	s.putManifest("roles: [{name: a, dir: new/a, user: nobody}]")
	s.fleet(0, "sync")
	s.fleet(0, "diff", "--exit-code", "a")
	owners := map[string]int{
		"new":                         0,
		"new/a":                       nobody.UID,
		"new/a/.claude":               nobody.UID,
		"new/a/.claude/settings.json": nobody.UID,
		".fleet/log/a":                nobody.UID,
	}
	for path, uid := range owners {
		if info, err := os.Stat(filepath.Join(s.dir, path)); err != nil || unixuser.OwnerOf(info).UID != uid {
			t.Errorf("%s does not belong to %d: %v", path, uid, err)
		}
	}
}

// withPrivateFolder gives root a private folder that looks like a role's. The function that it
// returns requires that fleet has neither written nor copied what is there.
func (s *scratch) withPrivateFolder() (requireUntouched func()) {
	probetest.Put(s.t, s.dir+"/private/.claude/settings.json", `{"secret": "hunter2"}`)
	before := describeFiles(s.dir + "/private")
	return func() {
		s.t.Helper()
		if after := describeFiles(s.dir + "/private"); after != before {
			s.t.Errorf("root wrote through a symlink:\n%s", after)
		}
		// The second pattern is the start of the file in base64.
		if s.as(0, "find roles .fleet -type f -exec gzip -cdf {} + | grep -q -e hunter2 -e eyJzZWNyZXQi") == nil {
			s.t.Error("root read through a symlink")
		}
	}
}

func TestRootFollowsNoSymlinkThatAUserPlanted(t *testing.T) {
	t.Parallel()
	tests := []struct{ name, roleKeys, plant string }{
		{name: "the file", plant: "mkdir .claude; ln -s ../../../private/.claude/settings.json .claude/"},
		{name: ".claude", plant: "ln -s ../../private/.claude ."},
		{name: "a folder of root's in the role's", plant: "ln -s roots .claude"},
		{name: "the role's folder", roleKeys: "dir: roles/r000/work", plant: "ln -s ../../private work"},
		{name: "with follow_symlinks", roleKeys: "follow_symlinks: true", plant: "ln -s ../../private/.claude ."},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			s := sharedScratch(t)
			requireUntouched := s.withPrivateFolder()
			probetest.Put(t, s.role(0)+"/roots/settings.json", "{}")
			s.putManifest("roles: [{name: r000, " + test.roleKeys + "}]")
			s.mustAs(ann, "cd roles/r000; "+test.plant)
			if out := s.fleet(2, "sync", "--force"); !strings.Contains(out, "symlink") {
				t.Errorf("got %s", out)
			}
			requireUntouched()
		})
	}
}

// swapInSymlink keeps replacing the .claude folder of r000 with a symlink and back, until ctx ends.
// Any step can lose its race with fleet, so errors are ignored.
func (s *scratch) swapInSymlink(ctx context.Context) {
	const pause = 50 * time.Microsecond
	folder := s.role(0) + "/.claude"
	aside := s.role(0) + "/aside"
	for ctx.Err() == nil {
		_ = os.Rename(folder, aside)
		_ = os.Symlink("../../private/.claude", folder)
		time.Sleep(pause)
		_ = os.RemoveAll(folder)
		_ = os.Rename(aside, folder)
		time.Sleep(pause)
	}
}

func TestRootFollowsNoSymlinkThatIsPlantedDuringASync(t *testing.T) {
	t.Parallel()
	s := sharedScratch(t)
	requireUntouched := s.withPrivateFolder()
	ctx, cancel := context.WithCancel(t.Context())
	var swapper sync.WaitGroup
	swapper.Go(func() { s.swapInSymlink(ctx) })
	stopSwapping := func() {
		cancel()
		swapper.Wait()
	}
	defer stopSwapping()
	for i := range 40 {
		deny := fmt.Sprintf("Bash(c%d)", i)
		s.forbid(deny)
		cmd := s.command("sync")
		out, err := cmd.CombinedOutput()
		// The sync may refuse r000, and must then name it. The other role is synced either way.
		refused := cmd.ProcessState.ExitCode() == 2 && strings.Contains(string(out), "r000")
		if err != nil && !refused {
			t.Fatalf("%v: %s", err, out)
		}
		s.requireDenied(deny, 1)
	}
	stopSwapping()

	s.forbid("Bash(last)")
	s.fleet(0, "sync")
	s.requireDenied("Bash(last)", 0, 1)
	requireUntouched()
}
