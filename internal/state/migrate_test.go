package state_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"fleet/internal/confine"
	"fleet/internal/jsonedit"
	"fleet/internal/policy"
	"fleet/internal/state"
	"fleet/internal/system/safefile"
)

// storedByRelease names the archive that holds what each release stored.
var storedByRelease = map[string]string{
	"d143215": "../cli/testdata/script/a_fleet_that_the_first_release_synced_upgrades.txtar",
	"beab9eb": "../cli/testdata/stored/beab9eb.txtar",
}

// These variables make the test program migrate a directory, and kill itself before the given step.
const (
	migrateVar = "FLEET_TEST_MIGRATE"
	killAtVar  = "FLEET_TEST_KILL_AT"
)

func TestMain(m *testing.M) {
	dir := os.Getenv(migrateVar)
	if dir == "" {
		os.Exit(m.Run())
	}
	stepsLeft, _ := strconv.Atoi(os.Getenv(killAtVar))
	safefile.Fault = func(safefile.Step, string) error {
		stepsLeft--
		if stepsLeft < 0 {
			return syscall.Kill(os.Getpid(), syscall.SIGKILL)
		}
		return nil
	}
	if _, err := state.Dir(dir).Acquire(context.Background(), state.Wait{}); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// restoreState replaces dir with the state directory in an archive, where the history is not compressed.
func restoreState(t *testing.T, archivePath string, dir state.Dir) {
	t.Helper()
	archive, err := txtar.ParseFile(archivePath)
	noError(t, err)
	noError(t, os.RemoveAll(string(dir)))
	for _, file := range archive.Files {
		name, isState := strings.CutPrefix(file.Name, ".fleet/")
		if !isState {
			continue
		}
		data := file.Data
		if folder := filepath.Dir(name); folder == "history" || folder == "audit" {
			name = strings.TrimSuffix(name, ".gz") + ".gz"
			var packed bytes.Buffer
			writer := gzip.NewWriter(&packed)
			_, err := writer.Write(data)
			noError(t, errors.Join(err, writer.Close()))
			data = packed.Bytes()
		}
		path := filepath.Join(string(dir), name)
		noError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		noError(t, os.WriteFile(path, data, 0o644))
	}
}

// readAll returns, as JSON, all that a command which only reads can learn from dir.
func readAll(t *testing.T, dir state.Dir) string {
	t.Helper()
	record, err := dir.ReadRecord()
	noError(t, errors.Join(err, record.Warnings.Err()))
	var all []any
	for _, target := range record.Targets() {
		all = append(all, target, record.Get(target.Dir), dir.Verified().Builds(target.Dir, ""))
	}
	headers, damaged, err := dir.History()
	noError(t, errors.Join(err, damaged.Err()))
	for _, header := range headers {
		entry, err := dir.Entry(header.ID)
		noError(t, err)
		all = append(all, entry)
	}
	audit, damaged, err := dir.Audit(func(string) bool { return true })
	noError(t, errors.Join(err, damaged.Err()))
	return string(jsonedit.Encode(append(all, audit)))
}

// filesOf returns the content of each file below dir, by its path there.
func filesOf(t *testing.T, dir state.Dir) map[string]string {
	t.Helper()
	files := map[string]string{}
	folder := os.DirFS(string(dir))
	noError(t, fs.WalkDir(folder, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(folder, path)
		files[path] = string(data)
		return err
	}))
	return files
}

// migrate opens dir as a command that writes does, and returns the warnings.
func migrate(t *testing.T, dir state.Dir) error {
	t.Helper()
	store, err := dir.Acquire(t.Context(), state.Wait{})
	noError(t, err)
	defer store.Close()
	return store.Warnings.Err()
}

// killMigration migrates dir in a process that is killed before the given step. It returns false if there
// are fewer steps.
func killMigration(t *testing.T, dir state.Dir, step int) bool {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), os.Args[0])
	cmd.Env = append(os.Environ(), migrateVar+"="+string(dir), killAtVar+"="+strconv.Itoa(step))
	out, err := cmd.CombinedOutput()
	if err != nil && cmd.ProcessState.Exited() {
		t.Fatalf("the migration failed: %s", out)
	}
	return err != nil
}

