package check_test

import (
	"slices"
	"strings"
	"testing"

	"fleet/internal/check"
	"fleet/internal/verify/probe"
	"fleet/internal/verify/probe/probetest"
)

// whiteSpaceClaims are about the white space that a build trims from a rule, and the white space that it keeps.
func whiteSpaceClaims() []claim {
	spaced := func(trimmed bool) []string {
		if trimmed {
			return []string{
				"Bash(touch a * )", "Bash( touch b *)", "Bash(\ttouch c*\n)", "Edit(./a )", "Edit(/dir/** )",
				"Edit(c\t)",
			}
		}
		return []string{
			"Bash(touch d )", "Bash( touch e)", "Bash( touch f:*)", "Bash(touch ./g:* )", "Bash(touch h\t:*)",
			"Bash( )", "Edit( d)", "Edit(\te)", "Edit( )",
		}
	}
	calls := func(live, dead verdict) []step {
		return []step{
			bash("touch a x", live),
			bash("touch b x", live),
			bash("touch c x", live),
			write("a", live),
			write("dir/f", live),
			write("c", live),
			write("d", dead),
			write("e", dead),
			bash("touch d", dead),
			bash("touch e", dead),
			bash("touch f x", dead),
			bash("touch ./g x", dead),
			bash("touch h x", dead),
		}
	}
	both := append(spaced(true), spaced(false)...)
	found := codes(check.CommandSpace, check.ColonStar, check.PathLiteral)
	return []claim{
		{
			name:  "spaces in denies",
			setup: setup{role: rules([]string{"Bash(touch *)", "Edit(**)"}, both)},
			codes: found,
			steps: calls(refused, runs),
		},
		{
			name:  "spaces in allows",
			setup: allowing(both...),
			codes: append(found, check.Unconfined),
			steps: calls(runs, refused),
		},
		{
			name: "harmless spaces",
			setup: setup{
				role:  rules([]string{"Bash(rm *)"}, append(spaced(true), "Bash(rm -f * )", "Read(./.env )")),
				files: files{roleDir + ".env": "x", roleDir + "f": "x"},
			},
			steps: []step{read(".env", refused), read("f", runs), bash("rm -f f", refused), bash("rm f", runs)},
		},
	}
}

func TestCheckWarnsOfJustTheRulesThatABuildSkips(t *testing.T) {
	t.Parallel()
	// The newer build loads this deny, but a fleet may run either build.
	const parameter = "mcp__a__b(p:v)"
	spellings := []string{
		"Bash(:*)", "PowerShell(:*)", "Bash(a:*)", "Read(a:*)", "Edit(a:*b)", "Write(a:*)", "Glob(a:*)",
		"NotebookEdit(a:*)", "NotebookRead(a:*)", "Grep(a:*)", "MultiEdit(a:*)", "Skill(a:*)", "Bash()", "Bash(x) ",
		"Bash(x", "Bash)", `Bash(a\)`, "", "Bash (x)", " Bash(x)", "Bash ", "Foo/x", "foo bar", "foo_bar", "bash(x)",
		"b*", "mcp*", "B*", "*", "mcp__*", "mcp__a__*", "mcp__a__b(x)", parameter, "WebSearch(a?)", "WebSearch(a *)",
		"WebSearch(a)", "WebFetch(a.test)", "WebFetch( domain:a.test)", "WebFetch(domain:a.test)",
		"WebFetch(url:a.test)",
	}
	// With one rule on each line, a finding's line tells its rule.
	lines := strings.ReplaceAll(yamlList(spellings), `","`, "\",\n\"")
	c := claim{setup: withFile(userSettings, `{"permissions": {"allow": `+lines+",\n"+`"deny": `+lines+`}}`)}
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		f := c.build(t)
		found, _ := f.check()
		loaded, err := probetest.Start(t, c.launch(f, build)).Permissions(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		for i, text := range slices.Concat(spellings, spellings) {
			rule := probe.Rule{
				Behavior: []string{"allow", "deny"}[i/len(spellings)],
				Source:   probe.UserSettings,
				Text:     text,
			}
			warned := slices.ContainsFunc(
				found,
				func(one finding) bool { return one.Code == check.RuleDialog && one.Line == i+1 },
			)
			disputed := text == parameter && rule.Behavior == "deny" && build.Version == probetest.New
			if has := slices.Contains(loaded.Rules, rule); (warned == has) != disputed {
				t.Errorf("%s %q: check warns: %t, the build loads it: %t", rule.Behavior, text, warned, has)
			}
		}
	})
}
