package check_test

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"testing"

	"fleet/internal/check"
	"fleet/internal/claude"
	"fleet/internal/verify/probe"
	"fleet/internal/verify/probe/probetest"
)

// standIns is a folder of the fixture that comes first in a build's PATH.
const standIns = "stand-ins/"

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
	// flags follow the build's name.
	flags []string
	// env is added to the build's environment.
	env map[string]string
	// dir is the folder to start in, if not the role's.
	dir string
}

func codes(list ...check.Code) []check.Code { return list }

func putToBuilds(t *testing.T, claims map[string]claim) {
	t.Helper()
	for name, c := range claims {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			probetest.Each(t, func(t *testing.T, build probetest.Build) {
				f := c.build(t)
				c.requireCodes(f)
				session := probetest.Start(f, c.launch(f, build))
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

// launch says how to start a build for a claim.
func (c claim) launch(f fixture, build probetest.Build) probe.Config {
	launch := probe.Config{
		Dir: f.root + "/" + cmp.Or(c.dir, roleDir), Home: probetest.Dir(f), PromptTimeout: probetest.PromptTimeout,
		Env: map[string]string{claude.ConfigDirVar: f.root + "/config", "PATH": f.root + "/" + standIns + ":" + os.Getenv("PATH")},
	}
	maps.Copy(launch.Env, c.env)
	for _, word := range slices.Concat(c.wrap, []string{build.Path}, c.flags) {
		launch.Command = append(launch.Command, f.expand(word))
	}
	return launch
}
