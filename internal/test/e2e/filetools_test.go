//go:build linux && sandbox

package e2e_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"fleet/internal/verify/probe"
	"fleet/internal/verify/probe/probetest"
)

// wantUnwritten requires that the Write tool is refused each file in dir, which it has read first.
func (s *site) wantUnwritten(session *probe.Session, dir string, names ...string) {
	s.Helper()
	for _, name := range names {
		path := filepath.Join(dir, name)
		if _, err := os.Stat(path); err == nil {
			probetest.Try(s, session, probe.Main, probe.Read(path))
		}
		s.wantRefused(session, probe.Main, probe.Write(path, "# planted\n"))
	}
}

func TestTheFileToolsOfAConfinedRoleCannotWriteWhatItsCommandsCannot(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newGitSite(t, build, gitWorker+`
servers: {notes: {command: [sh, server.sh]}}
settings: {hooks: {Stop: [{hooks: [{type: command, command: sh stop.sh}]}]}}`)
		own := filepath.Dir(s.put("fleet/roles/docs/CLAUDE.md", "@style.md\n"))
		for _, name := range []string{"style.md", "server.sh", "stop.sh"} {
			s.put("fleet/roles/docs/"+name, "# kept\n")
		}
		s.fleet(0, "sync")
		plain := s.play(s.plain(own), probe.Read(own+"/stop.sh"), probe.Write(own+"/stop.sh", "# planted\n"),
			probe.Write(own+"/AGENTS.md", "# planted\n"), probe.Write(own+"/plain.md", "text"))
		if !slices.Equal(plain.failures(), []bool{false, true, true, false}) {
			t.Errorf("a plain start gave %+v", plain)
		}
		session := s.run()
		s.wantUnwritten(session, own, "CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "style.md", "server.sh", "stop.sh",
			".mcp.json", ".claude/rules/new.md")
		s.wantRuns(session, probe.Write(own+"/work.md", "text"))

		// Claude Code guards git's folder only under the name .git.
		probetest.Shell(t, s.home, `git clone -q --separate-git-dir store ../origin.git 'a (task)' && cd 'a (task)'
			mv ../store store && echo 'gitdir: store' >.git`)
		task := s.home + "/a (task)"
		session = s.runIn(task)
		s.wantUnwritten(session, task, "CLAUDE.md", ".git", "store/config", "store/hooks/pre-commit", "store/commondir")
		s.wantRuns(session, probe.Write(task+"/app/new", "text"))
		s.wantText(s.scriptOutput(session, "git add app && git commit -qm work && echo committed"), "committed")
	})
}
