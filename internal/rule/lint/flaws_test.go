package lint_test

import (
	"strings"
	"testing"

	"fleet/internal/rule"
	"fleet/internal/rule/lint"
)

func TestAFlawHasAKindAndAFixOrAdvice(t *testing.T) {
	t.Parallel()
	at := rule.Place{Project: "/role", Exists: func(path string) bool { return path == "/data/a" }}
	for _, c := range []struct {
		allow, deny string
		kind        lint.FlawKind
		fix         string
	}{
		{allow: "Bash(git log *)"},
		{deny: "Read(/src/**)"},
		{deny: "Write(content:x)"},
		{deny: `Bash(echo "a; b" *)`},
		{allow: "Bash(ls", kind: lint.SkippedRule},
		{allow: "mcp__*", kind: lint.SkippedRule},
		{allow: "mcp__db(x)", kind: lint.SkippedRule, fix: "mcp__db"},
		{deny: "mcp__db(a:b)", kind: lint.SkippedRule, fix: "mcp__db"},
		{deny: "write(/etc/x)", kind: lint.SkippedRule, fix: "Edit(//etc/x)"},
		{deny: `Bash(a\)`, kind: lint.SkippedRule},
		{deny: "Bash(:*)", kind: lint.SkippedRule},
		{deny: "Read(a:*)", kind: lint.SkippedRule},
		{deny: "WebSearch(a*)", kind: lint.SkippedRule, fix: "WebSearch"},
		{deny: "WebFetch(https://a.test/b)", kind: lint.SkippedRule, fix: "WebFetch(domain:a.test)"},
		{deny: "WebFetch(domain:.a.test)", kind: lint.DomainRule, fix: "WebFetch(domain:*.a.test)"},
		{deny: "WebFecth", kind: lint.UnknownTool, fix: "WebFetch"},
		{deny: "Qqqqqqqq", kind: lint.UnknownTool},
		{deny: "Bash(command:rm *)", kind: lint.ParameterRule, fix: "Bash(rm *)"},
		{deny: "WebFetch(url:a.test)", kind: lint.ParameterRule, fix: "WebFetch(domain:a.test)"},
		{allow: "Agent(model:opus)", kind: lint.ParameterRule},
		{deny: "Bash(git:* push)", kind: lint.ColonStar, fix: "Bash(git * push)"},
		{deny: "Bash(rm:* )", kind: lint.ColonStar, fix: "Bash(rm *)"},
		{deny: "Bash(rm :*)", kind: lint.ColonStar, fix: "Bash(rm *)"},
		{deny: "Bash(git * push:*)", kind: lint.ColonStar, fix: "Bash(git * push *)"},
		{deny: "Bash( :*)", kind: lint.ColonStar},
		{deny: "Bash( rm)", kind: lint.CommandSpace, fix: "Bash(rm)"},
		{deny: "Bash(curl * | sh)", kind: lint.CompoundRule, fix: "Bash(sh *)"},
		{deny: "Bash(cd a && make:*)", kind: lint.CompoundRule},
		{deny: "Monitor(rm *)", kind: lint.PathIgnored, fix: "Bash(rm *)"},
		{deny: "Read($HOME/a)", kind: lint.PathLiteral, fix: "Read(~/a)"},
		{deny: "Read($PWD/etc)", kind: lint.PathLiteral, fix: "Read(./etc)"},
		{deny: "Read(${OTHER}/a)", kind: lint.PathLiteral},
		{deny: "Read({a,b})", kind: lint.PathLiteral},
		{deny: "Read( a)", kind: lint.PathLiteral, fix: "Read(a)"},
		{deny: "Read(../a)", kind: lint.PathLiteral},
		{deny: "Read(/data/a)", kind: lint.PathAnchor, fix: "Read(//data/a)"},
	} {
		list := rule.Deny
		if c.allow != "" {
			list = rule.Allow
		}
		r := rule.Parse(c.allow + c.deny)
		got := lint.FindFlaw(r, list, at)
		if got.Kind != c.kind || got.Fix.String() != c.fix {
			t.Errorf("%s has the flaw %+v, want %q with the fix %q", r, got, c.kind, c.fix)
		}
		if got.Kind != "" && got.Fix.IsZero() && got.Advice == "" {
			t.Errorf("%s has neither a fix nor advice", r)
		}
	}
}

func TestAMalformedRuleGetsAHintForItsMistake(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"Bash()":     "write Bash alone",
		"Bash(ls)\n": "line break",
		"Bash(ls":    "close the parenthesis",
		"git push":   "Bash(git push)",
		"(ls)":       "Tool(specifier)",
	} {
		if got := lint.MalformedHint(rule.Parse(text)); !strings.Contains(got, want) {
			t.Errorf("the hint for %q is %q, which lacks %q", text, got, want)
		}
	}
}

func TestAMisspeltServerIsMended(t *testing.T) {
	t.Parallel()
	servers := func() []string { return []string{"db", "tracker.api"} }
	for text, want := range map[string]string{
		"Bash":              "",
		"mcp__db__read":     "",
		"mcp__other":        "",
		"mcp__tracker.api":  "mcp__tracker_api",
		"mcp__tracker__get": "mcp__tracker_api__get",
	} {
		if got := lint.ServerFlaw(rule.Parse(text), servers).Fix.String(); got != want {
			t.Errorf("%s is mended to %q, want %q", text, got, want)
		}
	}
}

func TestOnlyAnAllowThatAddsACallIsAGain(t *testing.T) {
	t.Parallel()
	set := rule.NewSet(rule.ParseAll("Bash(git *)"), rule.ParseAll("Bash(rm *)"), nil, rule.Place{})
	for text, want := range map[string]bool{
		"Bash(make)": true, "Bash(git log)": false, "Bash(rm a)": false, "Write(a)": false, "TodoWrite": false,
	} {
		if got := lint.GainsFrom(set, rule.Parse(text)); got != want {
			t.Errorf("%s: got %v, want %v", text, got, want)
		}
	}
}

func TestAnExactDenyMissesItsCommandWithArguments(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]bool{"Bash(git)": true, "Bash(git *)": false, "Bash(make)": false} {
		deny := rule.Parse(text)
		set := rule.NewSet(nil, []rule.Rule{deny}, nil, rule.Place{})
		if call, got := lint.MissedWithArguments(set, deny); got != want {
			t.Errorf("%s: got %v with %q, want %v", text, got, call, want)
		}
	}
}