func TestAMigrationThatIsKilledAtAnyStepLosesNothing(t *testing.T) {
	for release, archive := range storedByRelease {
		t.Run(release, func(t *testing.T) {
			dir := state.Dir(filepath.Join(t.TempDir(), ".fleet"))
			restoreState(t, archive, dir)
			stored := filesOf(t, dir)
			want := readAll(t, dir)
			if !maps.Equal(filesOf(t, dir), stored) {
				t.Fatal("reading changed the directory")
			}
			noError(t, migrate(t, dir))
			migrated := filesOf(t, dir)
			if migrated["version"] != "2\n" || migrated["audit/000001.jsonl.gz"] == "" {
				t.Fatalf("the version is %q, or the first entry has no audit file", migrated["version"])
			}
			if got := readAll(t, dir); got != want {
				t.Fatalf("the migrated state reads as\n%s\nwant\n%s", got, want)
			}
			killAtEachStep(t, archive, dir, want, migrated)
		})
	}
}

func killAtEachStep(t *testing.T, archive string, dir state.Dir, want string, migrated map[string]string) {
	t.Helper()
	const fewestSteps = 20
	for step := 0; ; step++ {
		restoreState(t, archive, dir)
		if !killMigration(t, dir, step) {
			if step < fewestSteps {
				t.Errorf("the migration took only %d steps", step)
			}
			return
		}
		if got := readAll(t, dir); got != want {
			t.Fatalf("after a kill at step %d the state reads as\n%s\nwant\n%s", step, got, want)
		}
		noError(t, migrate(t, dir))
		if got := filesOf(t, dir); !maps.Equal(got, migrated) {
			t.Fatalf("after a kill at step %d the files differ: %q", step, slices.Sorted(maps.Keys(got)))
		}
	}
}

func TestAMigrationThatFailsWarnsAndLeavesTheStateReadable(t *testing.T) {
	dir := state.Dir(filepath.Join(t.TempDir(), ".fleet"))
	restoreState(t, storedByRelease["beab9eb"], dir)
	want := readAll(t, dir)
	safefile.Fault = func(step safefile.Step, _ string) error {
		if step == safefile.Fill {
			return syscall.ENOSPC
		}
		return nil
	}
	defer func() { safefile.Fault = nil }()
	if warning := migrate(t, dir); !errors.Is(warning, syscall.ENOSPC) {
		t.Errorf("the warning is %v", warning)
	}
	if filesOf(t, dir)["version"] != "1\n" || readAll(t, dir) != want {
		t.Error("the state changed")
	}
}

func TestAMigrationKeepsThePathsOfAnOldSandboxAndPassesOverDamage(t *testing.T) {
	top := t.TempDir()
	dir := state.Dir(filepath.Join(top, ".fleet"))
	restoreState(t, storedByRelease["beab9eb"], dir)
	noError(t, os.WriteFile(filepath.Join(string(dir), "history/000002.jsonl.gz"), []byte("damaged"), 0o600))
	noError(t, migrate(t, dir))
	if files := filesOf(t, dir); files["version"] != "2\n" || files["history/000002.jsonl.gz"] != "damaged" {
		t.Errorf("the version is %q, or the damaged entry was changed", files["version"])
	}
	record, err := dir.ReadRecord()
	noError(t, err)
	coder := record.Get(filepath.Join(top, "roles/coder"))
	confined := policy.Policy{Confine: &policy.Confinement{}}
	paths := confine.Build(confined, *coder.Site, confine.Workspace{}).Filesystem
	if want := []string{"~", "/srv/fleet/.fleet", "/srv/fleet/roles"}; !slices.Equal(paths.DenyRead, want) {
		t.Errorf("hidden are %q, want %q", paths.DenyRead, want)
	}
	want := []string{
		"/srv/fleet/roles/coder/.claude", "/srv/fleet/roles/coder/CLAUDE.md", "/srv/fleet/roles/coder/CLAUDE.local.md",
		"/srv/fleet/manifest.yaml", "/srv/bin/fleet-hook", "/srv/fleet/teams",
	}
	if !slices.Equal(paths.DenyWrite, want) {
		t.Errorf("guarded are %q, want %q", paths.DenyWrite, want)
	}
}
