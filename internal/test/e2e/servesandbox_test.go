//go:build linux && sandbox

package e2e_test

import (
	"os"
	"strings"
	"testing"

	"fleet/internal/verify/probe"
	"fleet/internal/verify/probe/probetest"
)

func TestACommandInTheSandboxCannotReachTheActionsEvenWithTheKey(t *testing.T) {
	t.Parallel()
	build := probetest.Find(t, probetest.New) // The older build is not run with Unix sockets.
	const role = "allow: [mcp__fleet__note, Bash, Edit(/**)]\nvars: {pr: '1'}\nconfine: {unix_sockets: true}"
	s := newSite(t, build, role)
	s.wrap = probetest.AsOrdinaryUser()
	s.addActions()
	script := s.put("clone/call", callByHand)
	session := s.runIn(s.top + "/clone")
	s.wantRuns(session, noteCall("by the agent"))

	bridge := s.bridgeOf(s.newestRun().ID)
	try := func() string {
		call := probe.Bash(script + " '" + noteByHand + "' " + strings.Join(bridge, " "))
		return probetest.Try(s, session, probe.Main, call).Result
	}
	s.wantText(try(), "cannot reach the actions", ".key")
	key, err := os.ReadFile(bridge[len(bridge)-1])
	s.must(err)
	bridge[len(bridge)-1] = s.put("clone/leaked", string(key))
	s.wantText(try(), "cannot reach the actions", "connection refused")
	if got := s.read("notes"); got != "1 by the agent\n" {
		t.Errorf("the notes are %q", got)
	}
}
