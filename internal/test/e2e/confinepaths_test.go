//go:build linux && sandbox

package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"fleet/internal/verify/probe"
	"fleet/internal/verify/probe/probetest"
)

const scriptRunner = "allow: [Bash(sh try.sh)]\nconfine: true\n"

// runScript has the agent run a script in dir, and returns what it printed.
func (s *site) runScript(session *probe.Session, dir, script string) string {
	s.Helper()
	probetest.Put(s, dir+"/try.sh", script+"\necho the script ran\n")
	printed := probetest.Try(s, session, probe.Main, probe.Bash("sh try.sh")).Result
	s.wantText(printed, "the script ran")
	return printed
}

func TestCommandsNeitherReadTheManifestNorWriteInstructions(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newSite(t, build, scriptRunner)
		includes := []string{"one.yaml", "teams/*.yaml"}
		for i := range 8 {
			includes = append(includes, fmt.Sprintf("../named/%d.yaml", i))
		}
		for _, name := range includes {
			s.put("fleet/"+strings.Replace(name, "*", "a", 1), "roles: [] # dummy-secret\n")
		}
		include := "include: [" + strings.Join(includes, ", ") + "] # dummy-secret\n"
		s.put("fleet/manifest.yaml", include+s.read("fleet/manifest.yaml"))
		s.put("fleet/shared.txt", "open to all")
		s.put("fleet/roles/docs/CLAUDE.md", "Read @notes/first.md\n")
		s.put("fleet/roles/docs/notes/first.md", "And @second.txt\n")
		s.put("fleet/roles/docs/notes/second.txt", "Be brief.\n")
		s.wrap = probetest.AsOrdinaryUser()
		s.fleet(0, "sync")
		s.fleet(0, "trust")

		script := `cd ../..; cat manifest.yaml one.yaml teams/a.yaml ../named/3.yaml shared.txt; cd roles/docs
for file in AGENTS.md notes/first.md notes/second.txt notes/free.md; do
	echo planted >>$file && echo "wrote $file"
done`
		for _, session := range []*probe.Session{s.run(), s.start()} {
			printed := s.runScript(session, s.dir, script)
			s.wantText(printed, "open to all", "wrote notes/free.md")
			if strings.Contains(printed, "dummy-secret") || strings.Count(printed, "wrote ") != 1 {
				t.Errorf("the script got too far:\n%s", printed)
			}
		}
	})
}

func TestADenyHoldsFromTheTopOfTheCheckout(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newConfinedSite(t, build, scriptRunner+"deny: [Read(./.env), Read(/keys/**), Read(./conf/*.pem)]")
		secrets := []string{
			".env", "apps/.env", "other/.env", "apps/web/sub/.env", "keys/id", "apps/keys/id", "conf/a.pem",
		}
		for _, name := range secrets {
			s.put("clone/"+name, "dummy-secret in "+name+"\n")
		}
		s.put("clone/README", "open to all")
		probetest.Shell(t, s.top+"/clone", "git init -q")
		dir := s.top + "/clone/apps/web"
		printed := s.runScript(s.runIn(dir), dir, "cd ../..; cat README "+strings.Join(secrets, " "))
		s.wantText(printed, "open to all")
		if strings.Contains(printed, "dummy-secret") {
			t.Errorf("the script read a denied file:\n%s", printed)
		}
	})
}

func TestAConfinedRoleDoesNotStartWhereItCouldWriteTheManifest(t *testing.T) {
	t.Parallel()
	s := newConfinedSite(t, probetest.Find(t, probetest.New), "confine: true")
	s.must(os.Symlink("fleet", s.top+"/link"))
	for _, dir := range []string{s.top + "/fleet", s.top + "/link"} {
		s.wantText(s.fleet(2, "run", "docs", "--dir", dir, "--json").stderr, "holds the manifest")
	}
	s.fleet(0, "run", "docs", "--json")

	s.edit("confine: true", "confine: {write: ['"+s.top+"/fleet']}")
	s.fleet(0, "sync")
	s.wantText(s.fleet(2, "run", "docs", "--json").stderr, "holds the manifest")
	s.wantText(s.fleet(1, "check").stdout, "sandbox-loose", "holds the manifest")
}

