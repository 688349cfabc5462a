package rule_test

import (
	"strings"
	"testing"

	"fleet/internal/rule"
	"fleet/internal/rule/lint"
)

func TestAVerdictNamesItsReasonAndItsRule(t *testing.T) {
	t.Parallel()
	allow := rule.ParseAll(
		"Bash(go test *)", "Bash(git commit *)", "Bash(rm *)", "Edit(/out/**)", "mcp__db", "Bash(make {a,b})",
		"Bash(time:*)", "Bash(sed *)",
	)
	deny := rule.ParseAll(
		"Bash(git push *)", "Read(*.key)", "WebFetch(domain:*.example.com)", "Agent(isolation:worktree)",
	)
	set := rule.NewSet(allow, deny, nil, rule.Place{})
	for _, want := range []struct {
		call   string
		reason rule.Reason
		rule   string
	}{
		{call: "Bash(cd src && go test ./... 2>&1 | tail -5)", reason: rule.ByAllow, rule: "Bash(go test *)"},
		{call: "Bash(git commit -m \"$(cat <<'EOF'\na\nb\nEOF\n)\")", reason: rule.ByAllow, rule: "Bash(git commit *)"},
		{call: "Bash(CI=1 timeout 60 go test ./... > out/log)", reason: rule.ByAllow, rule: "Bash(go test *)"},
		{call: "Bash(make {a,b})", reason: rule.ByAllow, rule: "Bash(make {a,b})"},
		{call: "Bash(git log --oneline -5 | head)", reason: rule.NeedsNoRule},
		{call: "Bash(go test ./... && sudo env A=1 git push)", reason: rule.ByDeny, rule: "Bash(git push *)"},
		{call: "Bash(grep x conf/s.key)", reason: rule.ByDeny, rule: "Read(*.key)"},
		{call: "Bash(go test ./... > log)", reason: rule.Unlisted},
		{call: "Bash(GOFLAGS=-x go test ./...)", reason: rule.Unlisted},
		{call: "Bash(cd src && go test ./... | tail -n 5)", reason: rule.NeedsPerson},
		{call: "Bash(go test ./... && time ./app)", reason: rule.ByAllow, rule: "Bash(go test *)"},
		{call: "Bash(echo done!)", reason: rule.Undecidable},
		{call: "Bash(cd src && go test ./... | sed -n '/a/p')", reason: rule.Undecidable},
		{call: "Bash(cd src && go test < /PROJECT/in)", reason: rule.Undecidable},
		{call: "Bash(ls && cd /PROJECT && git commit -m x)", reason: rule.Undecidable},
		{call: "Bash(CI=1 cd src)", reason: rule.Undecidable},
		{call: "Bash(ls | xargs sed -i s/a/b/)", reason: rule.Undecidable},
		{call: "Bash(CI=1 export A=1)", reason: rule.Undecidable},
		{call: "Bash(cd /PROJECT && git commit -m x | head)", reason: rule.ByAllow, rule: "Bash(git commit *)"},
		{call: "Bash(cd /PROJECT/src && rm -r .)", reason: rule.Undecidable},
		{call: "Bash(cd src && go test ./... | sed -i 1d s.key)", reason: rule.Undecidable},
		{call: "Bash(cd .; ls)", reason: rule.Undecidable},
		{call: "Bash(cat /etc/passwd)", reason: rule.Unlisted},
		{call: "Bash(go test $(go list ./...))", reason: rule.NeedsExactRule},
		{call: "Bash(cd src && git commit -m x)", reason: rule.NeedsPerson},
		{call: "Bash(rm -rf .git)", reason: rule.NeedsPerson},
		{call: "Bash(X=1; go test ./...)", reason: rule.Undecidable},
		{call: "Bash(cd /PROJECT/src && cat ../a | head)", reason: rule.Undecidable},
		{call: "Read(s.key)", reason: rule.ByDeny, rule: "Read(*.key)"},
		{call: "Write(out/a/b)", reason: rule.ByAllow, rule: "Edit(/out/**)"},
		{call: "WebFetch(https://A.example.com/x)", reason: rule.ByDeny, rule: "WebFetch(domain:*.example.com)"},
		{call: "Agent(isolation:worktree)", reason: rule.ByDeny, rule: "Agent(isolation:worktree)"},
		{call: "mcp__db__read", reason: rule.ByAllow, rule: "mcp__db"},
		{call: "Bash(go test " + strings.Repeat("(", 20_000) + " ./..)", reason: rule.Undecidable},
	} {
		got := set.Judge(rule.Parse(want.call).AsCall())
		if got.Reason != want.reason || got.Rule.String() != want.rule {
			t.Errorf("%.80s: got %s (%s), want %s %s", want.call, got.Reason, got.Because(), want.reason, want.rule)
		}
	}
}

