package cli_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"fleet/internal/verify/probe/probetest"
)

// scratch is a fleet in a temporary folder, for tests that a script cannot express.
type scratch struct {
	t     *testing.T
	dir   string
	roles int
}

func newScratch(t *testing.T, roles int) *scratch {
	t.Helper()
	s := &scratch{t: t, dir: probetest.Dir(t), roles: roles}
	s.forbid("Bash(first)")
	return s
}

// forbid writes a manifest that denies rule in every role.
func (s *scratch) forbid(rule string) {
	var text strings.Builder
	text.WriteString("forbid: [" + rule + "]\nroles:\n")
	for i := range s.roles {
		fmt.Fprintf(&text, "- name: r%03d\n", i)
	}
	s.putManifest(text.String())
}

func (s *scratch) putManifest(text string) {
	probetest.Put(s.t, filepath.Join(s.dir, "manifest.yaml"), text)
}

// environment returns the only variables that the scratch fleet's programs get.
func (s *scratch) environment() []string {
	return []string{"HOME=" + s.dir + "/home", "FLEET_MANAGED_DIR=" + s.dir + "/managed", "PATH=/usr/bin:/bin"}
}

func (s *scratch) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.t.Context(), probetest.Program(s.t, "fleet"), args...)
	cmd.Dir = s.dir
	cmd.Env = s.environment()
	return cmd
}

// fleet runs a command, and requires its exit code.
func (s *scratch) fleet(code int, args ...string) string {
	s.t.Helper()
	cmd := s.command(args...)
	out, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code {
		s.t.Fatalf("fleet %s: %v, want exit %d\n%s", strings.Join(args, " "), cmd.ProcessState, code, out)
	}
	return string(out)
}

func (s *scratch) settings(i int) string {
	return filepath.Join(s.dir, fmt.Sprintf("roles/r%03d/.claude/settings.json", i))
}

// contents returns each role's file; a missing one is nil.
func (s *scratch) contents() [][]byte {
	all := make([][]byte, s.roles)
	for i := range all {
		all[i], _ = os.ReadFile(s.settings(i))
	}
	return all
}

func (s *scratch) requireContents(want [][]byte) {
	s.t.Helper()
	for i, got := range s.contents() {
		if !bytes.Equal(got, want[i]) || (got == nil) != (want[i] == nil) {
			s.t.Fatalf("%s holds\n%s\nwant\n%s", s.settings(i), got, want[i])
		}
	}
}

// requireWhole returns how many files are new, and requires the rest to be old.
func (s *scratch) requireWhole(old, next [][]byte) (replaced int) {
	s.t.Helper()
	for i, got := range s.contents() {
		if bytes.Equal(got, next[i]) {
			replaced++
		} else if !bytes.Equal(got, old[i]) {
			s.t.Fatalf("%s is neither old nor new:\n%s", s.settings(i), got)
		}
	}
	return replaced
}

func (s *scratch) requireNoStrays() {
	s.t.Helper()
	err := filepath.WalkDir(s.dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || entry.Name() == ".gitignore" {
			return err
		}
		if strings.HasPrefix(entry.Name(), ".") || strings.Contains(entry.Name(), "pending") {
			s.t.Errorf("stray file %s", path)
		}
		return nil
	})
	if err != nil {
		s.t.Fatal(err)
	}
}

// requireFinished runs the sync that follows one that went wrong.
func (s *scratch) requireFinished(want [][]byte) {
	s.t.Helper()
	if out := s.fleet(0, "sync"); strings.Contains(out, "by hand") {
		s.t.Fatalf("the last sync's work was taken for drift:\n%s", out)
	}
	s.requireContents(want)
	s.requireNoStrays()
}

// twoStates syncs the fleet and leaves it with a change to make. It returns the
// files as they are and as they will be.
func (s *scratch) twoStates() (old, next [][]byte) {
	s.fleet(0, "sync")
	old = s.contents()
	for _, data := range old {
		next = append(next, bytes.Replace(data, []byte("Bash(first)"), []byte("Bash(second)"), 1))
	}
	s.forbid("Bash(second)")
	return old, next
}

func skipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("takes many seconds")
	}
}
