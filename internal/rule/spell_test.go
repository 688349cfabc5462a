package rule_test

import (
	"encoding/json"
	"maps"
	"slices"
	"testing"

	"fleet/internal/rule"
)

var role = rule.Place{Project: "/srv/role", Home: "/home/agent"}

func TestARuleIsWrittenWithItsTextEscaped(t *testing.T) {
	t.Parallel()
	for want, got := range map[string]rule.Rule{
		"Agent(Explore)":          rule.ForName("Agent", "Explore"),
		"mcp__a_b":                rule.ForMCP("a.b", ""),
		"mcp__db__read_*":         rule.ForMCP("db", "read.*"),
		`Bash(f\(x\) *)`:          rule.ForPrefix("f(x)"),
		"Bash(rg *--pre*)":        rule.ForArgument("rg", "--pre"),
		`Read(/\\[a\\])`:          rule.ForFile("Grep", "/srv/role/[a]", role),
		"Edit(//srv/other/**)":    rule.ForFolder("Write", "/srv/other", role),
		"Edit(/src/*.py)":         rule.ForExtension("Edit", "/srv/role/src", ".py", role),
		"Read(/**)":               rule.ForPath("Read", "."),
		"Read(~/**)":              rule.ForPath("Read", "~"),
		"Read(//etc)":             rule.ForPath("Read", "/etc/"),
		"Agent":                   rule.Parse("Task(*)").Canonical(),
		"Agent(Plan)":             rule.Parse("Task(Plan)").Canonical(),
		"Bash(ls -l)":             rule.Parse("Bash(ls)").MapCommand(func(c string) string { return c + " -l" }),
		"Read(//srv/a/**/.env)":   rule.Parse("Read(.env)").Reanchored(rule.NoAnchor, "/srv/a"),
		"Read(~/a)":               rule.Parse("Read(~/a)").Reanchored(rule.ProjectAnchor, "/srv/a"),
		"Read(./a)":               rule.Parse("Read(!a)").Uncarved(),
		"Read(/a)":                rule.Parse("Read(!//a)").Uncarved(),
		"WebFetch(domain:a.test)": rule.ForDomain("a.test"),
	} {
		if got.String() != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestACallGetsTheNarrowestRule(t *testing.T) {
	t.Parallel()
	for call, want := range map[string]string{
		"Bash(make test)":            "Bash(make test)",
		"Write(src/a.go)":            "Edit(/src/a.go)",
		"WebFetch(https://A.test/b)": "WebFetch(domain:a.test)",
		"Skill(review)":              "Skill(review)",
		"mcp__db__read":              "mcp__db__read",
		"mcp__db":                    "",
		"Bash(ls *.go)":              "",
		"PowerShell(dir)":            "",
	} {
		got, ok := rule.ForCall(rule.Parse(call).AsCall(), role)
		if ok != (want != "") || (ok && got.String() != want) {
			t.Errorf("%s gets %q (%v), want %q", call, got, ok, want)
		}
	}
}

func TestAPathRuleSaysWhereItApplies(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		rule, glob, literal string
		whole, anyDepth     bool
	}{
		{rule: "Read(.env)", glob: "/srv/role/**/.env", literal: "/srv/role/.env", anyDepth: true},
		{rule: "Read(~/.ssh/**)", glob: "/home/agent/.ssh/**", literal: "/home/agent/.ssh", whole: true},
		{rule: "Edit(//etc/*.conf)", glob: "/etc/*.conf", literal: "/etc"},
		{rule: "Bash(ls)"},
	} {
		r := rule.Parse(c.rule)
		literal, whole := r.LiteralPath(role)
		if r.Glob(role) != c.glob || literal != c.literal || whole != c.whole || r.AtAnyDepth() != c.anyDepth {
			t.Errorf("got %q, %q, %v and %v, want %+v", r.Glob(role), literal, whole, r.AtAnyDepth(), c)
		}
	}
}

func TestADecodedCallKeepsNoFileText(t *testing.T) {
	t.Parallel()
	input := `{"file_path":"a","old_string":"secret","replace_all":true,"nested":{"b":1}}`
	call := rule.DecodeCall("Edit", json.RawMessage(input))
	if call.Input != "a" || !maps.Equal(call.Parameters(), map[string]string{"replace_all": "true"}) {
		t.Errorf("got %s with %v", call, call.Parameters())
	}
}

func TestACallSurvivesItsEncodings(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		"Bash(ls)", "Write(a)", "Edit(a)", "NotebookEdit(a)", "Grep(a)", "Monitor(ls)", "Agent(Plan)",
		"WebFetch(https://a.test/)", "Bash(timeout:5)", "mcp__db__read",
	} {
		var call rule.Call
		if err := call.UnmarshalText([]byte(text)); err != nil {
			t.Fatal(err)
		}
		got, err := rule.DecodeCall(call.Tool, call.ToolInput()).MarshalText()
		if err != nil || string(got) != text {
			t.Errorf("%s comes back as %s, %v", text, got, err)
		}
	}
	if call, err := rule.ParseCall("mcp__*"); err == nil {
		t.Errorf("a wildcard passes for the call %s", call)
	}
}

func TestALastingToolIsDeniedUnlessAnAllowNamesIt(t *testing.T) {
	t.Parallel()
	denies := rule.LastingDenies(rule.ParseAll("ListPeers", "Cron*"))
	texts := rule.Texts(denies)
	if slices.Contains(texts, "ListAgents") || !slices.Contains(texts, "CronCreate") {
		t.Errorf("the denies are %q", texts)
	}
	for _, deny := range denies {
		if !deny.IsLastingDeny() {
			t.Errorf("%s is not known as a lasting deny", deny)
		}
	}
}

func TestARuleRepeatsOnlyIfNothingSinceHasCarvedIt(t *testing.T) {
	t.Parallel()
	list := rule.ParseAll("Read(*.key)", "Read(!a.key)", "Read(b)", "Read(c)")
	for text, want := range map[string]bool{"Read(*.key)": false, "Read(b)": true, "Read(c)": true, "Read(d)": false} {
		if got := rule.Repeats(list, rule.Parse(text)); got != want {
			t.Errorf("%s: got %v, want %v", text, got, want)
		}
	}
}

func TestTestsAndScriptsRunTheProjectsCode(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]bool{
		"Bash": true, "Bash(./build.sh)": true, "Bash(go *)": true, "Bash(make test)": true, "Bash(sh a.sh)": true,
		"Bash(git log *)": false, "Bash(go version)": false, "Read": false,
	} {
		if got := rule.Parse(text).RunsProjectCode(); got != want {
			t.Errorf("%s: got %v, want %v", text, got, want)
		}
	}
}
