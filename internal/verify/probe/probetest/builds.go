// Package probetest gives tests the pinned Claude Code builds, and fleet's own
// programs to point at them.
package probetest

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"fleet/internal/verify/probe"
)

// The pinned packages. scripts/test reads their versions from these lines.
const (
	// Old is the build on which a background fork waits for a person.
	Old = "2.1.282"
	// New is a later one.
	New = "2.1.358"
	// sdkVersion is that of the Agent SDK.
	sdkVersion = "0.3.358"
)

// Build is an installed Claude Code.
type Build struct {
	Version string
	Path    string
}

// installed returns the folder that FLEET_TEST_BUILDS names. Without that variable it
// skips the test, or fails it if CI is set.
func installed(tb testing.TB) string {
	tb.Helper()
	if testing.Short() {
		tb.Skip("needs a real Claude Code build, which -short leaves out")
	}
	dir := os.Getenv("FLEET_TEST_BUILDS")
	if dir == "" {
		const reason = "needs a real Claude Code build, and FLEET_TEST_BUILDS is not set; use scripts/test"
		if os.Getenv("CI") != "" {
			tb.Fatal(reason)
		}
		tb.Skip(reason)
	}
	return dir
}

// SDK returns the path of the Agent SDK's module.
func SDK(tb testing.TB) string {
	tb.Helper()
	prefix := filepath.Join(installed(tb), "sdk-"+sdkVersion)
	return filepath.Join(prefix, "node_modules", "@anthropic-ai", "claude-agent-sdk", "sdk.mjs")
}

// Find returns a pinned build.
func Find(tb testing.TB, version string) Build {
	tb.Helper()
	// npm installs the one package that fits the platform.
	pattern := filepath.Join("node_modules", "@anthropic-ai", "claude-code-*", "claude")
	prefix := filepath.Join(installed(tb), "claude-"+version)
	found, _ := fs.Glob(os.DirFS(prefix), pattern)
	if len(found) == 0 {
		tb.Fatalf("%s holds no Claude Code; remove it and run scripts/test", prefix)
	}
	return Build{version, filepath.Join(prefix, found[0])}
}

// Each runs test on every pinned build, in parallel.
func Each(t *testing.T, test func(*testing.T, Build)) {
	t.Helper()
	for _, version := range []string{Old, New} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			test(t, Find(t, version))
		})
	}
}

// Isolated is the built-in subagent, started in a git worktree of its own.
const Isolated probe.Agent = "isolation=worktree"

// PromptTimeout outlasts the time that Claude Code gives fleet's hook, so a prompt
// that stands this long is not one that the hook is about to withdraw.
const PromptTimeout = 8 * time.Second

// timeout is how long a build gets for one step, and allows for a busy machine.
const timeout = 3 * time.Minute

// Start starts a session that ends with the test.
func Start(tb testing.TB, launch probe.Config) *probe.Session {
	tb.Helper()
	launch.Timeout = timeout
	session, err := probe.Start(launch)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if err := session.Close(); err != nil {
			tb.Error(err)
		}
	})
	return session
}

// Try is [probe.Session.Try] for a call that must reach an outcome.
func Try(tb testing.TB, session *probe.Session, agent probe.Agent, call probe.ToolUse) probe.Outcome {
	tb.Helper()
	outcome, err := session.Try(tb.Context(), agent, call)
	if err != nil {
		tb.Fatalf("%s %v: %v", call.Tool, call.Input, err)
	}
	return outcome
}
