package probe_test

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"fleet/internal/verify/probe"
	"fleet/internal/verify/probe/probetest"
)

// impostor is the launch of a shell script in place of a build.
func impostor(t *testing.T, script string) probe.Config {
	t.Helper()
	dir := t.TempDir()
	return probe.Config{Command: []string{probetest.Put(t, dir+"/claude", "#!/bin/sh\n"+script)}, Dir: dir, Home: dir}
}

func TestMissingBuildIsNamed(t *testing.T) {
	t.Parallel()
	path := t.TempDir() + "/claude"
	_, err := probe.Start(probe.Config{Command: []string{path}})
	if !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), path) {
		t.Errorf("got %v", err)
	}
}

func TestProgramThatIsNoBuildIsAnError(t *testing.T) {
	t.Parallel()
	answer := func(fields string) string {
		response := `{"type":"control_response","response":{"request_id":"request_000001",` + fields + `}}`
		return "echo '" + response + "'; cat >/dev/null"
	}
	for name, c := range map[string]struct {
		script string
		want   error
		says   string
	}{
		"exits": {
			script: "echo unknown option >&2; exit 3",
			want:   probe.ErrExited,
			says:   `exit status 3); it said "unknown option"`,
		},
		"prints prose": {
			script: "echo Welcome; cat >/dev/null",
			want:   probe.ErrProtocol,
			says:   "not stream-json",
		},
		"prints other": {
			script: `echo '{"jsonrpc":"2.0"}'; cat >/dev/null`,
			want:   probe.ErrProtocol,
			says:   "no type",
		},
		"refuses requests": {
			script: answer(`"subtype":"error","error":"unsupported"`),
			want:   probe.ErrProtocol,
			says:   "unsupported",
		},
		"renamed a field": {
			script: answer(`"subtype":"success","response":{"v":"3"}`),
			want:   probe.ErrProtocol,
			says:   `"version"`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, err := probetest.Start(t, impostor(t, c.script)).Version(t.Context())
			if !errors.Is(err, c.want) || !strings.Contains(err.Error(), c.says) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestBuildThatHangsTimesOut(t *testing.T) {
	t.Parallel()
	launch := impostor(t, "sleep 600")
	launch.Timeout = 50 * time.Millisecond
	session, err := probe.Start(launch)
	if err != nil {
		t.Fatal(err)
	}
	_, err = session.Version(t.Context())
	if err := errors.Join(err, session.Close()); !errors.Is(err, probe.ErrTimeout) {
		t.Errorf("got %v", err)
	}
}

func TestCancelledSessionLeavesNoChildAndNoFolder(t *testing.T) {
	t.Parallel()
	launch := impostor(t, `{ printf %s "$TMPDIR"; sleep 600; } >pipe & wait`)
	if err := syscall.Mkfifo(launch.Dir+"/pipe", 0o600); err != nil {
		t.Fatal(err)
	}
	session := probetest.Start(t, launch)
	pipe, err := os.Open(launch.Dir + "/pipe")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = pipe.Close() }()
	scratch := make([]byte, 4096)
	n, err := pipe.Read(scratch)
	if err != nil {
		t.Fatal(err)
	}

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := session.Version(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if err := session.Close(); err != nil {
		t.Fatal(err)
	}
	// The pipe ends only once the child that holds it is dead.
	if _, err := io.ReadAll(pipe); err != nil {
		t.Error(err)
	}
	if _, err := os.Stat(string(scratch[:n])); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("%s: %v", scratch[:n], err)
	}
}
