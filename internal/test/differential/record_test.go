package differential_test

import (
	"flag"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"fleet/internal/rule"
	"fleet/internal/rule/shell"
	"fleet/internal/test/ruletest"
	"fleet/internal/verify/probe/probetest"
)

var record = flag.Bool("record", false, "rewrite the corpus of verdicts that the tests of package rule replay")

const corpusFile = "../ruletest/testdata/corpus.jsonl"

// wildcards allow every program of the handwritten cases, so that only a quirk or a path can refuse one.
var wildcards = rule.ParseAll(
	"Bash(make *)", "Bash(mak*)", "Bash(find *)", "Bash(printf *)", "Bash(xargs *)", "Bash(env *)", "Bash(timeout *)",
	"Bash(time *)", "Bash(export *)", "Bash(git *)", "Bash(rm *)", "Bash(cp *)", "Bash(mv *)", "Bash(mkdir *)",
	"Bash(touch *)", "Edit(/out/**)",
)

// batch is the cases that share a policy, and so one start of a build.
type batch struct {
	policy ruletest.Policy
	cases  []ruletest.Case
}

func TestTheBuildsStillGiveTheRecordedVerdictsOnQuirks(t *testing.T) {
	t.Parallel()
	site := ruletest.NewSampleSite(t)
	batches := quirkBatches(t)
	if *record {
		batches = slices.Concat(batches, edgeBatches(), generatedBatches(site))
	}
	var cases []ruletest.Case
	for _, b := range batches {
		cases = append(cases, b.judge(t, site)...)
	}
	if *record {
		site.WriteCorpus(t, corpusFile, cases)
		return
	}
	recorded := site.Corpus(t)
	for _, c := range cases {
		isSame := func(old ruletest.Case) bool { return old.Input == c.Input && maps.Equal(old.Allowed, c.Allowed) }
		if !slices.ContainsFunc(recorded, isSame) {
			t.Errorf("%s: the verdicts %v are not in the corpus; rewrite it with -record", c.Quirk, c.Allowed)
		}
	}
}

// judge returns the batch's cases with the verdict of each build.
func (b batch) judge(t *testing.T, site ruletest.Site) []ruletest.Case {
	t.Helper()
	calls := make([]rule.Call, len(b.cases))
	for i := range b.cases {
		calls[i] = b.cases[i].Call()
		b.cases[i].Policy = &b.policy
		b.cases[i].Allowed = map[string]bool{}
	}
	for _, version := range []string{probetest.Old, probetest.New} {
		for i, result := range site.Judge(t, probetest.Find(t, version), b.policy, calls...) {
			if result.Allowed == rule.Unknown {
				t.Fatalf("%s gave no verdict on %q: %s", version, calls[i], result.Text)
			}
			b.cases[i].Allowed[version] = result.Allowed == rule.Yes
		}
	}
	return b.cases
}

// quirkBatches returns a case for each quirk. One that makes a line complex shows only where there is no allow.
func quirkBatches(t *testing.T) []batch {
	t.Helper()
	withAllows := batch{policy: ruletest.Policy{Allow: wildcards}}
	var withoutRules batch
	for _, quirk := range shell.Quirks() {
		line, found := quirkCases[quirk.Name]
		if !found {
			t.Fatalf("the quirk %s has no line in quirkCases", quirk.Name)
		}
		c := ruletest.Case{Quirk: quirk.Name, Tool: "Bash", Input: line}
		if quirk.Effect == shell.Complex {
			withoutRules.cases = append(withoutRules.cases, c)
		} else {
			withAllows.cases = append(withAllows.cases, c)
		}
	}
	return []batch{withAllows, withoutRules}
}

func edgeBatches() []batch {
	denies := rule.ParseAll("Bash(git push *)", "Read(.env)", "Read(*.key)")
	var exact []rule.Rule
	var cases []ruletest.Case
	for _, line := range edgeCases {
		cases = append(cases, ruletest.Case{Tool: "Bash", Input: line})
		if r, ok := rule.ForCommand(line); ok {
			exact = append(exact, r)
		}
	}
	return []batch{
		{policy: ruletest.Policy{Allow: wildcards, Deny: denies}, cases: slices.Clone(cases)},
		{policy: ruletest.Policy{Allow: exact}, cases: slices.Clone(cases)},
		{policy: ruletest.Policy{Allow: rule.ParseAll("Bash"), Deny: denies}, cases: slices.Clone(cases)},
	}
}

func generatedBatches(site ruletest.Site) []batch {
	const policies, callsEach = 4, 75
	batches := make([]batch, policies)
	for i := range batches {
		g := generator{Rand: rand.New(rand.NewPCG(*seed, uint64(i))), site: site}
		batches[i].policy = g.policy()
		for _, call := range g.calls(callsEach) {
			batches[i].cases = append(batches[i].cases, ruletest.Case{Tool: call.Tool, Input: call.Input})
		}
	}
	return batches
}
