package fleet_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"fleet/internal/fleet"
)

// slowBuild stands in for Claude Code. It gives its version only once a file called synced is beside it.
const slowBuild = `#!/bin/sh
cd "${0%/*}" || exit
: >asked
until [ -e synced ] || [ ! -e asked ]; do sleep 0.05; done
echo '2.1.358 (Claude Code)'
`

func TestASyncThatChangesAServersSecretWhileARunStartsRefusesThatRun(t *testing.T) {
	dir := t.TempDir()
	const roles = "[{name: r, servers: {s: {command: [/bin/cat], secrets: {TOKEN: token}}}}]\n"
	const before = roles + "secrets: {token: {command: [/bin/echo, old-dummy]}}"
	const after = roles + "secrets: {token: {command: [/bin/echo, new-dummy]}}"
	syncWithoutHook(t, openRoles(t, dir, before))
	f := openRoles(t, dir, before)
	f.Options.Claude = filepath.Join(dir, "claude")
	if err := os.WriteFile(f.Options.Claude, []byte(slowBuild), 0o700); err != nil {
		t.Fatal(err)
	}

	prepared := make(chan error, 1)
	go func() {
		_, err := fleet.PrepareRun(t.Context(), f, f.Roles[0], fleet.RunOptions{})
		prepared <- err
	}()
	for !fileExists(filepath.Join(dir, "asked")) {
		select {
		case err := <-prepared:
			t.Fatalf("the run did not ask for the build's version: %v", err)
		case <-time.After(10 * time.Millisecond):
		}
	}
	syncWithoutHook(t, openRoles(t, dir, after))
	if err := os.WriteFile(filepath.Join(dir, "synced"), nil, 0o600); err != nil {
		t.Fatal(err)
	}

	if err := <-prepared; err == nil || !strings.Contains(err.Error(), "synced while it was starting") {
		t.Errorf("got %v, want a refusal of the run that holds the old secret", err)
	}
}

func fileExists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
