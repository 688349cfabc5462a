package e2e_test

import (
	"crypto/rand"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"fleet/internal/jsonedit"
	"fleet/internal/probe"
	"fleet/internal/probe/probetest"
	"fleet/internal/probe/scripted"
)

// scriptedRun is a program that runs to its end, with a model that makes a fixed list of calls.
type scriptedRun struct {
	code           int
	stdout, stderr string
	results        []scripted.Result
	// last is the model's last request, which holds the whole conversation.
	last *scripted.Turn
}

// play runs cmd, and has the model make each call in a turn of its own.
func (s *site) play(cmd *exec.Cmd, calls ...probe.Call) (run scriptedRun) {
	s.Helper()
	model, err := scripted.Listen("dummy")
	s.must(err)
	defer model.Close()
	for name, value := range (probe.Launch{Home: s.home}).Environment(model, probetest.Dir(s)) {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	ended := make(chan error, 1)
	go func() { ended <- cmd.Run() }()
	var made []scripted.ToolUse
	for {
		select {
		case <-ended:
			run.code, run.stdout, run.stderr = cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()
			return run
		case run.last = <-model.Turns:
		}
		if len(made) > 0 {
			run.results = append(run.results, run.last.Results(made[len(made)-1])...)
		}
		if len(made) == len(calls) {
			run.last.Reply()
			continue
		}
		next := calls[len(made)]
		made = append(made, scripted.ToolUse{ID: "toolu_" + rand.Text(), Tool: next.Tool, Input: jsonedit.Encode(next.Input)})
		run.last.Reply(made[len(made)-1])
	}
}

// failures says of each call whether it was refused or failed.
func (r scriptedRun) failures() (failed []bool) {
	for _, result := range r.results {
		failed = append(failed, result.IsError)
	}
	return failed
}

// plain returns the command for a headless start without fleet.
func (s *site) plain(dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.Context(), s.build.Path, append(args, "-p", "Work.")...)
	cmd.Dir = dir
	return cmd
}

// wantRuns requires that the main agent's calls succeed.
func (s *site) wantRuns(session *probe.Session, calls ...probe.Call) {
	s.Helper()
	for _, call := range calls {
		if got := probetest.Try(s, session, probe.Main, call); got.Failed {
			s.Errorf("%v: %s", call, got.Result)
		}
	}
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
func (s *site) decode(result any, code int, args ...string) {
	s.Helper()
	s.must(json.Unmarshal([]byte(s.fleet(code, append(args, "--json")...).stdout), result))
}
