package rule_test

import (
	"testing"

	"fleet/internal/rule"
)

func TestARuleIsAToolWithAnOptionalSpecifier(t *testing.T) {
	for r, want := range map[rule.Rule]bool{
		rule.Parse("Bash"): true, rule.Parse("Bash(ls *)"): true, rule.Parse("mcp__a-b__*"): true, rule.Parse("*"): true, rule.Parse("Bash(a\nb)"): true, rule.Parse(`Bash(f\(x\))`): true, rule.Parse("Bash({{.Names}})"): true,
		rule.Parse(""): false, rule.Parse("Bash()"): false, rule.Parse("Bash(ls"): false, rule.Parse("Bash (ls)"): false, rule.Parse("Bash(ls) "): false, rule.Parse("(ls)"): false, rule.Parse("git push"): false, rule.Parse("!Read(x)"): false,
	} {
		if r.WellFormed() != want {
			t.Errorf("%q: well-formed = %v, want %v", r, !want, want)
		}
	}
}

func TestCoversClaimsOnlyWhatIsCertain(t *testing.T) {
	for _, c := range []struct {
		wide, narrow rule.Rule
		want         bool
	}{
		{rule.Parse("Bash"), rule.Parse("Bash(rm -rf /)"), true},
		{rule.Parse("Bash(git *)"), rule.Parse("Bash(git log *)"), true},
		{rule.Parse("Bash(git *)"), rule.Parse("Bash(git)"), true},
		{rule.Parse("Bash(git:*)"), rule.Parse("Bash(git log:*)"), true},
		{rule.Parse("Bash(git *)"), rule.Parse("Bash(git:*)"), true},
		{rule.Parse("Bash(timeout:*)"), rule.Parse("Bash(timeout 5 *)"), true},
		{rule.Parse("Bash(ls*)"), rule.Parse("Bash(ls *)"), true},
		{rule.Parse("Bash(git * main)"), rule.Parse("Bash(git push * main)"), true},
		{rule.Parse("Read(/src/**)"), rule.Parse("Read(/src/a/*.go)"), true},
		{rule.Parse("mcp__db"), rule.Parse("mcp__db__drop"), true},
		{rule.Parse("mcp__*"), rule.Parse("mcp__db"), true},
		{rule.Parse("Task"), rule.Parse("Task(Explore)"), true},
		{rule.Parse("*"), rule.Parse("Task"), true},

		{rule.Parse("Bash(ls *)"), rule.Parse("Bash"), false},
		{rule.Parse("Bash(ls *)"), rule.Parse("Bash(ls*)"), false},
		{rule.Parse("Bash(ls *)"), rule.Parse("Bash(lsof)"), false},
		{rule.Parse("Bash(git log)"), rule.Parse("Bash(git log *)"), false},
		{rule.Parse("Bash(git * main)"), rule.Parse("Bash(git *)"), false},
		{rule.Parse("Bash(* *)"), rule.Parse("Bash(ls *)"), false},
		{rule.Parse("Bash(git *)"), rule.Parse("Bash(git log && rm x)"), false},
		{rule.Parse("Bash(ab*bc)"), rule.Parse("Bash(abc)"), false},
		{rule.Parse("Read(/src/**)"), rule.Parse("Edit(/src/a)"), false},
		{rule.Parse("Read(/src/**)"), rule.Parse("Read(/src/../etc)"), false},
		{rule.Parse("Read(/src/**)"), rule.Parse("Read(/srcs/a)"), false},
		{rule.Parse("Read(/**)"), rule.Parse("Read(//etc/passwd)"), false},
		{rule.Parse("mcp__db"), rule.Parse("mcp__db2__drop"), false},
		{rule.Parse("Bash(run*)"), rule.Parse("Bash(run_in_background:true)"), false},
		{rule.Parse("Bash(timeout *)"), rule.Parse("Bash(timeout:*)"), false},
		{rule.Parse("Bash(*true)"), rule.Parse("Bash(laterParameter:true)"), false},
		{rule.Parse("mcp*"), rule.Parse("mcp__db"), false},
		{rule.Parse("Task*"), rule.Parse("Task(Explore)"), false},
		{rule.Parse("Kill*"), rule.Parse("KillShell"), false},
		{rule.Parse("Bash( rm:*)"), rule.Parse("Bash( rm *)"), false},
		{rule.Parse("Bash(rm :*)"), rule.Parse("Bash(rm  *)"), false},
		{rule.Parse("Bash(rm:* )"), rule.Parse("Bash(rm:*x )"), false},
		{rule.Parse("Bash(:*)"), rule.Parse("Bash( *)"), false},
		{rule.Parse("Bash(* rm *)"), rule.Parse("Bash( rm *)"), false},
		{rule.Parse("Read(src/**)"), rule.Parse("Read(src/ )"), false},
	} {
		if got := c.wide.CoversText(c.narrow); got != c.want {
			t.Errorf("%s covers %s = %v, want %v", c.wide, c.narrow, got, c.want)
		}
	}
}

func TestALaterCarveOutVoidsTheProof(t *testing.T) {
	if rule.Covered([]rule.Rule{rule.Parse("Read(/a/**)"), rule.Parse("Read(!/a/b)")}, rule.Parse("Read(/a/b)")) {
		t.Error("covered, though it was carved out")
	}
	if !rule.Covered([]rule.Rule{rule.Parse("Read(!/a/b)"), rule.Parse("Read(/a/**)")}, rule.Parse("Read(/a/b)")) {
		t.Error("not covered, though the carve-out comes first")
	}
}

func FuzzRule(f *testing.F) {
	f.Add("Bash(git *)", "Bash(git log:*)")
	f.Add("Read(/a/**)", "Read(/a/b)")
	f.Add("mcp__*", "mcp__db__x")
	f.Fuzz(func(t *testing.T, a, b string) {
		wide, narrow := rule.Parse(a), rule.Parse(b)
		if !wide.WellFormed() || !narrow.WellFormed() {
			return
		}
		if rebuilt := wide.Tool() + "(" + wide.Spec() + ")"; rebuilt != a && wide.Tool() != a {
			t.Errorf("%q came apart as %q", a, rebuilt)
		}
		if wide.CoversText(narrow) && wide.Spec() != "" && (narrow.Spec() == "" || wide.Tool() != narrow.Tool()) {
			t.Errorf("%q covers more than its own specifier: %q", a, b)
		}
	})
}
