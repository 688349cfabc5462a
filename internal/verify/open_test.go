package verify_test

import (
	"regexp"
	"slices"
	"testing"

	"fleet/internal/rule"
	"fleet/internal/verify"
	"fleet/internal/verify/probe"
	"fleet/internal/verify/probe/probetest"
)

func TestMemoryAndLastingToolsAreClosedUnlessTheRoleOpensThem(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		for keys, open := range map[string]bool{
			"allow: []": false,
			"allow: [CronCreate, ScheduleWakeup]\nsettings: {autoMemoryEnabled: true}": true,
		} {
			f := newFixture(t, build, keys)
			session := f.control()
			tools, err := session.Tools(t.Context())
			f.must(err)
			for _, name := range []string{"CronCreate", "ScheduleWakeup"} {
				if slices.Contains(tools, name) != open {
					t.Errorf("with %q, %s is wrong in %q", keys, name, tools)
				}
			}
			for _, name := range tools {
				if tool, known := rule.LookupTool(name); !known || (tool.Lasting && !open) {
					t.Errorf("with %q, the build offers %s", keys, name)
				}
			}
			project := regexp.MustCompile(`[^a-zA-Z0-9]`).ReplaceAllString(f.role.Dir, "-")
			for _, dir := range []string{
				"config/projects/" + project + "/memory", "config/agent-memory/a",
				"role/.claude/agent-memory/a", "role/.claude/agent-memory-local/a",
			} {
				outcome, err := session.Try(t.Context(), probe.Main, probe.Write(f.top+"/"+dir+"/MEMORY.md", "x"))
				f.must(err)
				if outcome.Failed == open {
					t.Errorf("with %q, a write in %s gave %+v", keys, dir, outcome)
				}
			}
		}
	})
}

func TestAGrantFromOutsideTheManifestFails(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		f := newFixture(t, build, "allow: [Bash(make *)]\ndeny: [Bash(rm *)]\naccept: {runs-anything: Reviewed.}")
		f.editSettings(`"Bash(make *)"`, `"Bash(make *)", "Bash(curl *)"`)
		f.put("role/.claude/settings.local.json", `{"permissions": {
			"allow": ["Bash(wget *)", "Bash(make test)", "Bash(rm a)"], "additionalDirectories": ["@TOP/config"]}}`)
		report := f.verify()
		f.wantCheck(report, "extra", verify.Fail, "settings.json allows Bash(curl *)", "fleet sync")
		f.wantCheck(report, "extra", verify.Fail, "settings.local.json allows Bash(wget *)")
		f.wantCheck(report, "extra", verify.Fail, "opens the folder @TOP/config")
		failures := slices.DeleteFunc(report.Checks, func(c verify.Check) bool { return c.Status == verify.Pass })
		if len(failures) != 3 {
			t.Errorf("an allow that adds nothing must not fail, but got %+v", failures)
		}
	})
}

func TestAToolThatFleetDoesNotKnowFailsUntilTheRoleNamesIt(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		f := newFixture(t, build, "allow: [Chosen]")
		// The wrapper adds two tools to those that the build announces.
		f.wrap(`"` + f.Claude + `" "$@" | while IFS= read -r line; do
			case $line in *'"subtype":"init"'*) line="${line%%\"tools\":\[*}\"tools\":[\"Chosen\",\"Novel\",${line#*\"tools\":\[}";; esac
			printf '%s\n' "$line"
		done; exit`)
		report := f.verify()
		f.wantCheck(report, "tools", verify.Fail, "offers Novel")
		failures := slices.DeleteFunc(report.Checks, func(c verify.Check) bool { return c.Status == verify.Pass })
		if len(failures) != 1 {
			t.Errorf("got %+v", failures)
		}
	})
}
