package differential_test

import (
	"slices"
	"strings"
	"testing"

	"fleet/internal/rule"
	"fleet/internal/test/ruletest"
	"fleet/internal/verify/probe/probetest"
)

// readingForms are commands that only read, each with a place for some text.
var readingForms = []string{
	"cat go.mod | sed 's/TEXT/e/'",
	"cat go.mod | sed 's/a/TEXT/g'",
	"cat go.mod | sed -E 's/TEXT/e/'",
	"cat go.mod | tr 'TEXT' x",
	"cat go.mod | jq '.aTEXT'",
	"cat go.mod | cut -d 'TEXT' -f1",
	"cat go.mod | sort -t 'TEXT'",
	"grep 'aTEXT' go.mod",
	"rg 'aTEXT' src",
	"echo 'aTEXT'",
	"printf 'aTEXT'",
	"date '+aTEXT'",
	"find src -name 'aTEXT'",
	"git log --grep='aTEXT'",
	"cat 'aTEXT'",
}

// unusualTexts hold what a build may be wary of, although the shell takes it as plain text.
var unusualTexts = []string{
	"é", "日本", "😀", "w x", "e", "w", "W", "&", "|", "<", ">", "(", "(a)", "[", "[a]", "*", "?", "^", "@", "%", "=", ":",
	",", "\"", "+", ".", " ", "\t", "-", "y", "x w", "a e", "yes", "key", "_", "1",
}

func TestOnlyKnownFormsAreTakenAsReadOnly(t *testing.T) {
	t.Parallel()
	var calls []rule.Call
	for _, form := range readingForms {
		for _, text := range unusualTexts {
			calls = append(calls, rule.Call{Tool: "Bash", Input: strings.Replace(form, "TEXT", text, 1)})
		}
	}
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		sum := newTally(t, build)
		for chunk := range slices.Chunk(calls, 500) {
			sum.judge(ruletest.Policy{}, chunk)
		}
		if sum.unknown*2 > sum.verdicts {
			t.Errorf("the model says unknown for %d of %d calls", sum.unknown, sum.verdicts)
		}
	})
}

func TestAPatternOfFilesAfterCdIsNotTakenAsAllowed(t *testing.T) {
	t.Parallel()
	allow := rule.ParseAll("Bash(awk *)", "Bash(xargs *)", "Bash(grep *)", "Bash(make *)")
	var calls []rule.Call
	for _, command := range []string{
		"cd src && ps aux | grep -i [n]ode | awk '{print $2}' | xargs kill",
		"cd src && ps aux | grep -i node | awk '{print $2}' | xargs kill",
		"cd src && ps aux | grep -i [n]ode",
		"cd src && ps aux | grep [n]ode",
		"cd src && ps aux | grep -i no*de",
		"cd src && ps aux | grep -i node",
		"cd src && grep -i [n]ode main.go",
		"cd src && make | grep -i [n]ode",
		"ps aux | grep -i [n]ode | awk '{print $2}' | xargs kill",
	} {
		calls = append(calls, rule.Call{Tool: "Bash", Input: command})
	}
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		sum := newTally(t, build)
		sum.judge(ruletest.Policy{Allow: allow}, calls)
		sum.judge(ruletest.Policy{Allow: allow, Deny: rule.ParseAll("Read(.env)")}, calls)
	})
}
