package verify_test

import (
	"os"
	"strings"
	"testing"

	"fleet/internal/rule"
	"fleet/internal/verify"
	"fleet/internal/verify/probe/probetest"
)

// Each fault breaks a sound role in one way, and names the check that must catch it.
var faults = map[string]struct {
	make  func(*fixture)
	check string
	says  []string
}{
	"hooks off in a local file": {
		func(f *fixture) { f.put("role/.claude/settings.local.json", `{"disableAllHooks": true}`) },
		subagent,
		[]string{"waits for a person", "disableAllHooks in @TOP/role/.claude/settings.local.json"},
	},
	"hooks off in managed settings": {
		func(f *fixture) { f.put("managed/managed-settings.json", `{"allowManagedHooksOnly": true}`) },
		mainAgent,
		[]string{"without the role's message", "allowManagedHooksOnly"},
	},
	"hook missing": {
		func(f *fixture) { f.must(os.Remove(f.Hook)) },
		subagent,
		[]string{"fallback", "@TOP/fleet-hook is missing"},
	},
	"hook that logs nothing": {
		func(f *fixture) {
			f.must(os.Rename(f.Hook, f.top+"/real"))
			f.put("fleet-hook", "#!/bin/sh\nexec '@TOP/real' \"$@\" --log /dev/null")
		},
		mainAgent,
		[]string{"0 log lines"},
	},
	"handler for one tool": {
		func(f *fixture) { f.editSettings(`"hooks": [`, `"matcher": "Bash", "hooks": [`) },
		"handlers",
		[]string{"PermissionRequest", "fleet sync"},
	},
	"handler with a condition": {
		func(f *fixture) { f.editSettings(`"onFailure"`, `"if": "Bash(*)", "onFailure"`) },
		"handlers",
		[]string{"for PermissionRequest as"},
	},
	"no handler for elicitations": {
		func(f *fixture) { f.editSettings(`"Elicitation":`, `"Notification":`) },
		"handlers",
		[]string{"for Elicitation as"},
	},
	"another role's hook in the user's settings": {
		func(f *fixture) {
			data, err := os.ReadFile(f.role.SettingsPath())
			f.must(err)
			f.put("config/settings.json", strings.ReplaceAll(string(data), "'docs'", "'other'"))
		},
		mainAgent,
		[]string{"2 log lines", "@TOP/config/settings.json registers the hook too"},
	},
	"directory not synced": {
		func(f *fixture) { f.role.Directories = []string{"../dist"} },
		"rules",
		[]string{"lacks the directory ../dist", "fleet sync"},
	},
	"file dropped": {
		func(f *fixture) {
			f.editSettings(`"disableAllHooks"`, `"effortLevel": [], "model": 5, "disableAllHooks"`)
		},
		"settings",
		[]string{"dropped", "not locked down", "model"},
	},
	"file missing": {
		func(f *fixture) { f.must(os.Remove(f.role.SettingsPath())) },
		"settings",
		[]string{"does not exist", "fleet sync"},
	},
	"untrusted": {
		func(f *fixture) { probetest.Trust(f, f.top+"/config") },
		"rules",
		[]string{"not trusted", "fleet trust docs"},
	},
	"rule not synced": {
		func(f *fixture) { f.role.Deny = append(f.role.Deny, rule.Parse("Bash(curl *)")) },
		"rules",
		[]string{"lacks Bash(curl *)", "fleet sync"},
	},
	"rule dropped": {
		func(f *fixture) { f.editSettings(`"EnterPlanMode"`, `"EnterPlanMode", "mcp__files(delete)"`) },
		"rules",
		[]string{"ignores mcp__files(delete)"},
	},
	"only managed rules": {
		func(f *fixture) { f.put("managed/managed-settings.json", `{"allowManagedPermissionRulesOnly": true}`) },
		"rules",
		[]string{"ignores Bash(make)", "allowManagedPermissionRulesOnly"},
	},
	"mode in a local file": {
		func(f *fixture) {
			f.put("role/.claude/settings.local.json", `{"permissions": {"defaultMode": "acceptEdits"}}`)
		},
		"mode",
		[]string{"acceptEdits", "settings.local.json"},
	},
	"wrong expect": {
		func(f *fixture) { f.role.Expect[0].Allow = false },
		"expect deny Bash(make)",
		[]string{"got allow", "the allow rule Bash(make)", "manifest.yaml:"},
	},
}

func TestFaultFailsWithItsCauseAndTheWayOut(t *testing.T) {
	t.Parallel()
	for name, fault := range faults {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			probetest.Each(t, func(t *testing.T, build probetest.Build) {
				f := newFixture(t, build, "allow: [Bash(make)]\nexpect: {allow: [Bash(make)]}")
				fault.make(f)
				report := f.verify()
				f.wantCheck(report, fault.check, verify.Fail, fault.says...)
				if report.Status() != verify.Fail {
					t.Errorf("status %s: %+v", report.Status(), report.Checks)
				}
			})
		})
	}
}
