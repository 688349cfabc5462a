package fleet_test

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"fleet/internal/confine"
	"fleet/internal/fleet"
	"fleet/internal/state/runs"
)

func daysAgo(days int) time.Time { return time.Now().AddDate(0, 0, -days) }

// putAged makes a file, and gives it and its folder the time of some days ago.
func putAged(t *testing.T, path string, days int) string {
	t.Helper()
	then := daysAgo(days)
	err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, nil, 0o600))
	if err := errors.Join(err, os.Chtimes(path, then, then), os.Chtimes(filepath.Dir(path), then, then)); err != nil {
		t.Fatal(err)
	}
	return path
}

func requireFiles(t *testing.T, want bool, paths ...string) {
	t.Helper()
	for _, path := range paths {
		if fileExists(path) != want {
			t.Errorf("%s: exists is %v, want %v", path, !want, want)
		}
	}
}

// beginOldRun registers a run that has been alive for some days.
func beginOldRun(t *testing.T, folder runs.Folder, days int) *runs.Live {
	t.Helper()
	live, err := folder.Begin(t.Context(), runs.Start{ID: "old"}, 0)
	if err != nil {
		t.Fatal(err)
	}
	data, err := os.ReadFile(live.Path())
	started := `"started":"` + daysAgo(days).Format(time.RFC3339) + `"`
	data = regexp.MustCompile(`"started": ?"[^"]*"`).ReplaceAll(data, []byte(started))
	if err := errors.Join(err, os.WriteFile(live.Path(), data, 0o600)); err != nil {
		t.Fatal(err)
	}
	return live
}

func TestARunRemovesOldFilesThatNoLiveRunCanNeed(t *testing.T) {
	dir := t.TempDir()
	f := openRoles(t, dir, "[{name: r}]")
	syncWithoutHook(t, f)
	f.Options.Claude = filepath.Join(dir, "claude")
	if err := os.WriteFile(f.Options.Claude, []byte("#!/bin/sh\necho '2.1.358 (Claude Code)'"), 0o700); err != nil {
		t.Fatal(err)
	}
	startRun := func() {
		if _, err := fleet.PrepareRun(t.Context(), f, f.Roles[0], fleet.RunOptions{}); err != nil {
			t.Fatal(err)
		}
	}
	logs := filepath.Join(f.State().Logs(), "r")
	unused := []string{
		putAged(t, logs+"/git/a.gitconfig", 40), putAged(t, logs+"/env/a.sh", 40),
		putAged(t, logs+"/remotes/a.git/HEAD", 40), putAged(t, logs+"/instructions/a.md", 2),
	}
	recent := putAged(t, logs+"/remotes/b.git/HEAD", 20)
	halfRemoved := putAged(t, logs+"/remotes/c.git.removed/HEAD", 0)

	site, err := f.State().WriteGitFilesOfRun("r", confine.Site{}, confine.GitFiles{})
	putAged(t, site.IgnoreFile, 40)
	_, againErr := f.State().WriteGitFilesOfRun("r", confine.Site{}, confine.GitFiles{})
	if err := errors.Join(err, againErr); err != nil {
		t.Fatal(err)
	}

	old := beginOldRun(t, runs.Of(f.State(), "r"), 40)
	startRun()
	requireFiles(t, true, unused...)

	old.Abandon()
	startRun()
	requireFiles(t, false, append(unused, halfRemoved)...)
	requireFiles(t, true, recent, site.IgnoreFile)
}

func TestForgettingARoleRemovesItsCopiesOfRemotesAndFollowsNoLink(t *testing.T) {
	dir := t.TempDir()
	syncWithoutHook(t, openRoles(t, dir, "[{name: gone}, {name: linked}, {name: kept}]"))
	f := openRoles(t, dir, "[{name: kept}]")
	gone := putAged(t, f.State().RemotesFolder("gone")+"/a.git/HEAD", 1)
	kept := putAged(t, f.State().RemotesFolder("kept")+"/a.git/HEAD", 1)
	if err := os.Symlink("../kept/remotes", f.State().RemotesFolder("linked")); err != nil {
		t.Fatal(err)
	}
	if _, err := fleet.Forget(t.Context(), f, []string{"gone", "linked"}, fleet.ForgetOptions{}); err != nil {
		t.Fatal(err)
	}
	requireFiles(t, false, gone)
	requireFiles(t, true, kept)
}
