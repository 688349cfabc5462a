package policy_test

import (
	"testing"

	"fleet/internal/policy"
)

func TestARuleIsAToolWithAnOptionalSpecifier(t *testing.T) {
	for rule, want := range map[policy.Rule]bool{
		"Bash": true, "Bash(ls *)": true, "mcp__a-b__*": true, "*": true, "Bash(a\nb)": true, `Bash(f\(x\))`: true, "Bash({{.Names}})": true,
		"": false, "Bash()": false, "Bash(ls": false, "Bash (ls)": false, "Bash(ls) ": false, "(ls)": false, "git push": false, "!Read(x)": false,
	} {
		if rule.WellFormed() != want {
			t.Errorf("%q: well-formed = %v, want %v", rule, !want, want)
		}
	}
}

func TestCoversClaimsOnlyWhatIsCertain(t *testing.T) {
	for _, c := range []struct {
		wide, narrow policy.Rule
		want         bool
	}{
		{"Bash", "Bash(rm -rf /)", true},
		{"Bash(git *)", "Bash(git log *)", true},
		{"Bash(git *)", "Bash(git)", true},
		{"Bash(git:*)", "Bash(git log:*)", true},
		{"Bash(git *)", "Bash(git:*)", true},
		{"Bash(timeout:*)", "Bash(timeout 5 *)", true},
		{"Bash(ls*)", "Bash(ls *)", true},
		{"Bash(git * main)", "Bash(git push * main)", true},
		{"Read(/src/**)", "Read(/src/a/*.go)", true},
		{"mcp__db", "mcp__db__drop", true},
		{"mcp__*", "mcp__db", true},
		{"Task", "Task(Explore)", true},
		{"*", "Task", true},

		{"Bash(ls *)", "Bash", false},
		{"Bash(ls *)", "Bash(ls*)", false},
		{"Bash(ls *)", "Bash(lsof)", false},
		{"Bash(git log)", "Bash(git log *)", false},
		{"Bash(git * main)", "Bash(git *)", false},
		{"Bash(* *)", "Bash(ls *)", false},
		{"Bash(git *)", "Bash(git log && rm x)", false},
		{"Bash(ab*bc)", "Bash(abc)", false},
		{"Read(/src/**)", "Edit(/src/a)", false},
		{"Read(/src/**)", "Read(/src/../etc)", false},
		{"Read(/src/**)", "Read(/srcs/a)", false},
		{"Read(/**)", "Read(//etc/passwd)", false},
		{"mcp__db", "mcp__db2__drop", false},
		{"Bash(run*)", "Bash(run_in_background:true)", false},
		{"Bash(timeout *)", "Bash(timeout:*)", false},
		{"Bash(*true)", "Bash(laterParameter:true)", false},
		{"mcp*", "mcp__db", false},
		{"Task*", "Task(Explore)", false},
		{"Kill*", "KillShell", false},
		{"Bash( rm:*)", "Bash( rm *)", false},
		{"Bash(rm :*)", "Bash(rm  *)", false},
		{"Bash(rm:* )", "Bash(rm:*x )", false},
		{"Bash(:*)", "Bash( *)", false},
		{"Bash(* rm *)", "Bash( rm *)", false},
		{"Read(src/**)", "Read(src/ )", false},
	} {
		if got := c.wide.Covers(c.narrow); got != c.want {
			t.Errorf("%s covers %s = %v, want %v", c.wide, c.narrow, got, c.want)
		}
	}
}

func TestALaterCarveOutVoidsTheProof(t *testing.T) {
	if policy.Covered([]policy.Rule{"Read(/a/**)", "Read(!/a/b)"}, "Read(/a/b)") {
		t.Error("covered, though it was carved out")
	}
	if !policy.Covered([]policy.Rule{"Read(!/a/b)", "Read(/a/**)"}, "Read(/a/b)") {
		t.Error("not covered, though the carve-out comes first")
	}
}

func FuzzRule(f *testing.F) {
	f.Add("Bash(git *)", "Bash(git log:*)")
	f.Add("Read(/a/**)", "Read(/a/b)")
	f.Add("mcp__*", "mcp__db__x")
	f.Fuzz(func(t *testing.T, a, b string) {
		wide, narrow := policy.Rule(a), policy.Rule(b)
		if !wide.WellFormed() || !narrow.WellFormed() {
			return
		}
		if rebuilt := wide.Tool() + "(" + wide.Spec() + ")"; rebuilt != a && wide.Tool() != a {
			t.Errorf("%q came apart as %q", a, rebuilt)
		}
		if wide.Covers(narrow) && wide.Spec() != "" && (narrow.Spec() == "" || wide.Tool() != narrow.Tool()) {
			t.Errorf("%q covers more than its own specifier: %q", a, b)
		}
	})
}
