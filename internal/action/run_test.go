package action_test

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"fleet/internal/action"
	"fleet/internal/policy"
	"fleet/internal/secret"
	"fleet/internal/system/realpath"
	"fleet/internal/system/supervise"
)

const (
	token    = "dummy-Zq81xT4vLw09"
	patience = 2 * time.Minute
)

func TestMain(m *testing.M) {
	supervise.KeepIfAsked()
	m.Run()
}

func newHost(t *testing.T) action.Host {
	t.Helper()
	return action.Host{
		Environ: []string{"PATH=/usr/bin:/bin"},
		Scratch: realpath.Of(t.TempDir()),
		Secrets: secret.NewValues(map[string]string{"github": token, "other": "dummy-of-another-action"}),
	}
}

// script returns a command that runs a shell script with the secret in TOKEN.
func script(text string) policy.CommandAction {
	command := commandOf("sh", "-c", text)
	command.Secrets = map[string]string{"TOKEN": "github"}
	return command
}

func prepare(t *testing.T, command policy.CommandAction, params map[string]string) *action.Command {
	t.Helper()
	prepared, err := action.PrepareCommand(command, params, nil)
	must(t, err)
	return prepared
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestACommandStartsInAnEmptyFolderWithABareEnvironment(t *testing.T) {
	host := newHost(t)
	host.Environ = []string{
		"PATH=.:/usr/bin:/open/bin::/bin", "HOME=/home/operator", "ANTHROPIC_API_KEY=dummy", "LD_PRELOAD=x",
		"HTTPS_PROXY=http://proxy", "SSL_CERT_FILE=/ca.pem",
	}
	host.CanWrite = func(path string) bool { return path == "/open" }
	command := script(`find . "$HOME" "$TMPDIR" -mindepth 1; cat; touch left; env | grep -Ev '^(_|SHLVL)=' | sort`)
	command.Env = map[string]string{"GH_HOST": "git.test"}
	command.Stdin = paramA

	result := prepare(t, command, map[string]string{"a": "-n {{.x}}\n"}).Run(t.Context(), host, patience)
	_, rest, _ := strings.Cut(result.Text, host.Scratch)
	call := host.Scratch + rest[:max(strings.Index(rest, "/home"), 0)]
	want := strings.Join([]string{
		"-n {{.x}}", "GH_HOST=git.test", "HOME=" + call + "/home", "HTTPS_PROXY=http://proxy", "PATH=/usr/bin:/bin",
		"PWD=" + call + "/work", "SSL_CERT_FILE=/ca.pem", "TMPDIR=" + call + "/tmp",
		"TOKEN=" + host.Secrets.Mask(token),
	}, "\n") + "\n"
	if !result.OK || result.Text != want {
		t.Errorf("got\n%s\nwant\n%s", result.Text, want)
	}
	if left, _ := os.ReadDir(host.Scratch); len(left) > 0 {
		t.Errorf("the call left %v", left)
	}
}

func TestEachWayToEndGivesAClearResult(t *testing.T) {
	for _, c := range []struct {
		script, starts string
		ok             bool
	}{
		{script: "true", starts: "The command succeeded and printed nothing.", ok: true},
		{script: `printf 'a\377b'`, starts: "a\uFFFDb", ok: true},
		{
			script: "echo out; echo err >&2; exit 3",
			starts: "The command failed with exit code 3.\nout\n\nStandard error:\nerr\n",
		},
		{script: "kill -TERM 0; sleep 600", starts: "The command was ended by a signal (terminated)."},
		{script: "yes", starts: "The command was killed, because it printed more than 16 MiB."},
		{script: "yes >&2", starts: "The command was killed, because it printed more than 16 MiB."},
		{
			script: "yes | head -c 3000000", ok: true,
			starts: strings.Repeat("y\n", 20_000) + "\n[cut: the command printed 3000000",
		},
	} {
		command := script(c.script)
		command.Stdin = strings.Repeat("unread ", 100_000)
		result := prepare(t, command, nil).Run(t.Context(), newHost(t), patience)
		if result.OK != c.ok || !strings.HasPrefix(result.Text, c.starts) || len(result.Text) > 50_000 {
			t.Errorf("%s gives %t and %d bytes: %.200q", c.script, result.OK, len(result.Text), result.Text)
		}
	}
}

func TestAHungCommandTimesOut(t *testing.T) {
	result := prepare(t, script("trap '' TERM; sleep 600"), nil).Run(t.Context(), newHost(t), 50*time.Millisecond)
	if result.OK || !strings.Contains(result.Text, "timed out after 50ms") {
		t.Errorf("got %+v", result)
	}
}

func TestNothingThatACommandStartedOutlivesTheCall(t *testing.T) {
	if runtime.GOOS != "linux" {
		return // Only Linux lets a process adopt orphans.
	}
	for _, last := range []string{"exit 0", "sleep 600", "kill -KILL 0"} {
		fifo := filepath.Join(t.TempDir(), "pid")
		must(t, syscall.Mkfifo(fifo, 0o600))
		command := script(`setsid sh -c 'sleep 600 & echo $! >` + fifo + `'; ` + last)
		ctx, cancel := context.WithCancel(t.Context())
		results := make(chan action.Result)
		prepared := prepare(t, command, nil)
		host := newHost(t)
		go func() { results <- prepared.Run(ctx, host, patience) }()
		text, err := os.ReadFile(fifo)
		must(t, err)
		pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
		must(t, err)
		if last == "sleep 600" {
			cancel()
		}
		result := <-results
		cancel()
		if isAlive := syscall.Kill(pid, 0) == nil; isAlive || result.OK != (last == "exit 0") {
			t.Errorf("after %q the result is %+v, and the orphan is alive: %t", last, result, isAlive)
		}
	}
}

func TestAKilledCommandDoesNotShowTheStartOfASecret(t *testing.T) {
	command := script(`printf 'using %.12s' "$TOKEN"; kill -KILL $$`)
	result := prepare(t, command, nil).Run(t.Context(), newHost(t), patience)
	if !strings.HasSuffix(result.Text, "\nusing ") {
		t.Errorf("got %q", result.Text)
	}
}

func TestASecretThatTheCapCutsIsNotShownInPart(t *testing.T) {
	for shown := 1; shown <= len(token); shown += 3 {
		padding := strconv.Itoa(40_000 - shown)
		command := script(`yes | head -c ` + padding + `; echo "$TOKEN and more"; echo "$TOKEN" >&2`)
		result := prepare(t, command, nil).Run(t.Context(), newHost(t), patience)
		before, _, isCut := strings.Cut(result.Text, "\n[cut:")
		if !isCut || strings.HasSuffix(before, token[:shown]) || strings.Contains(result.Text, token) {
			t.Errorf("with %d characters before the cap, the result ends in %q", shown, result.Text[39_950:])
		}
	}
}
