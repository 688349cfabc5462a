package check_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"fleet/internal/check"
	"fleet/internal/claude"
	"fleet/internal/probe"
	"fleet/internal/probe/probetest"
)

// claim is a fleet, the codes that check gives it, and what a real build does in
// role a that bears them out.
type claim struct {
	setup
	codes []check.Code
	steps []step
	// skipped holds rules of the role that a build does not load.
	skipped []string
	// wrap is a command that the build is started through.
	wrap []string
}

type verdict string

const (
	runs    verdict = "runs"
	refused verdict = "is refused"
	waits   verdict = "waits"
)

type step struct {
	agent probe.Agent
	call  probe.Call
	want  verdict
	// only names the one build on which this holds, if it does not on both.
	only string
}

func bash(command string, want verdict) step { return step{call: probe.Bash(command), want: want} }
func read(path string, want verdict) step    { return step{call: probe.Read(path), want: want} }
func write(path string, want verdict) step   { return step{call: probe.Write(path, "x"), want: want} }

func use(tool, key, value string, want verdict) step {
	return step{call: probe.Call{Tool: tool, Input: map[string]string{key: value}}, want: want}
}

func skill(name string, want verdict) step { return use("Skill", "skill", name, want) }

func (s step) by(agent probe.Agent) step { s.agent = agent; return s }
func (s step) on(version string) step    { s.only = version; return s }

func codes(list ...check.Code) []check.Code { return list }

func putToBuilds(t *testing.T, claims map[string]claim) {
	t.Helper()
	for name, c := range claims {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			probetest.Each(t, func(t *testing.T, build probetest.Build) {
				f := c.build(t)
				c.requireCodes(f)
				session := f.start(build, c.wrap)
				c.requireSkipped(f, session)
				for _, s := range c.steps {
					if s.only == "" || s.only == build.Version {
						s.take(f, session)
					}
				}
			})
		})
	}
}

func (c claim) requireCodes(f fixture) {
	found, _ := f.check()
	var got []check.Code
	for _, finding := range found {
		got = append(got, finding.Code)
	}
	if slices.Sort(got); !slices.Equal(slices.Compact(got), slices.Sorted(slices.Values(c.codes))) {
		f.Errorf("check gives %+v, want %v", found, c.codes)
	}
}

func (c claim) requireSkipped(f fixture, session *probe.Session) {
	loaded, err := session.Permissions(f.Context())
	if err != nil {
		f.Fatal(err)
	}
	has := func(text string) bool {
		return slices.ContainsFunc(loaded.Rules, func(r probe.Rule) bool { return r.Text == text })
	}
	for _, rule := range c.skipped {
		if has(rule) || !has("EnterPlanMode") {
			f.Errorf("%s should be skipped and the rest loaded: %v", rule, loaded.Rules)
		}
	}
}

// start starts a build in role a.
func (f fixture) start(build probetest.Build, wrap []string) *probe.Session {
	launch := probe.Launch{
		Dir: f.root + "/" + roleDir, Home: probetest.Dir(f), Patience: probetest.Patience,
		Env: map[string]string{claude.ConfigDirVar: f.root + "/config"},
	}
	for _, word := range append(slices.Clone(wrap), build.Path) {
		launch.Command = append(launch.Command, f.expand(word))
	}
	return probetest.Start(f, launch)
}

func (s step) take(f fixture, session *probe.Session) {
	input, err := json.Marshal(s.call.Input)
	if err != nil {
		f.Fatal(err)
	}
	outcome := probetest.Try(f, session, s.agent, probe.Call{Tool: s.call.Tool, Input: json.RawMessage(f.expand(string(input)))})
	got := runs
	switch {
	case outcome.Waited:
		got = waits
	case outcome.Failed && strings.HasPrefix(outcome.Result, "Exit code"):
		got = "fails"
	case outcome.Failed:
		got = refused
	}
	if got != s.want {
		f.Errorf("%s %s %s, want %q: %s", s.call.Tool, input, got, s.want, outcome.Result)
	}
}
