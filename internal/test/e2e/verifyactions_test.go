//go:build linux && sandbox

package e2e_test

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"fleet/internal/verify/probe/probetest"
)

func TestVerifyPassesARoleWithActionsAndTouchesNothingReal(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newSite(t, build, "confine: true\nallow: [Bash, Edit(/**), mcp__fleet__post]")
		s.wrap = probetest.AsOrdinaryUser()
		const topKeys = `
secrets:
  github: {file: TOP/secrets/token}
  vault: {command: [touch, TOP/ran]}
actions:
  post: {description: Post, command: [touch, TOP/ran], secrets: {A: github, B: vault}}
  merge: {description: Merge, command: [touch, TOP/ran]}
`
		s.put("fleet/manifest.yaml", s.read("fleet/manifest.yaml")+strings.ReplaceAll(topKeys, "TOP", s.top))
		token := s.put("secrets/token", "dummy-token-of-the-test")
		s.fleet(0, "sync")
		wasOpened := s.watchOpens(token)

		s.wantText(s.fleet(0, "verify", "--as-run", "--verbose").stdout,
			"action post: the build lets the call through",
			"unlisted action: the build refuses",
			"secret github: the build refuses a Read",
			"commands cannot read a dummy secret's file",
			"commands cannot see a dummy secret's variable",
			"commands cannot read "+token,
		)
		if _, err := os.Stat(s.top + "/ran"); err == nil {
			t.Error("an action or a secret's command ran")
		}
		if wasOpened() {
			t.Error("the secret's file was opened")
		}
		s.read("secrets/token")
		if !wasOpened() {
			t.Error("the watch missed an opening of the file")
		}
	})
}

// watchOpens returns a function that reports whether any process has opened a file since it was last asked.
func (s *site) watchOpens(path string) func() bool {
	s.Helper()
	events, err := syscall.InotifyInit1(syscall.IN_NONBLOCK | syscall.IN_CLOEXEC)
	s.must(err)
	s.Cleanup(func() { s.must(syscall.Close(events)) })
	_, err = syscall.InotifyAddWatch(events, path, syscall.IN_OPEN)
	s.must(err)
	return func() bool {
		length, _ := syscall.Read(events, make([]byte, 4096)) // It fails if there is no event.
		return length > 0
	}
}
