package change

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"

	"fleet/internal/policy"
)

// harmlessKeys only change how Claude Code looks or thinks. Any other key may start a
// program or, like env, change what an allowed command does, so
// changing it widens unless fleet knows its direction.
var harmlessKeys = []string{
	"$schema", "alwaysThinkingEnabled", "attribution", "autoCompactEnabled", "cleanupPeriodDays",
	"companyAnnouncements", "effortLevel", "fallbackModel", "fastMode", "feedbackSurveyRate",
	"includeCoAuthoredBy", "includeGitInstructions", "language", "model", "outputStyle",
	"prefersReducedMotion", "promptSuggestionEnabled", "showThinkingSummaries", "showTurnDuration",
	"spinnerTipsEnabled", "spinnerVerbs", "syntaxHighlightingDisabled", "terminalProgressBarEnabled",
	"theme", "timeFormat", "timeZone", "verbose",
}

// strictValues gives, for each switch, the value that lets a role do less.
var strictValues = map[string]string{
	"autoMemoryEnabled":                                "false",
	"crossSessionInbound":                              `"refuse"`,
	"disableClaudeAiConnectors":                        "true",
	"disableRemoteControl":                             "true",
	"disableSkillShellExecution":                       "true",
	"enableAllProjectMcpServers":                       "false",
	"permissions.blockReadsOutsideWorkingDirectories":  "true",
	"permissions.blockWritesOutsideWorkingDirectories": "true",
}

func (s States) settings() items[policy.Setting] {
	return items[policy.Setting]{
		kind: Setting, wanted: s.Wanted.Settings, onDisk: s.OnDisk.Settings, approved: s.approved().Settings,
		sameKey: func(a, b policy.Setting) bool { return slices.Equal(a.Path, b.Path) },
		equal:   policy.Setting.Equal,
		describe: func(setting policy.Setting, op Op) string {
			if op == Remove {
				return setting.Key()
			}
			return DescribeSetting(setting)
		},
		effect: s.settingEffect,
	}
}

// settingEffect judges the step from one value of a key to another. Nil stands for no value.
func (s States) settingEffect(before, after *policy.Setting) Effect {
	setting := cmp.Or(after, before)
	strict, isSwitch := strictValues[setting.Key()]
	switch {
	case slices.Contains(harmlessKeys, setting.Path[0]):
		return Neutral
	case setting.Path[0] == "sandbox":
		return s.sandboxEffect(before, after)
	case isSwitch:
		return switchEffect(strict, before, after)
	case setting.Key() == "enabledMcpjsonServers":
		return subsetEffect(after, before)
	case setting.Key() == "disabledMcpjsonServers", setting.Key() == "deniedMcpServers":
		return subsetEffect(before, after)
	}
	return Widens
}

// switchEffect judges a key with a strict and a loose value. With no value a lower
// layer decides, which may give either.
func switchEffect(strict string, before, after *policy.Setting) Effect {
	becomesStrict := after != nil && string(after.Value) == strict
	wasLoose := before != nil && string(before.Value) != strict
	if becomesStrict || wasLoose {
		return Narrows
	}
	return Widens
}

// subsetEffect returns Narrows if the list in part has no item that the list in whole lacks.
func subsetEffect(part, whole *policy.Setting) Effect {
	var lists [2][]json.RawMessage
	for i, setting := range []*policy.Setting{part, whole} {
		if setting != nil && json.Unmarshal(setting.Value, &lists[i]) != nil {
			return Widens
		}
	}
	for _, item := range lists[0] {
		if !slices.ContainsFunc(lists[1], func(other json.RawMessage) bool { return policy.SameJSON(item, other) }) {
			return Widens
		}
	}
	return Narrows
}

// DescribeSetting gives KEY = VALUE, but only the key under env, where tokens live.
func DescribeSetting(s policy.Setting) string {
	var value bytes.Buffer
	if slices.Contains(s.Path, "env") || json.Compact(&value, s.Value) != nil {
		return s.Key()
	}
	return s.Key() + " = " + value.String()
}
