package claude_test

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"

	"fleet/internal/claude"
	"fleet/internal/system/unixuser"
	"fleet/internal/verify/probe/probetest"
)

func scratchUser(t *testing.T) claude.User {
	t.Helper()
	return claude.User{Owner: unixuser.Owner{UID: os.Geteuid(), GID: os.Getegid()}, Home: probetest.Dir(t)}
}

func TestTrustKeepsEveryOtherByteAndTheMode(t *testing.T) {
	const before = "\ufeff{\r\n\t\"n\": 12345678901234567890123,\r\n" +
		"\t\"projects\": {\"/a\": {\"hasTrustDialogAccepted\": false, \"x\": \"a && <b>\"}}\r\n}"
	user := scratchUser(t)
	if err := os.Chmod(probetest.Put(t, user.StatePath(), before), 0o640); err != nil {
		t.Fatal(err)
	}
	if err := user.Trust(t.Context(), []string{"/a"}); err != nil {
		t.Fatal(err)
	}
	if got, err := os.ReadFile(user.StatePath()); string(got) != strings.Replace(before, "false", "true", 1) {
		t.Errorf("got %q, %v", got, err)
	}
	if info, err := os.Stat(user.StatePath()); err != nil || info.Mode() != 0o640 {
		t.Errorf("got %v, %v", info, err)
	}
	if entries, err := os.ReadDir(user.Home); len(entries) != 1 {
		t.Errorf("left %v, %v", entries, err)
	}
}

func TestTrustStartsAPrivateStateFile(t *testing.T) {
	user := scratchUser(t)
	user.ConfigDir = user.Home + "/new"
	project := user.Home + `/it's "a.b"`
	if err := user.Trust(t.Context(), []string{project}); err != nil {
		t.Fatal(err)
	}
	if state, err := user.ReadState(); !state.Trusts(project) {
		t.Errorf("got %+v, %v", state, err)
	}
	if info, err := os.Stat(user.StatePath()); err != nil || info.Mode() != 0o600 {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestTrustLeavesADamagedFileAlone(t *testing.T) {
	for _, text := range []string{`{"projects": {`, `[]`, `{"projects": []}`, `{"projects": {"/a": 1}}`, `{"a": 1,}`} {
		user := scratchUser(t)
		probetest.Put(t, user.StatePath(), text)
		err := user.Trust(t.Context(), []string{"/a"})
		got, _ := os.ReadFile(user.StatePath())
		if err == nil || !strings.Contains(err.Error(), user.StatePath()) || string(got) != text {
			t.Errorf("%s: got %v, and left %s", text, err, got)
		}
	}
}

func TestTrustWaitsWhileClaudeCodeHoldsItsLock(t *testing.T) {
	user := scratchUser(t)
	if err := os.Mkdir(user.StatePath()+".lock", 0o700); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	err := user.Trust(ctx, []string{"/a"})
	entries, _ := os.ReadDir(user.Home)
	if !errors.Is(err, context.Canceled) || len(entries) != 1 || !entries[0].IsDir() {
		t.Errorf("got %v, and left %v", err, entries)
	}
}
