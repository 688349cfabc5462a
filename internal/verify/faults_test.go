package verify_test

import (
	"os"
	"strings"
	"testing"

	"fleet/internal/rule"
	"fleet/internal/verify"
	"fleet/internal/verify/probe/probetest"
)

// fault breaks a sound role in one way.
type fault struct {
	name  string
	cause func(*fixture)
	// check is the name of the check that must fail, and says holds parts of its message and hint.
	check string
	says  []string
}

// faultGroups holds every fault. Those in one group do not hide each other, so they share one run of verify.
var faultGroups = [][]fault{
	{
		{
			name:  "hooks off in a local file",
			cause: func(f *fixture) { f.put("role/.claude/settings.local.json", `{"disableAllHooks": true}`) },
			check: subagent,
			says:  []string{"waits for a person", "disableAllHooks in @TOP/role/.claude/settings.local.json"},
		},
	},
	{
		{
			name:  "hooks off in managed settings",
			cause: func(f *fixture) { f.put("managed/managed-settings.json", `{"allowManagedHooksOnly": true}`) },
			check: mainAgent,
			says:  []string{"without the role's message", "allowManagedHooksOnly"},
		},
	},
	{
		{
			name:  "hook missing",
			cause: func(f *fixture) { f.must(os.Remove(f.Hook)) },
			check: subagent,
			says:  []string{"fallback", "@TOP/fleet-hook is missing"},
		},
		{
			name:  "untrusted",
			cause: func(f *fixture) { probetest.Trust(f, f.top+"/config") },
			check: "rules",
			says:  []string{"not trusted", "fleet trust docs"},
		},
	},
	{
		{
			name: "another role's hook in the user's settings",
			cause: func(f *fixture) {
				data, err := os.ReadFile(f.role.SettingsPath())
				f.must(err)
				f.put("config/settings.json", strings.ReplaceAll(string(data), "'docs'", "'other'"))
			},
			check: mainAgent,
			says:  []string{"2 log lines", "@TOP/config/settings.json registers the hook too"},
		},
	},
	{
		{
			name: "file dropped",
			cause: func(f *fixture) {
				f.editSettings(`"disableAllHooks"`, `"effortLevel": [], "model": 5, "disableAllHooks"`)
			},
			check: "settings",
			says:  []string{"dropped", "not locked down", "model"},
		},
	},
	{
		{
			name:  "file missing",
			cause: func(f *fixture) { f.must(os.Remove(f.role.SettingsPath())) },
			check: "settings",
			says:  []string{"does not exist", "fleet sync"},
		},
	},
	{
		{
			name: "hook that logs nothing",
			cause: func(f *fixture) {
				f.must(os.Rename(f.Hook, f.top+"/real"))
				f.put("fleet-hook", "#!/bin/sh\nexec '@TOP/real' \"$@\" --log /dev/null")
			},
			check: mainAgent,
			says:  []string{"0 log lines"},
		},
		{
			name:  "no handler for elicitations",
			cause: func(f *fixture) { f.editSettings(`"Elicitation":`, `"Notification":`) },
			check: "handlers",
			says:  []string{"for Elicitation as"},
		},
		{
			name:  "rule not synced",
			cause: func(f *fixture) { f.role.Deny = append(f.role.Deny, rule.Parse("Bash(curl *)")) },
			check: "rules",
			says:  []string{"lacks Bash(curl *)", "fleet sync"},
		},
		{
			name:  "rule dropped",
			cause: func(f *fixture) { f.editSettings(`"EnterPlanMode"`, `"EnterPlanMode", "mcp__files(delete)"`) },
			check: "rules",
			says:  []string{"ignores mcp__files(delete)"},
		},
		{
			name:  "wrong expect",
			cause: func(f *fixture) { f.role.Expect[0].Allow = false },
			check: "expect deny Bash(make)",
			says:  []string{"got allow", "the allow rule Bash(make)", "manifest.yaml:"},
		},
	},
	{
		{
			name:  "handler with a condition",
			cause: func(f *fixture) { f.editSettings(`"onFailure"`, `"if": "Bash(*)", "onFailure"`) },
			check: "handlers",
			says:  []string{"for PermissionRequest as"},
		},
		{
			name:  "directory not synced",
			cause: func(f *fixture) { f.role.Directories = []string{"../dist"} },
			check: "rules",
			says:  []string{"lacks the directory ../dist", "fleet sync"},
		},
		{
			name: "mode in a local file",
			cause: func(f *fixture) {
				f.put("role/.claude/settings.local.json", `{"permissions": {"defaultMode": "acceptEdits"}}`)
			},
			check: "mode",
			says:  []string{"acceptEdits", "settings.local.json"},
		},
	},
	{
		{
			name:  "handler for one tool",
			cause: func(f *fixture) { f.editSettings(`"hooks": [`, `"matcher": "Bash", "hooks": [`) },
			check: "handlers",
			says:  []string{"PermissionRequest", "fleet sync"},
		},
		{
			name: "only managed rules",
			cause: func(f *fixture) {
				f.put("managed/managed-settings.json", `{"allowManagedPermissionRulesOnly": true}`)
			},
			check: "rules",
			says:  []string{"ignores Bash(make)", "allowManagedPermissionRulesOnly"},
		},
	},
}

func TestFaultFailsWithItsCauseAndTheWayOut(t *testing.T) {
	t.Parallel()
	for _, faults := range faultGroups {
		var names []string
		for _, fault := range faults {
			names = append(names, fault.name)
		}
		t.Run(strings.Join(names, ", "), func(t *testing.T) {
			t.Parallel()
			probetest.Each(t, func(t *testing.T, build probetest.Build) {
				f := newFixture(t, build, "allow: [Bash(make)]\nexpect: {allow: [Bash(make)]}")
				for _, fault := range faults {
					fault.cause(f)
				}
				report := f.verify()
				for _, fault := range faults {
					f.wantCheck(report, fault.check, verify.Fail, fault.says...)
				}
				if report.Status() != verify.Fail {
					t.Errorf("status %s: %+v", report.Status(), report.Checks)
				}
			})
		})
	}
}
