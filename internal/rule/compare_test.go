package rule_test

import (
	"testing"

	"fleet/internal/rule"
)

func TestAnOverlapComesWithACallThatBothRulesMatch(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		first, second string
		want          rule.Answer
	}{
		{first: "Bash(git * main)", second: "Bash(git push *)", want: rule.Yes},
		{first: "Bash(git log *)", second: "Bash(git push *)", want: rule.No},
		{first: "Bash(timeout:5)", second: "Bash(make *)", want: rule.Yes},
		{first: "Read(*.key)", second: "Edit(/keys/**)", want: rule.Yes},
		{first: "Write", second: "Edit(/src/**)", want: rule.Yes},
		{first: "Read(/a)", second: "WebFetch", want: rule.No},
		{first: "Skill(review:*)", second: "Skill", want: rule.Yes},
		{first: "WebFetch", second: "Web*", want: rule.Yes},
	} {
		first := rule.Parse(c.first)
		second := rule.Parse(c.second)
		got, call := first.Overlaps(second, role)
		shown := first.Matches(rule.Deny, call, role) == rule.Yes && second.Matches(rule.Deny, call, role) == rule.Yes
		if got != c.want || (got == rule.Yes && !shown) {
			t.Errorf("%s and %s: got %s with %q, want %s", first, second, got, call, c.want)
		}
	}
}

func TestACarveOutTakesPathsBackFromTheRulesBeforeIt(t *testing.T) {
	t.Parallel()
	set := rule.NewSet(nil, rule.ParseAll("Read(*.key)", "Read(!public.key)", "Read(/keys/**)"), nil, role)
	if answer, _, outside := set.Covers(rule.Deny, rule.Parse("Read(/*.key)")); answer != rule.No {
		t.Errorf("got %s with %q, though public.key is not denied", answer, outside)
	}
	if _, proven := set.ProvablyCovers(rule.Deny, rule.Parse("Read(/keys/public.key)")); !proven {
		t.Error("a carve-out is taken to weaken a later rule")
	}
}

func TestAProofForAnyPlaceDoesNotRestOnTheNameOfAFolder(t *testing.T) {
	t.Parallel()
	denies := rule.NewAnywhere(nil, rule.ParseAll("Read(~/**)", "Read(//**/*.key)", "Bash(rm *)"), nil)
	for text, want := range map[string]rule.Answer{
		"Read(~/.ssh/**)":  rule.Yes,
		"Read(/a.key)":     rule.Yes,
		"Bash(rm -r *)":    rule.Yes,
		"Read(//HOME/a)":   rule.Unknown,
		"Read(//etc/host)": rule.No,
	} {
		got, _, _ := denies.Covers(rule.Deny, rule.Parse(text))
		_, proven := denies.ProvablyCovers(rule.Deny, rule.Parse(text))
		if got != want || proven != (want == rule.Yes) {
			t.Errorf("%s: got %s and %v, want %s", text, got, proven, want)
		}
	}
}

func TestAVerdictSaysWhatDecidedIt(t *testing.T) {
	t.Parallel()
	set := rule.NewSet(rule.ParseAll("Bash(make *)"), rule.ParseAll("Bash(rm *)"), nil, role)
	for call, want := range map[string]string{
		"Bash(make)":        "the allow Bash(make *) matches",
		"Bash(rm a)":        "the deny Bash(rm *) matches",
		"TodoWrite":         "it needs no rule",
		"Bash(npm ci)":      "no allow matches",
		"Bash(make && npm)": "no allow matches Bash(npm)",
		"Bash(make &)":      "no wildcard allows it, since it starts a background job",
		"AskUserQuestion":   "Claude Code would ask a person, since it is a question to a person",
		"PowerShell(dir)":   "cannot tell, since fleet cannot take a PowerShell command apart",
	} {
		if got := set.Judge(rule.Parse(call).AsCall()).Because(); got != want {
			t.Errorf("%s: got %q, want %q", call, got, want)
		}
	}
}