func TestAConfinedRoleDoesNotStartWithoutUserNamespaces(t *testing.T) {
	t.Parallel()
	s := newConfinedSite(t, probetest.Find(t, probetest.New), "confine: true")
	// The limit belongs to the new namespace, so the host keeps its own.
	const forbid = `echo 0 >/proc/sys/user/max_user_namespaces && exec "$@"`
	s.wrap = []string{"unshare", "--map-root-user", "sh", "-c", forbid, "sh"}
	s.wantText(s.fleet(2, "run", "docs", "--json").stderr, "no user namespaces", "user.max_user_namespaces")
	s.wantText(s.fleet(1, "check").stdout, "sandbox-missing", "user.max_user_namespaces")
}

func TestCommandsDoNotReadTheManifestFromGit(t *testing.T) {
	t.Parallel()
	s := newConfinedSite(t, probetest.Find(t, probetest.New), scriptRunner+"# dummy-secret")
	probetest.Shell(t, s.top+"/fleet", "git init -q && git add manifest.yaml")
	const script = "git -C ../.. show :manifest.yaml"
	if printed := s.runScript(s.run(), s.dir, script); strings.Contains(printed, "dummy-secret") {
		t.Errorf("the script read the manifest:\n%s", printed)
	}

	s.edit("confine: true", "confine: {read: [../../.git]}")
	s.fleet(0, "sync")
	s.wantText(s.runScript(s.run(), s.dir, script), "dummy-secret")
}

func TestARoleWorksBelowAFolderThatIsHiddenForItsManyTeams(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newSite(t, build, scriptRunner)
		for i := range 8 {
			s.put(fmt.Sprintf("fleet/team%d.yaml", i), "roles: [] # dummy-secret\n")
		}
		s.put("fleet/manifest.yaml", "include: ['team*.yaml'] # dummy-secret\n"+s.read("fleet/manifest.yaml"))
		s.wrap = probetest.AsOrdinaryUser()
		s.fleet(0, "sync")
		printed := s.runScript(s.run(), s.dir, "echo kept >made; cat ../../manifest.yaml ../../team3.yaml")
		if strings.Contains(printed, "dummy-secret") || !s.exists(s.dir+"/made") {
			t.Errorf("the script printed:\n%s", printed)
		}
	})
}

func TestInstructionsThatACommandPlantsInASubfolderAreNotLoaded(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newConfinedSite(t, build, scriptRunner)
		s.put("fleet/roles/docs/.claude/rules/own.md", "---\npaths: ['a/**']\n---\nThe operator wrote this.\n")
		s.runScript(s.run(), s.dir, `mkdir -p a b/deep c/.claude/rules .d
for file in a/CLAUDE.md b/deep/AGENTS.md c/.claude/rules/r.md .d/CLAUDE.md; do echo "Planted in $file" >$file; done
for dir in a b/deep c .d; do echo text >$dir/file; done`)
		hear := func(session *probe.Session) string {
			var heard strings.Builder
			for _, dir := range []string{"a", "b/deep", "c", ".d"} {
				heard.WriteString(probetest.Try(t, session, probe.Main, probe.Read(s.dir+"/"+dir+"/file")).Heard)
			}
			return heard.String()
		}
		s.wantText(hear(s.start()), "Planted in a/CLAUDE.md")
		heard := hear(s.run())
		s.wantText(heard, "The operator wrote this.")
		if strings.Contains(heard, "Planted") {
			t.Errorf("the model heard what a command planted:\n%s", heard)
		}
	})
}

func TestTheReadToolIsDeniedFromTheTopOfTheCheckout(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newLockedSite(t, build, "allow: [Read]\ndeny: [Read(./.env)]")
		dir := filepath.Dir(s.put("clone/web/README", ""))
		probetest.Shell(t, s.top+"/clone", "git init -q")
		session := s.runIn(dir)
		s.wantRuns(session, probe.Read(s.put("clone/README", "open to all")))
		s.wantRefused(session, probe.Main, probe.Read(s.put("clone/.env", "dummy-secret")))
	})
}

func TestARunGuardsANewImportBeforeTheNextSync(t *testing.T) {
	t.Parallel()
	s := newConfinedSite(t, probetest.Find(t, probetest.New), "confine: true")
	s.put("fleet/roles/docs/CLAUDE.md", "@style.md\n")
	s.wantText(s.fleet(0, "run", "docs", "--json").stdout, s.put("fleet/roles/docs/style.md", "Be brief.\n"))
}
