package e2e_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"fleet/internal/verify/probe"
	"fleet/internal/verify/probe/probetest"
	"fleet/internal/verify/probe/scripted"
)

// scriptedRun is a program that runs to its end, with a model that makes a fixed list of calls.
type scriptedRun struct {
	code           int
	stdout, stderr string
	results        []scripted.Result
	// last is the model's last request, which holds the whole conversation.
	last *scripted.Turn
	// subagents holds the requests of subagents.
	subagents []*scripted.Turn
}

// play runs cmd against a model that makes the calls.
func (s *site) play(cmd *exec.Cmd, calls ...probe.ToolUse) scriptedRun {
	s.Helper()
	model := probetest.StartModel(s, calls...)
	var stdout, stderr strings.Builder
	cmd.Env = append(cmd.Env, model.Environment(s.home, probetest.ShortDir(s))...)
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	_ = cmd.Run() // The exit code says how it went.
	results, last := model.Conversation()
	return scriptedRun{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String(), results, last, model.Subagents()}
}

// failures says of each call whether it was refused or failed.
func (r scriptedRun) failures() (failed []bool) {
	for _, result := range r.results {
		failed = append(failed, result.IsError)
	}
	return failed
}

// plain returns the command for a headless start without fleet.
func (s *site) plain(dir string) *exec.Cmd {
	cmd := exec.CommandContext(s.Context(), s.build.Path, "-p", "Work.")
	cmd.Dir = dir
	return cmd
}

// wantRuns requires that the main agent's calls succeed.
func (s *site) wantRuns(session *probe.Session, calls ...probe.ToolUse) {
	s.Helper()
	for _, call := range calls {
		if got := probetest.Try(s, session, probe.Main, call); got.Failed {
			s.Errorf("%v: %s", call, got.Result)
		}
	}
}

// installFakeBuild puts a script in place of the build. It answers --version, and otherwise runs script.
func (s *site) installFakeBuild(version, script string) {
	s.Helper()
	answerVersion := `if [ "$1" = --version ]; then echo '` + version + ` (Claude Code)'; exit; fi`
	s.build.Path = s.put("claude", "#!/bin/sh\n"+answerVersion+"\n"+script)
}

// edit replaces text in the manifest.
func (s *site) edit(before, after string) {
	s.Helper()
	text := s.read("fleet/manifest.yaml")
	s.wantText(text, before)
	s.put("fleet/manifest.yaml", strings.Replace(text, before, after, 1))
}

func (s *site) read(name string) string {
	s.Helper()
	data, err := os.ReadFile(filepath.Join(s.top, name))
	s.must(err)
	return string(data)
}

// decode runs fleet with --json, and reads its output into result.
func (s *site) decode(result any, args ...string) {
	s.Helper()
	s.must(json.Unmarshal([]byte(s.fleet(0, append(args, "--json")...).stdout), result))
}
