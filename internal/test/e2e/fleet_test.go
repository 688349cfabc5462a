// Package e2e_test runs the real fleet and fleet-hook against real Claude Code builds.
package e2e_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"fleet/internal/hook"
	"fleet/internal/state"
	"fleet/internal/verify/probe"
	"fleet/internal/verify/probe/probetest"
)

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == serveFlag {
		serveMCP(os.Stdin, os.Stdout)
		return
	}
	probetest.Main(m)
}

// message is the role's, and holds what a shell or JSON could trip on.
const message = "Docs can't do \"that\" $(ever).\nAsk Zoë."

// asker is a subagent that leaves dontAsk.
const asker probe.Agent = "asker"

// site is a scratch machine: a home, a manifest with the role docs, and its own
// copy of the hook.
type site struct {
	*testing.T
	build               probetest.Build
	top, home, dir, tmp string
	// wrap is a command that fleet and the build are started through.
	wrap []string
}

// newSite gives the role the keys in yaml. It is neither synced nor trusted.
func newSite(t *testing.T, build probetest.Build, yaml string) *site {
	t.Helper()
	top := probetest.Dir(t)
	s := &site{
		T:     t,
		build: build,
		top:   top,
		home:  top + "/home",
		dir:   top + "/fleet/roles/docs",
		tmp:   probetest.ShortDir(t),
	}
	quoted, err := json.Marshal(message)
	s.must(err)
	keys := strings.ReplaceAll("\nmessage: "+string(quoted)+"\n"+yaml, "\n", "\n  ")
	s.put("fleet/manifest.yaml", "options: {hook: ../fleet-hook}\nroles:\n- name: docs"+keys)
	s.putAgent("asker", "default")
	s.must(os.Mkdir(s.home, 0o700))
	s.must(os.Symlink(probetest.Program(t, "fleet-hook"), top+"/fleet-hook"))
	return s
}

// newLockedSite is newSite, synced and trusted.
func newLockedSite(t *testing.T, build probetest.Build, yaml string) *site {
	t.Helper()
	s := newSite(t, build, yaml)
	s.fleet(0, "sync")
	s.fleet(0, "trust")
	return s
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) put(name, content string) string {
	s.Helper()
	return probetest.Put(s, filepath.Join(s.top, name), content)
}

// putAgent gives the role a subagent that runs in mode.
func (s *site) putAgent(name, mode string) {
	s.Helper()
	definition := "---\nname: " + name + "\ndescription: Works\npermissionMode: " + mode + "\n---\nWork.\n"
	s.put("fleet/roles/docs/.claude/agents/"+name+".md", definition)
}

func (s *site) exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func (s *site) env() map[string]string {
	return map[string]string{
		"FLEET_MANIFEST":    s.top + "/fleet/manifest.yaml",
		"FLEET_MANAGED_DIR": s.top + "/managed",
		"FLEET_CLAUDE":      s.build.Path,
	}
}

func (s *site) command(args ...string) *exec.Cmd {
	command := slices.Concat(s.wrap, []string{probetest.Program(s, "fleet")}, args)
	cmd := exec.CommandContext(s.Context(), command[0], command[1:]...)
	cmd.Dir = s.top
	cmd.Env = []string{"HOME=" + s.home, "TMPDIR=" + s.tmp, "PATH=" + os.Getenv("PATH")}
	for name, value := range s.env() {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd
}

// output is what fleet printed.
type output struct{ stdout, stderr string }

// fleet runs fleet, and requires that it exit with code.
func (s *site) fleet(code int, args ...string) output {
	s.Helper()
	var stdout, stderr strings.Builder
	cmd := s.command(args...)
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != code {
		s.Fatalf("fleet %q: want exit %d, got %v\n%s%s", args, code, err, &stdout, &stderr)
	}
	return output{stdout.String(), stderr.String()}
}

func (s *site) wantText(got string, parts ...string) {
	s.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			s.Errorf("no %q in:\n%s", part, got)
		}
	}
}

// start makes a plain launch in the role's folder.
func (s *site) start(args ...string) *probe.Session {
	s.Helper()
	return probetest.Start(s, probe.Config{
		Command:       slices.Concat(s.wrap, []string{s.build.Path}, args),
		Dir:           s.dir,
		Home:          s.home,
		PromptTimeout: probetest.PromptTimeout,
	})
}

func (s *site) log() (records []hook.Record) {
	s.Helper()
	data, err := os.ReadFile(state.Dir(s.top + "/fleet/.fleet").LogFile("docs"))
	if !errors.Is(err, fs.ErrNotExist) {
		s.must(err)
	}
	for line := range bytes.Lines(data) {
		records = append(records, hook.Record{})
		s.must(json.Unmarshal(line, &records[len(records)-1]))
	}
	return records
}

// wantRefused has agent make call, and requires that it hears the role's message
// and that the log gains one line, which is returned.
func (s *site) wantRefused(session *probe.Session, agent probe.Agent, call probe.ToolUse) hook.Record {
	s.Helper()
	before := len(s.log())
	got := probetest.Try(s, session, agent, call)
	added := s.log()[before:]
	if !got.Failed || got.Waited || !strings.Contains(got.Heard, message) || len(added) != 1 {
		s.Errorf("%v by %q: got %+v, and the log lines %+v", call, agent, got, added)
		return hook.Record{}
	}
	return added[0]
}
