package hook_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"fleet/internal/hook"
	"fleet/internal/hook/hookcmd"
	"fleet/internal/parallel"
	"fleet/internal/verify/probe/probetest"
)

func TestMain(m *testing.M) { probetest.Main(m) }

const (
	denial = `{"hookSpecificOutput":{"hookEventName":"PermissionRequest",` +
		`"decision":{"behavior":"deny","message":"no"}}}` + "\n"
	request = `{"session_id":"s","cwd":"/r","permission_mode":"bubble","agent_type":"fork",` +
		`"tool_name":"Bash","tool_input":{"command":"ls /etc"}}`
)

// run requires exit 0 and silence on stderr.
func run(t *testing.T, stdin io.Reader, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), probetest.Program(t, "fleet-hook"), args...)
	cmd.Stdin = stdin
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Errorf("%v: %s", err, out)
	}
	return string(out)
}

func flags(event hook.Event, log string) []string {
	return []string{"--event", string(event), "--role", "docs", "--log", log, "--message", "no"}
}

func records(t *testing.T, logs ...string) []hook.Record {
	t.Helper()
	var all []hook.Record
	for _, log := range logs {
		data, _ := os.ReadFile(log) // No log is no records.
		for line := range bytes.Lines(data) {
			var r hook.Record
			if err := json.Unmarshal(line, &r); err != nil || len(line) >= hook.MaxLine {
				t.Fatalf("a line of %d bytes, %v: %s", len(line), err, line)
			}
			all = append(all, r)
		}
	}
	return all
}

func openPipe(t *testing.T, text string) *os.File {
	t.Helper()
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		r.Close()
		w.Close()
	})
	fmt.Fprint(w, text)
	return r
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return copy(p, bytes.Repeat([]byte(" "), len(p))), nil }

func TestAnyInputGetsOneDenial(t *testing.T) {
	for name, stdin := range map[string]func() io.Reader{
		"empty":        func() io.Reader { return nil },
		"garbage":      func() io.Reader { return strings.NewReader("\xff\x00}{") },
		"huge":         func() io.Reader { return strings.NewReader(`{"x":"` + strings.Repeat("x", 80<<20) + `"}`) },
		"nested":       func() io.Reader { return strings.NewReader(strings.Repeat(`{"a":`, 1<<20)) },
		"endless":      func() io.Reader { return endless{} },
		"never closed": func() io.Reader { return openPipe(t, `{"tool`) },
	} {
		log := filepath.Join(t.TempDir(), hook.LogName)
		if got := run(t, stdin(), flags(hook.PermissionRequest, log)...); got != denial {
			t.Errorf("%s: got %q", name, got)
		}
		if name == "never closed" && testing.Short() {
			continue // The hook waits four seconds for the rest of a batch.
		}
		if got := run(t, stdin(), flags(hook.PostToolBatch, log)...); got != "" {
			t.Errorf("%s: a batch with no refusal got %q", name, got)
		}
	}
}

func TestAnyFlagsGetOneDenial(t *testing.T) {
	for _, args := range [][]string{
		nil,
		{"-h"},
		{"--event"},
		{"--event", "Later"},
		{"--new", "x", "--message"},
		{"--message="},
	} {
		var answer struct {
			HookSpecificOutput struct {
				Decision struct{ Behavior, Message string }
			}
		}
		err := json.Unmarshal([]byte(run(t, nil, args...)), &answer)
		if d := answer.HookSpecificOutput.Decision; err != nil || d.Behavior != "deny" || d.Message == "" {
			t.Errorf("%q: got %+v, %v", args, d, err)
		}
	}
	if got := run(t, nil, "--later", "--message=no"); got != denial {
		t.Errorf("an unknown flag hid the next one: %q", got)
	}
}

func TestAnyLogGetsOneDenial(t *testing.T) {
	dir := t.TempDir()
	fifo := filepath.Join(dir, "fifo")
	link := filepath.Join(dir, "link")
	victim := filepath.Join(dir, "victim")
	if err := errors.Join(syscall.Mkfifo(fifo, 0o600), os.Symlink(victim, link)); err != nil {
		t.Fatal(err)
	}
	for _, log := range []string{fifo, dir, link, filepath.Join(fifo, "below")} {
		if got := run(t, strings.NewReader(request), flags(hook.PermissionRequest, log)...); got != denial {
			t.Errorf("%s: got %q", log, got)
		}
	}
	if _, err := os.Stat(victim); err == nil {
		t.Error("the log was written through a symlink")
	}

	// With a size limit of zero, every write to the log fails as on a full disk.
	full := filepath.Join(dir, "full")
	args := []string{"-c", `ulimit -f 0; exec "$@"`, "sh", probetest.Program(t, "fleet-hook")}
	args = append(args, flags(hook.PermissionRequest, full)...)
	got, err := exec.CommandContext(t.Context(), "sh", args...).Output()
	if err != nil || string(got) != denial || len(records(t, full)) > 0 {
		t.Errorf("full: got %q, %v", got, err)
	}
	if _, err := os.Stat(full + hook.LostSuffix); err != nil {
		t.Errorf("the lost refusal left no mark: %v", err)
	}
}

