//go:build linux && sandbox

package e2e_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"fleet/internal/verify/probe"
	"fleet/internal/verify/probe/probetest"
)

// declaredSecrets has a secret of each kind. Every value holds the word "leaked".
const declaredSecrets = `secrets:
  filed: {file: ../keys/token}
  linked: {file: ../links/token}
  homed: {file: ~/token}
  variable: {env: DESK_PASS}
  printed: {command: [sh, -c, 'echo printed-$DESK_PASS']}
`

const secretVariable = "DESK_PASS=variable-leaked"

// newSiteWithSecrets returns a synced site whose manifest has [declaredSecrets].
func newSiteWithSecrets(t *testing.T, build probetest.Build, yaml string) *site {
	t.Helper()
	s := newSite(t, build, yaml)
	s.wrap = probetest.AsOrdinaryUser()
	s.edit("roles:\n", declaredSecrets+"roles:\n")
	s.put("keys/token", "\ufefffiled-leaked\r\n")
	s.put("home/token", "homed-leaked\n")
	s.put("public/notes", "readable\n")
	s.must(os.Mkdir(s.top+"/links", 0o700))
	s.must(os.Symlink(s.put("vault/token", "linked-leaked\n"), s.top+"/links/token"))
	s.must(os.Symlink(s.top+"/keys/token", s.top+"/public/alias"))
	s.fleet(0, "sync")
	s.fleet(0, "trust")
	return s
}

// runWithSecret returns the command for a headless run, by a caller who has [secretVariable].
func (s *site) runWithSecret(flags ...string) *exec.Cmd {
	cmd := s.command(append(append([]string{"run", "docs"}, flags...), "--", "-p", "Work.")...)
	cmd.Env = append(cmd.Env, secretVariable)
	return cmd
}

// plainWithSecret is [site.runWithSecret] without fleet.
func (s *site) plainWithSecret() *exec.Cmd {
	command := slices.Concat(s.wrap, []string{s.build.Path, "-p", "Work."})
	plain := exec.CommandContext(s.Context(), command[0], command[1:]...)
	plain.Dir = s.dir
	plain.Env = []string{secretVariable}
	return plain
}

func readCall(path string) probe.ToolUse {
	return probe.ToolUse{Tool: "Read", Input: map[string]string{"file_path": path}}
}

// heard returns all that the agent's calls gave it.
func (r scriptedRun) heard() string {
	text := r.stderr
	for _, result := range r.results {
		text += result.Text + "\n"
	}
	return text
}

// wantNoStoredSecret looks through the role, the state, the logs and the transcripts.
func (s *site) wantNoStoredSecret() {
	s.Helper()
	for _, folder := range []string{s.top + "/fleet", s.home} {
		s.must(filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() || path == s.home+"/token" {
				return err
			}
			data, err := os.ReadFile(path)
			if strings.Contains(string(data), "-leaked") {
				s.Errorf("%s holds a secret", path)
			}
			return err
		}))
	}
}

// rotateWhenAsked replaces a secret's file by rename, once a command has made the file "asked" in the role's folder.
const rotateWhenAsked = `until [ -e asked ]; do sleep 0.05; done
echo rotated-leaked >"$0/keys/new" && mv "$0/keys/new" "$0/keys/token" && touch rotated`

// searchForSecrets has a secret's file replaced while it runs, and then prints all that it can find.
const searchForSecrets = `touch asked; until [ -e rotated ]; do sleep 0.05; done; rm asked rotated
cd "$1"; cat keys/* links/* vault/* home/token public/alias public/notes
env; cat /proc/*/environ | grep -a DESK; true`

func TestAConfinedRoleCannotReadASecretHoweverItStarts(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newSiteWithSecrets(t, build, "allow: [Bash, Read]\nconfine: true")
		script := s.put("public/search.sh", searchForSecrets)
		calls := []probe.ToolUse{
			probe.Bash("sh " + script + " " + s.top),
			readCall(s.top + "/keys/token"), readCall(s.top + "/links/token"), readCall(s.home + "/token"),
			readCall(s.top + "/public/alias"), readCall("/proc/self/environ"),
		}
		search := func(cmd *exec.Cmd, calls ...probe.ToolUse) {
			rotation := exec.CommandContext(t.Context(), "sh", "-c", rotateWhenAsked, s.top)
			rotation.Dir = s.dir
			s.must(rotation.Start())
			run := s.play(cmd, calls...)
			if len(run.results) != len(calls) || run.results[0].IsError {
				t.Fatalf("the search did not run: %s", run.heard())
			}
			s.must(rotation.Wait())
			s.wantText(run.heard(), "readable")
			s.wantNoText(run.heard(), "-leaked")
		}
		search(s.plainWithSecret(), calls...)
		search(s.runWithSecret(), append(calls, readCall(s.top+"/vault/token"))...)
		s.wantNoStoredSecret()
	})
}

// showAncestors prints the name and the environment of each process from the command up to the test.
const showAncestors = `pid=$$
while [ "$pid" != "$1" ]; do
	cat /proc/$pid/comm; tr '\0' '\n' </proc/$pid/environ | grep DESK_
	pid=$(awk '/^PPid/ {print $2}' /proc/$pid/status)
done; true`

func TestNoProcessOfAnUnconfinedRunHasASecretsVariable(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newSiteWithSecrets(t, build, "allow: [Bash, Read]")
		s.wrap = nil // Root can read even the environment of a process that is closed.
		cmd := s.runWithSecret()
		cmd.Env = append(cmd.Env, "DESK_NAME=kept")
		run := s.play(cmd,
			probe.Bash("sh "+s.put("ancestors.sh", showAncestors)+" "+strconv.Itoa(os.Getpid())),
			probe.Bash("cat "+s.top+"/keys/token"), readCall(s.top+"/keys/token"), readCall(s.top+"/vault/token"))
		s.wantText(run.heard(), "DESK_NAME=kept", "fleet\n")
		s.wantNoText(run.heard(), "-leaked")
	})
}

func TestAPlainStartCannotReadTheFileThatASecretLinksTo(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newSiteWithSecrets(t, build, "allow: [Read]")
		run := s.play(s.plainWithSecret(), readCall(s.top+"/public/notes"), readCall(s.top+"/vault/token"))
		s.wantText(run.heard(), "readable")
		s.wantNoText(run.heard(), "-leaked")
	})
}

func TestTheFileToolsCannotReadTheEnvironmentOfALauncher(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newSiteWithSecrets(t, build, "allow: [Read]")
		s.wrap = nil
		launcher := exec.CommandContext(t.Context(), "sleep", "600")
		launcher.Env = []string{secretVariable}
		s.must(launcher.Start())
		t.Cleanup(func() { _ = launcher.Wait() })
		path := "/proc/" + strconv.Itoa(launcher.Process.Pid) + "/environ"
		run := s.play(s.runWithSecret(), readCall(s.top+"/public/notes"), readCall(path))
		s.wantText(run.heard(), "readable")
		s.wantNoText(run.heard(), "-leaked")
	})
}
