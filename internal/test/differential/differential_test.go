// Package differential_test holds the model of a rule against the real builds.
package differential_test

import (
	"flag"
	"math/rand/v2"
	"slices"
	"testing"

	"fleet/internal/policy"
	"fleet/internal/policy/change"
	"fleet/internal/rule"
	"fleet/internal/rule/shell"
	"fleet/internal/test/ruletest"
	"fleet/internal/verify/probe/probetest"
)

var (
	rounds = flag.Int("rounds", 6, "how many pairs of policies to try; each takes about 300 verdicts from each build")
	seed   = flag.Uint64("seed", 1, "the seed of the first round")
)

const callsPerPolicy = 150

func TestMain(m *testing.M) { probetest.Main(m) }

// tally holds the model's answers against a build's.
type tally struct {
	*testing.T
	site  ruletest.Site
	build probetest.Build

	verdicts, allowed, unknown, examples int
}

func newTally(t *testing.T, build probetest.Build) *tally {
	t.Helper()
	site := ruletest.NewSampleSite(t)
	return &tally{T: t, site: site, build: build}
}

// judge returns the build's verdicts, and fails the test where the model is sure of another.
func (t *tally) judge(p ruletest.Policy, calls []rule.Call) []ruletest.Result {
	t.Helper()
	model := p.Set(t.site)
	results := t.site.Judge(t, t.build, p, calls...)
	for i, result := range results {
		t.verdicts++
		if result.Allowed == rule.Yes {
			t.allowed++
		}
		if v := model.Judge(calls[i]); v.Allowed == rule.Unknown {
			t.unknown++
		} else if v.Allowed != result.Allowed {
			t.Errorf("%q: the model says %s, since %s; the build says %.120q\ndeny %v",
				calls[i], v.Allowed, v.Because(), result.Text, p.Deny)
		}
	}
	return results
}

func policyOf(p ruletest.Policy) policy.Policy {
	return policy.Policy{Allow: p.Allow, Deny: p.Deny, Directories: p.Directories}
}

// round tries a policy, and what is left of an edit to it once its gains are held back.
func (t *tally) round(g generator) {
	before := g.policy()
	wanted := g.edit(before)
	states := change.States{
		OnDisk: policyOf(before),
		Wanted: policyOf(wanted),
		Place:  func() rule.Place { return t.site.Place },
	}
	changes := states.Changes()
	states.AddExamples(changes, len(changes))
	var examples []rule.Call
	for _, c := range changes {
		if !c.Example.IsZero() && t.site.CanJudge(c.Example) {
			examples = append(examples, c.Example)
		}
	}
	calls := slices.Concat(examples, g.calls(callsPerPolicy))
	safe := states.WithoutGains()
	was := t.judge(before, calls)
	is := t.judge(ruletest.Policy{Allow: safe.Allow, Deny: safe.Deny, Directories: safe.Directories}, calls)
	for i, call := range calls {
		if was[i].Allowed == rule.No && is[i].Allowed == rule.Yes {
			t.Errorf("%q is gained by changes that are called safe: %+v", call, changes)
		}
	}
	if len(examples) == 0 {
		return
	}
	for i, result := range t.judge(wanted, examples) {
		t.examples++
		if was[i].Allowed != rule.No || result.Allowed != rule.Yes {
			t.Errorf("the example %s is no gain: before %q, after %q", examples[i], was[i].Text, result.Text)
		}
	}
}

func TestTheModelAndTheDiffAgreeWithTheBuilds(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		sum := newTally(t, build)
		for round := range uint64(*rounds) {
			sum.round(generator{rand.New(rand.NewPCG(*seed+round, 0)), sum.site})
		}
		t.Logf("%d verdicts, of which %d allow; the model says unknown for %d; %d examples",
			sum.verdicts, sum.allowed, sum.unknown, sum.examples)
		if sum.unknown*10 > sum.verdicts || sum.allowed*4 < sum.verdicts || sum.examples == 0 {
			t.Error("too few verdicts are known, too few calls are allowed, or no example was tried")
		}
	})
}

func TestTheTableOfReadOnlyCommandsAgreesWithTheBuilds(t *testing.T) {
	t.Parallel()
	var calls []rule.Call
	for _, command := range shell.ReadOnlyExamples() {
		calls = append(calls, rule.Call{Tool: "Bash", Input: command})
	}
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		sum := newTally(t, build)
		for chunk := range slices.Chunk(calls, 2*callsPerPolicy) {
			sum.judge(ruletest.Policy{}, chunk)
		}
		if sum.unknown*10 > sum.verdicts {
			t.Errorf("the model says unknown for %d of its own %d examples", sum.unknown, sum.verdicts)
		}
	})
}
