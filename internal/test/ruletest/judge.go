package ruletest

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"fleet/internal/rule"
	"fleet/internal/system/realpath"
	"fleet/internal/verify/probe"
	"fleet/internal/verify/probe/probetest"
)

// Policy is the permissions of a role in dontAsk mode.
type Policy struct {
	Allow       []rule.Rule `json:"allow,omitempty"`
	Deny        []rule.Rule `json:"deny,omitempty"`
	Directories []string    `json:"additionalDirectories,omitempty"`
}

// Set returns the model of p at a site.
func (p Policy) Set(s Site) *rule.Set { return rule.NewSet(p.Allow, p.Deny, p.Directories, s.Place) }

// Result is what a build did with a call.
type Result struct {
	// Allowed is Unknown if the call failed for a reason other than the policy, such as
	// an agent that does not exist.
	Allowed rule.Answer
	// Text is what the build answered.
	Text string
}

// callsPerTurn is as many as a build is known to take at once.
const callsPerTurn = 100

// Judge puts calls to one session of a build, and returns a result for each.
//
// No command runs and nothing is fetched. Each MCP tool that is called is served by a
// stub. File tools do run, so their paths must lie in the site, and what they write is undone.
func (s Site) Judge(tb testing.TB, build probetest.Build, policy Policy, calls ...rule.Call) []Result {
	tb.Helper()
	session := s.start(tb, build, policy, calls)
	results := make([]Result, 0, len(calls))
	for len(results) < len(calls) {
		turn, written := s.nextTurn(tb, calls[len(results):])
		restore := s.setAside(tb, written)
		outcomes, err := session.Judge(tb.Context(), turn...)
		must(tb, err)
		restore()
		for _, outcome := range outcomes {
			results = append(results, Result{outcome.Allowed(), outcome.Result})
		}
	}
	must(tb, session.Close())
	return results
}

// CanJudge reports whether [Site.Judge] takes a call. It takes no file tool's path outside
// the site, nor one below a file, on which the tool fails whatever the rules say.
func (s Site) CanJudge(call rule.Call) bool {
	tool, _ := rule.LookupTool(call.Tool)
	if tool.Subject != rule.PathSubject {
		return true
	}
	_, err := os.Lstat(s.Place.Abs(call))
	return !errors.Is(err, syscall.ENOTDIR) && strings.HasPrefix(realpath.Of(s.Place.Abs(call)), s.Root+"/")
}

func (s Site) start(tb testing.TB, build probetest.Build, policy Policy, calls []rule.Call) *probe.Session {
	tb.Helper()
	type permissions struct {
		Policy
		Mode string `json:"defaultMode"`
	}
	settings, err := json.Marshal(map[string]permissions{"permissions": {policy, "dontAsk"}})
	must(tb, err)
	probetest.Put(tb, filepath.Join(s.Place.Project, ".claude", "settings.json"), string(settings))
	return probetest.Start(tb, probe.Config{
		Command: []string{build.Path, "--strict-mcp-config", "--no-session-persistence"},
		Dir:     s.Place.Project, Home: s.Place.Home, Inert: true, Servers: probe.ServersFor(calls),
		Env: map[string]string{"CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1", "CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS": "1"},
	})
}

// nextTurn returns the first calls that can share a turn, and the files that they write.
func (s Site) nextTurn(tb testing.TB, calls []rule.Call) (turn []probe.ToolUse, written []string) {
	tb.Helper()
	for _, call := range calls[:min(len(calls), callsPerTurn)] {
		tool, _ := rule.LookupTool(call.Tool)
		if call.Dir != "" || (tool.Subject == rule.CommandSubject && tool.Name != "Bash") {
			tb.Fatalf("%s cannot be put to a build: only Bash has a null shell, and it stays in the project", call)
		}
		if tool.Subject == rule.PathSubject {
			call.Input = s.Place.Abs(call)
			target := realpath.Of(call.Input)
			if !s.CanJudge(call) {
				tb.Fatalf("%s would really run, and lies below a file or outside the site %s", call, s.Root)
			}
			collides := func(other string) bool {
				return strings.HasPrefix(target, other) || strings.HasPrefix(other, target)
			}
			if slices.ContainsFunc(written, collides) {
				break
			}
			if tool.Name == "Edit" || tool.RulesOf == "Edit" {
				written = append(written, target)
			}
		}
		turn = append(turn, probe.CallFor(call))
	}
	return turn, written
}

// setAside removes files until restore is called, since a build declines to overwrite
// text that it has not read before it looks at the rules.
func (s Site) setAside(tb testing.TB, files []string) (restore func()) {
	tb.Helper()
	contents := map[string][]byte{}
	var made []string
	for _, file := range files {
		for dir := filepath.Dir(file); isMissing(dir); dir = filepath.Dir(dir) {
			made = append(made, dir)
		}
		if content, err := os.ReadFile(file); err == nil {
			contents[file] = content
			must(tb, os.Remove(file))
		}
	}
	return func() {
		for _, dir := range made {
			must(tb, os.RemoveAll(dir))
		}
		for _, file := range files {
			if info, err := os.Lstat(file); err == nil && !info.IsDir() {
				must(tb, os.Remove(file))
			}
			if content, existed := contents[file]; existed {
				must(tb, os.WriteFile(file, content, 0o600))
			}
		}
	}
}

func isMissing(path string) bool {
	_, err := os.Lstat(path)
	return err != nil
}
