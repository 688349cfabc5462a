package rule_test

import (
	"strings"
	"testing"

	"fleet/internal/rule"
	"fleet/internal/rule/lint"
)

func rules(text string) []rule.Rule {
	return rule.ParseAll(strings.FieldsFunc(text, func(c rune) bool { return c == '¦' })...)
}

func TestAVerdictNamesItsReasonAndItsRule(t *testing.T) {
	t.Parallel()
	set := rule.NewSet(rules("Bash(go test *)¦Bash(git commit *)¦Bash(rm *)¦Edit(/out/**)¦mcp__db¦Bash(make {a,b})¦Bash(time:*)¦Bash(sed *)"),
		rules("Bash(git push *)¦Read(*.key)¦WebFetch(domain:*.example.com)¦Agent(isolation:worktree)"), nil, rule.Place{})
	for text, want := range map[string]struct {
		reason rule.Reason
		rule   string
	}{
		"Bash(cd src && go test ./... 2>&1 | tail -5)":        {rule.ByAllow, "Bash(go test *)"},
		"Bash(git commit -m \"$(cat <<'EOF'\na\nb\nEOF\n)\")": {rule.ByAllow, "Bash(git commit *)"},
		"Bash(CI=1 timeout 60 go test ./... > out/log)":       {rule.ByAllow, "Bash(go test *)"},
		"Bash(make {a,b})":                                       {rule.ByAllow, "Bash(make {a,b})"},
		"Bash(git log --oneline -5 | head)":                      {rule.NeedsNoRule, ""},
		"Bash(go test ./... && sudo env A=1 git push)":           {rule.ByDeny, "Bash(git push *)"},
		"Bash(grep x conf/s.key)":                                {rule.ByDeny, "Read(*.key)"},
		"Bash(go test ./... > log)":                              {rule.Unlisted, ""},
		"Bash(GOFLAGS=-x go test ./...)":                         {rule.Unlisted, ""},
		"Bash(cd src && go test ./... | tail -n 5)":              {rule.NeedsPerson, ""},
		"Bash(go test ./... && time ./app)":                      {rule.ByAllow, "Bash(go test *)"},
		"Bash(echo done!)":                                       {rule.Undecidable, ""},
		"Bash(cd src && go test ./... | sed -n '/a/p')":          {rule.Undecidable, ""},
		"Bash(cd src && go test < /PROJECT/in)":                  {rule.Undecidable, ""},
		"Bash(ls && cd /PROJECT && git commit -m x)":             {rule.Undecidable, ""},
		"Bash(CI=1 cd src)":                                      {rule.Undecidable, ""},
		"Bash(ls | xargs sed -i s/a/b/)":                         {rule.Undecidable, ""},
		"Bash(CI=1 export A=1)":                                  {rule.Undecidable, ""},
		"Bash(cd /PROJECT && git commit -m x | head)":            {rule.ByAllow, "Bash(git commit *)"},
		"Bash(cd /PROJECT/src && rm -r .)":                       {rule.Undecidable, ""},
		"Bash(cd src && go test ./... | sed -i 1d s.key)":        {rule.Undecidable, ""},
		"Bash(cd .; ls)":                                         {rule.Undecidable, ""},
		"Bash(cat /etc/passwd)":                                  {rule.Unlisted, ""},
		"Bash(go test $(go list ./...))":                         {rule.NeedsExactRule, ""},
		"Bash(cd src && git commit -m x)":                        {rule.NeedsPerson, ""},
		"Bash(rm -rf .git)":                                      {rule.NeedsPerson, ""},
		"Bash(X=1; go test ./...)":                               {rule.Undecidable, ""},
		"Bash(cd /PROJECT/src && cat ../a | head)":               {rule.Undecidable, ""},
		"Read(s.key)":                                            {rule.ByDeny, "Read(*.key)"},
		"Write(out/a/b)":                                         {rule.ByAllow, "Edit(/out/**)"},
		"WebFetch(https://A.example.com/x)":                      {rule.ByDeny, "WebFetch(domain:*.example.com)"},
		"Agent(isolation:worktree)":                              {rule.ByDeny, "Agent(isolation:worktree)"},
		"mcp__db__read":                                          {rule.ByAllow, "mcp__db"},
		"Bash(go test " + strings.Repeat("(", 20_000) + " ./..)": {rule.Undecidable, ""},
	} {
		if got := set.Judge(rule.Parse(text).AsCall()); got.Reason != want.reason || got.Rule.String() != want.rule {
			t.Errorf("%.80s: got %s (%s), want %s %s", text, got.Reason, got.Because(), want.reason, want.rule)
		}
	}
}

func TestANoFromCoversComesWithACallThatShowsIt(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		wide, narrow string
		want         rule.Answer
	}{
		{"Bash(git *)", "Bash(git log:*)", rule.Yes},
		{"Bash(git * main)", "Bash(git push * main)", rule.Yes},
		{"Bash(git log *)", "Bash(git log*)", rule.No},
		{"Bash(git *)", "Bash(git add {a,b}.txt)", rule.No},
		{"Bash(find *)", "Bash(find . -delete)", rule.No},
		{"Edit(/src/**)", "Edit(/src/a/*.go)", rule.Yes},
		{"Edit(/src/*.go)", "Edit(/src/**/*.go)", rule.No},
		{"WebFetch(domain:*.a.test)", "WebFetch(domain:b.a.test)", rule.Yes},
		{"WebFetch(domain:*.a.test)", "WebFetch(domain:a.test)", rule.No},
		{"mcp__db", "mcp__db__read*", rule.Yes},
		{"mcp__db__read", "mcp__db", rule.No},
	} {
		wide, narrow := rule.Parse(c.wide), rule.Parse(c.narrow)
		got, call := wide.Covers(rule.Allow, narrow, rule.Place{})
		if got != c.want {
			t.Errorf("%s covers %s: got %s, want %s", wide, narrow, got, c.want)
		}
		if got == rule.No && (narrow.Matches(rule.Allow, call, rule.Place{}) != rule.Yes || wide.Matches(rule.Allow, call, rule.Place{}) != rule.No) {
			t.Errorf("%s does not show that %s is wider than %s", call, narrow, wide)
		}
	}
}

func TestAnotherSpellingOfADeniedCommandEvadesIt(t *testing.T) {
	t.Parallel()
	set := rule.NewSet(nil, rules("Bash(rm *)¦Bash(git push *)"), nil, rule.Place{})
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
		a, b, at := rule.Parse(first), rule.Parse(second), rule.Place{}
		lint.FindFlaw(a, rule.Deny, at)
		a.Overlaps(b, at)
		if answer, call := a.Covers(rule.Allow, b, at); answer == rule.No && a.Matches(rule.Allow, call, at) != rule.No {
			t.Errorf("%s is said to lie outside %s", call, a)
		}
		call := rule.Call{Tool: "Bash", Input: line}
		set := rule.NewSet([]rule.Rule{a}, []rule.Rule{b}, nil, at)
		set.Evades(line)
		if answer, _ := set.Matches(rule.Deny, call); answer == rule.Yes && set.Judge(call).Allowed == rule.Yes {
			t.Errorf("%q is allowed, though %s matches it", line, b)
		}
	})
}
