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
	name  string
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

// sharedStarts lists the claims that are put to one start of a build, since a start is what takes the time.
// Their fleets are merged, and their steps are taken in this order. Claims may share a start only if no rule or
// file of one can bring about an outcome that another wants. One whose steps widen the session comes last.
var sharedStarts = [][]string{
	{"forked by a skill", "not the model", "skills", "with a hook"},
	{"by prefix or name", "odd spellings"},
	{"both denied", "prompting modes", "plugin turned off", "agents"},
	{"forked with no allow", "main agent"},
	{"harmless settings", "async before the call", "async at the prompt", "user's copy of the role's rule"},
	{"outside allows", "git root's anchor"},
	{"user's anchor", "main checkout"},
	{"dead denies", "as in a shell", "parameter denies", "variable in a path", "dead domains", "old glob"},
	{"spaces in denies", "harmless spaces", "live domains", "old name"},
	{"dead allows", "denied path", "idle allows", "held-back runners", "glob"},
	{"spaces in allows", "tasks"},
	{"bare Edit", "shell as a runner", "compound PowerShell denies"},
	{"runners", "own folder", "dead PowerShell denies"},
	{"edits", "all of Bash"},
}

func TestBuildsAgreeWithCheck(t *testing.T) {
	t.Parallel()
	claims := slices.Concat(
		agentStartClaims(),
		skillInvocationClaims(),
		otherSettingsClaims(),
		agentAndSkillClaims(),
		asyncHookClaims(),
		placeClaims(),
		deadRuleClaims(),
		wideRuleClaims(),
		heldBackRunnerClaims(),
		whiteSpaceClaims(),
		fileToolClaims(),
		domainClaims(),
		toolGlobClaims(),
		powerShellClaims(),
		needsNoRuleClaims(),
	)
	putToBuilds(t, claims, sharedStarts)
}

// putToBuilds has check judge each claim's fleet by itself, and each build take its steps.
func putToBuilds(t *testing.T, claims []claim, shared [][]string) {
	t.Helper()
	if testing.Short() {
		t.Skip("needs a real Claude Code build, which -short leaves out")
	}
	for _, group := range groupByStart(t, claims, shared) {
		t.Run(group[0].name, func(t *testing.T) {
			t.Parallel()
			for _, c := range group {
				c.requireCodes(c.build(t))
			}
			probetest.Each(t, func(t *testing.T, build probetest.Build) { putToBuild(t, build, group) })
		})
	}
}

// groupByStart returns the claims of each start. A claim that shared does not name has a start of its own.
func groupByStart(t *testing.T, claims []claim, shared [][]string) [][]claim {
	t.Helper()
	unused := slices.Clone(claims)
	groups := make([][]claim, len(shared))
	for start, names := range shared {
		for _, name := range names {
			i := slices.IndexFunc(unused, func(c claim) bool { return c.name == name })
			if i < 0 {
				t.Fatalf("no claim is named %q", name)
			}
			groups[start] = append(groups[start], unused[i])
			unused = slices.Delete(unused, i, i+1)
		}
	}
	for _, c := range unused {
		groups = append(groups, []claim{c})
	}
	return groups
}

// putToBuild starts a build once, and takes the steps of all the claims.
func putToBuild(t *testing.T, build probetest.Build, group []claim) {
	merged := mergeClaims(t, group)
	f := merged.build(t)
	session := probetest.Start(t, merged.launch(f, build))
	merged.requireSkipped(f, session)
	var steps []step
	for _, c := range group {
		for _, s := range c.steps {
			if s.only == "" || s.only == build.Version {
				steps = append(steps, s)
			}
		}
	}
	takeSteps(f, session, steps)
}

func (c claim) requireCodes(f fixture) {
	found, _ := f.check()
	var got []check.Code
	for _, finding := range found {
		got = append(got, finding.Code)
	}
	slices.Sort(got)
	if !slices.Equal(slices.Compact(got), slices.Sorted(slices.Values(c.codes))) {
		f.Errorf("%s: check gives %+v, want %v", c.name, found, c.codes)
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
		Dir:           f.root + "/" + cmp.Or(c.dir, roleDir),
		Home:          probetest.Dir(f),
		PromptTimeout: probetest.PromptTimeout,
		Env: map[string]string{
			claude.ConfigDirVar: f.root + "/config",
			"PATH":              f.root + "/" + standIns + ":" + os.Getenv("PATH"),
		},
	}
	maps.Copy(launch.Env, c.env)
	for _, word := range slices.Concat(c.wrap, []string{build.Path}, c.flags) {
		launch.Command = append(launch.Command, f.expand(word))
	}
	return launch
}