func TestAnotherSpellingOfADeniedAddressIsNotCalledAllowed(t *testing.T) {
	t.Parallel()
	set := rule.NewSet(rule.ParseAll("WebFetch"), rule.ParseAll("WebFetch(domain:192.0.2.1)"), nil, rule.Place{})
	for host, want := range map[string]rule.Reason{
		"192.0.2.1":   rule.ByDeny,
		"192.0.2.2":   rule.ByAllow,
		"0xc0000201":  rule.Undecidable,
		"192.0.2.0x1": rule.Undecidable,
		"192.0.2.01":  rule.Undecidable,
		"3221225985":  rule.Undecidable,
	} {
		if got := set.Judge(rule.Parse("WebFetch(https://" + host + "/)").AsCall()); got.Reason != want {
			t.Errorf("%s: got %s, want %s", host, got.Reason, want)
		}
	}
}

func TestANoFromCoversComesWithACallThatShowsIt(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		wide, narrow string
		want         rule.Answer
	}{
		{wide: "Bash(git *)", narrow: "Bash(git log:*)", want: rule.Yes},
		{wide: "Bash(git * main)", narrow: "Bash(git push * main)", want: rule.Yes},
		{wide: "Bash(git log *)", narrow: "Bash(git log*)", want: rule.No},
		{wide: "Bash(git *)", narrow: "Bash(git add {a,b}.txt)", want: rule.No},
		{wide: "Bash(find *)", narrow: "Bash(find . -delete)", want: rule.No},
		{wide: "Edit(/src/**)", narrow: "Edit(/src/a/*.go)", want: rule.Yes},
		{wide: "Edit(/src/*.go)", narrow: "Edit(/src/**/*.go)", want: rule.No},
		{wide: "WebFetch(domain:*.a.test)", narrow: "WebFetch(domain:b.a.test)", want: rule.Yes},
		{wide: "WebFetch(domain:*.a.test)", narrow: "WebFetch(domain:a.test)", want: rule.No},
		{wide: "mcp__db", narrow: "mcp__db__read*", want: rule.Yes},
		{wide: "mcp__db__read", narrow: "mcp__db", want: rule.No},
	} {
		wide := rule.Parse(c.wide)
		narrow := rule.Parse(c.narrow)
		got, call := wide.Covers(rule.Allow, narrow, rule.Place{})
		if got != c.want {
			t.Errorf("%s covers %s: got %s, want %s", wide, narrow, got, c.want)
		}
		if got != rule.No {
			continue
		}
		inNarrow := narrow.Matches(rule.Allow, call, rule.Place{})
		inWide := wide.Matches(rule.Allow, call, rule.Place{})
		if inNarrow != rule.Yes || inWide != rule.No {
			t.Errorf("%s does not show that %s is wider than %s", call, narrow, wide)
		}
	}
}

func TestAnotherSpellingOfADeniedCommandEvadesIt(t *testing.T) {
	t.Parallel()
	set := rule.NewSet(nil, rule.ParseAll("Bash(rm *)", "Bash(git push *)"), nil, rule.Place{})
	for line, want := range map[string]bool{
		"ksh -c 'rm -rf x'": true, "/bin/rm x": true, "git -C . push": true, "find . -exec rm {} +": true,
		"git log push": false, "echo rm x": false, "rmdir x": false,
	} {
		if _, got := set.Evades(line); got != want {
			t.Errorf("%s: got %v", line, got)
		}
	}
}

func FuzzRulesAndCalls(f *testing.F) {
	f.Add("Bash(git * main)", "Bash(git:*)", "cd a && X=1 git push 'main' <<'E' >f\n$(a)\nE")
	f.Add("Read(!a/[b-c]*)", "Edit(//**/x)", "for a in b; do cat \"$a\" `b` {c,d}; done")
	f.Add("WebFetch(domain:*.a)", "mcp__a__*", "time export A=(1) && timeout 5 nice -n 1 find . -name *.a")
	f.Fuzz(func(t *testing.T, first, second, line string) {
		a := rule.Parse(first)
		b := rule.Parse(second)
		var at rule.Place
		lint.FindFlaw(a, rule.Deny, at)
		a.Overlaps(b, at)
		covers, outside := a.Covers(rule.Allow, b, at)
		if covers == rule.No && a.Matches(rule.Allow, outside, at) != rule.No {
			t.Errorf("%s is said to lie outside %s", outside, a)
		}
		call := rule.Call{Tool: "Bash", Input: line}
		set := rule.NewSet([]rule.Rule{a}, []rule.Rule{b}, nil, at)
		set.Evades(line)
		if answer, _ := set.Matches(rule.Deny, call); answer == rule.Yes && set.Judge(call).Allowed == rule.Yes {
			t.Errorf("%q is allowed, though %s matches it", line, b)
		}
	})
}
