package ruletest

import (
	"bytes"
	_ "embed" // The corpus is embedded, so that the tests of any package can replay it.
	"encoding/json"
	"os"
	"testing"

	"fleet/internal/rule"
)

//go:embed testdata/corpus.jsonl
var corpus []byte

// rootMarker stands for the site's folder in the corpus.
const rootMarker = "@SITE"

// Case is one call under a policy, with what each build did with it.
type Case struct {
	// Policy is stored only where it differs from that of the case before. [Site.Corpus] fills in the rest.
	Policy *Policy `json:"policy,omitempty"`
	// Quirk names the quirk of package shell that the case was written for, if any.
	Quirk string `json:"quirk,omitempty"`
	Tool  string `json:"tool"`
	Input string `json:"input,omitempty"`
	// Allowed holds each build's verdict, by its version.
	Allowed map[string]bool `json:"allowed"`
}

// Call returns the call that was judged.
func (c Case) Call() rule.Call { return rule.Call{Tool: c.Tool, Input: c.Input} }

// Corpus returns the recorded cases, with their paths moved to s, which must come from [NewSampleSite].
func (s Site) Corpus(tb testing.TB) []Case {
	tb.Helper()
	var cases []Case
	for line := range bytes.Lines(bytes.ReplaceAll(corpus, []byte(rootMarker), []byte(s.Root))) {
		var c Case
		must(tb, json.Unmarshal(line, &c))
		if c.Policy == nil {
			c.Policy = cases[len(cases)-1].Policy
		}
		cases = append(cases, c)
	}
	if len(cases) == 0 {
		tb.Fatal("the corpus is empty")
	}
	return cases
}

// WriteCorpus stores cases that were judged at s, one on each line.
func (s Site) WriteCorpus(tb testing.TB, file string, cases []Case) {
	tb.Helper()
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	for i, c := range cases {
		if i > 0 && c.Policy == cases[i-1].Policy {
			c.Policy = nil
		}
		must(tb, encoder.Encode(c))
	}
	must(tb, os.WriteFile(file, bytes.ReplaceAll(text.Bytes(), []byte(s.Root), []byte(rootMarker)), 0o600))
}
