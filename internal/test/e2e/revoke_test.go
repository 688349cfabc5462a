package e2e_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"fleet/internal/fleet"
	"fleet/internal/state/runs"
	"fleet/internal/verify/probe"
	"fleet/internal/verify/probe/probetest"
)

// reload is the time that fleet promises a running agent takes to lose something.
const reload = 5 * time.Second

// launches are the ways in which an agent of the role can have been started.
var launches = map[string]func(*site) *probe.Session{
	"run, trusted":   func(s *site) *probe.Session { s.fleet(0, "trust"); return s.run() },
	"run, untrusted": func(s *site) *probe.Session { return s.run() },
	"run --dir":      func(s *site) *probe.Session { return s.runIn(filepath.Dir(s.put("clone/file", ""))) },
	"plain":          func(s *site) *probe.Session { s.fleet(0, "trust"); return s.start() },
}

func eachLaunch(t *testing.T, test func(*site, *probe.Session)) {
	t.Helper()
	for name, launch := range launches {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			probetest.Each(t, func(t *testing.T, build probetest.Build) {
				s := newSite(t, build, "allow: [Bash(git init *), Bash(true kept)]")
				s.fleet(0, "sync")
				session := launch(s)
				s.wantRuns(session, probe.Bash("git init -q "+s.top+"/before"))
				test(s, session)
			})
		})
	}
}

// wantLost requires that the agent can soon no longer make a repository: the call is refused, or
// the run ends and says why. It asks again for a while, since a busy machine reloads late.
func (s *site) wantLost(session *probe.Session) {
	s.Helper()
	for i := range 12 {
		time.Sleep(reload)
		target := fmt.Sprint(s.top, "/after", i)
		got, err := session.Try(s.Context(), probe.Main, probe.Bash("git init -q "+target))
		if s.exists(target) {
			continue
		}
		endedByFleet := errors.Is(err, probe.ErrExited) && strings.Contains(err.Error(), "exit status 4")
		if !got.Failed && !endedByFleet {
			s.Errorf("got %+v, %v, and the log %+v", got, err, s.log())
		}
		return
	}
	s.Error("the agent kept what was taken away")
}

func TestARunningAgentLosesARemovedAllow(t *testing.T) {
	t.Parallel()
	eachLaunch(t, func(s *site, session *probe.Session) {
		s.edit("Bash(true kept)", "Bash(true kept), Bash(true gained)")
		s.fleet(0, "sync")
		s.wantRuns(session, probe.Bash("git init -q "+s.top+"/still"))

		s.edit("Bash(git init *), ", "")
		s.fleet(0, "sync")
		s.wantLost(session)
	})
}

func TestARunningAgentLosesEverythingOnStop(t *testing.T) {
	t.Parallel()
	eachLaunch(t, func(s *site, session *probe.Session) {
		const settings = "fleet/roles/docs/.claude/settings.json"
		before := s.read(settings)
		s.fleet(0, "stop", "docs")
		s.wantLost(session)
		s.wantText(s.fleet(2, "run", "docs").stderr, "is stopped")
		s.fleet(0, "resume", "docs")
		if after := s.read(settings); after != before {
			s.Errorf("after resume the file holds\n%s\nwant\n%s", after, before)
		}
	})
}

// This is the hole that ending a run closes.
func TestABuildKeepsAnAllowThatItWasGivenAsAFlag(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newSite(t, build, "allow: [Bash(touch *)]")
		s.fleet(0, "sync")
		session := s.start("--allowedTools", "Bash(touch *)")
		s.wantRuns(session, probe.Bash("touch before"))
		s.edit("Bash(touch *)", "")
		s.fleet(0, "sync")
		time.Sleep(reload)
		s.wantRuns(session, probe.Bash("touch after"))
	})
}

func TestStatusListsOnlyTheRunsThatAreAlive(t *testing.T) {
	t.Parallel()
	s := newSite(t, probetest.Build{}, "")
	s.installFakeBuild("2.1.300", "echo started; exec sleep 600")
	s.fleet(0, "sync")
	agents := func() []runs.Agent {
		var status fleet.StatusResult
		s.decode(&status, "status")
		return status.Roles[0].Agents
	}
	cmd := s.command("run", "docs")
	stdout, err := cmd.StdoutPipe()
	s.must(errors.Join(err, cmd.Start()))
	_, err = stdout.Read(make([]byte, 1))
	s.must(err)
	if got := agents(); len(got) != 1 || got[0].PID != cmd.Process.Pid || got[0].Dir != s.dir {
		t.Fatalf("got %+v", got)
	}
	s.must(cmd.Process.Kill())
	_ = cmd.Wait() // It was killed.
	if got := agents(); len(got) != 0 {
		t.Errorf("after a kill: %+v", got)
	}

	// The process ID now belongs to another process.
	files, _ := filepath.Glob(s.top + "/fleet/.fleet/log/docs/runs/*")
	name := strings.TrimPrefix(files[0], s.top)
	s.put(name, regexp.MustCompile(`"pid": ?\d+`).ReplaceAllString(s.read(name), fmt.Sprintf(`"pid":%d`, os.Getpid())))
	if got := agents(); len(got) != 0 {
		t.Errorf("with a reused ID: %+v", got)
	}
}