func TestRotationDropsTheOldestLogEvenIfTheClockWasSetBack(t *testing.T) {
	dir := t.TempDir()
	log := probetest.Put(t, filepath.Join(dir, hook.LogName), strings.Repeat("\n", 8<<20))
	future := time.Now().AddDate(5, 0, 0)
	for i := range 9 {
		probetest.Put(t, hook.RotatedName(log, future.AddDate(0, 0, i)), "")
	}
	run(t, strings.NewReader(request), flags(hook.PermissionRequest, log)...)

	logs, _ := filepath.Glob(filepath.Join(dir, "*.jsonl"))
	if len(logs) != 9 || logs[0] != hook.RotatedName(log, future.AddDate(0, 0, 1)) {
		t.Fatalf("got %q", logs)
	}
	if newest, _ := os.ReadFile(logs[8]); !bytes.Contains(newest, []byte("ls /etc")) {
		t.Errorf("%s does not hold the last refusal", logs[8])
	}
}

func TestManyHooksAtOnceWriteWholeLinesAcrossARotation(t *testing.T) {
	dir := t.TempDir()
	const line = "{}\n"
	const filled = (8<<20 - 20_000) / len(line)
	log := probetest.Put(t, filepath.Join(dir, hook.LogName), strings.Repeat(line, filled))
	for i := range 9 {
		probetest.Put(t, hook.RotatedName(log, time.Unix(int64(i), 0)), "")
	}
	parallel.Each(t.Context(), 400, 32, nil, func(int) {
		run(t, strings.NewReader(request), flags(hook.PermissionRequest, log)...)
	})

	logs, _ := filepath.Glob(filepath.Join(dir, "*.jsonl"))
	if len(logs) != 10 || logs[0] != hook.RotatedName(log, time.Unix(1, 0)) {
		t.Fatalf("want the log, one new rotated log and all but the oldest of the rest, got %q", logs)
	}
	rotated, _ := os.ReadFile(logs[8])
	probetest.Put(t, logs[8], string(rotated[filled*len(line):]))
	if got := len(records(t, logs...)); got != 400 {
		t.Errorf("got %d lines", got)
	}
}

func TestAHookThatIsKeptWaitingForTheProcessorStillLogs(t *testing.T) {
	log := filepath.Join(t.TempDir(), hook.LogName)
	cmd := exec.CommandContext(t.Context(), probetest.Program(t, "fleet-hook"), flags(hook.PermissionRequest, log)...)
	cmd.Stdin = openPipe(t, "")
	answer, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	// The hook has answered and now waits for its input, which is when it is frozen.
	_, readErr := answer.Read(make([]byte, len(denial)))
	freezeErr := cmd.Process.Signal(syscall.SIGSTOP)
	time.Sleep(600 * time.Millisecond)
	if err := errors.Join(readErr, freezeErr, cmd.Process.Signal(syscall.SIGCONT), cmd.Wait()); err != nil {
		t.Fatal(err)
	}
	if got := len(records(t, log)); got != 1 {
		t.Errorf("got %d lines", got)
	}
}

func TestAMessageArrivesIntactThroughTheShell(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "it's a \"fleet\" $HOME")
	h := hookcmd.Hook{
		Program: filepath.Join(dir, "fleet-hook"), Log: filepath.Join(dir, "log", hook.LogName), Role: "docs",
		Message: "--it's \"no\": $(touch x) `y` ${HOME} %s \\n\nsecond line, é 日本",
	}
	if err := errors.Join(os.Mkdir(dir, 0o755), os.Symlink(probetest.Program(t, "fleet-hook"), h.Program)); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), "sh", "-c", h.Line(hook.PermissionRequest))
	cmd.Dir = dir
	cmd.Stdin = openPipe(t, request)
	if got, err := cmd.Output(); err != nil || string(got) != hook.Answer(hook.PermissionRequest, h.Message)+"\n" {
		t.Errorf("got %s, %v", got, err)
	}
	if info, err := os.Stat(h.Log); err != nil || info.Mode() != 0o600 || records(t, h.Log)[0].Input != "ls /etc" {
		t.Errorf("the log is %v, %v", info, err)
	}
}
