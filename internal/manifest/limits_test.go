package manifest

import (
	"strings"
	"testing"
)

func TestLimitsGoThroughTheLayersAndTheCeiling(t *testing.T) {
	const top = `
require: {limits: {time: 2h, usd: 20}}
defaults: {limits: {time: 30m, turns: 200}}
profiles: {brief: {limits: {turns: 10}}, endless: {limits: {turns: 9999}}}`
	for keys, want := range map[string]string{
		"":                                    "time: 30m, turns: 200, usd: 20",
		"use: [brief], limits: {usd: 0.25}":   "time: 30m, turns: 10, usd: 0.25",
		"limits: {time: 90m, concurrent: 4}":  "time: 1h30m, turns: 200, usd: 20, concurrent: 4",
		"limits: {time: 2h, refusals: 5}":     "time: 2h, turns: 200, usd: 20, refusals: 5",
		"limits: {time: 121m}":                "limits.time: 2h1m goes past require.limits.time: 2h",
		"limits: {turns: 201}":                "turns: 201 is more than the 200",
		"use: [brief], limits: {turns: 11}":   "turns: 11 is more than the 10",
		"use: [endless]":                      "cannot use the profile endless",
		"limits: {turns: null}":               "must be a whole number",
		"limits: {usd: .nan}":                 "must be a number",
		"limits: {usd: .inf}":                 "must be a number",
		"limits: {time: 30}":                  "must be a duration",
		"limits: {refusals: 0, usd: 1}":       "must be a whole number",
		"limits: {concurrent: 0.5, turns: 1}": "must be a whole number",
	} {
		m := parseTeam(t, top, "roles: [{name: a, "+keys+"}]")
		if problems := m.Broken["teams/a.yaml"]; len(problems) > 0 {
			if !strings.Contains(problems[0].Error(), want) {
				t.Errorf("%s: got %v, want %s", keys, problems[0], want)
			}
		} else if got := m.Roles[0].Limits.String(); got != want {
			t.Errorf("%s: got %s, want %s", keys, got, want)
		}
	}
}

func TestARoleOfABrokenFileGetsLowerLimitsAndNoHigherOnes(t *testing.T) {
	const (
		open     = "require: {teams_may_set: [limits]}\n"
		defaults = "defaults: {limits: {time: 1h, turns: 10}}"
	)
	for after, want := range map[string]string{
		open + defaults:            "time: 1h, turns: 50",
		open:                       "time: 1h, turns: 50",
		"require: {}\n" + defaults: "time: 1h, turns: 10",
		open + "defaults: {limits: {time: 1m, usd: 2}}":       "time: 1m, turns: 50, usd: 2",
		"require: {limits: {turns: 20, usd: 3}}\n" + defaults: "time: 1h, turns: 20, usd: 3",
	} {
		if _, held := heldUnder(t, open+defaults, after, "limits: {turns: 50}"); held.Limits.String() != want {
			t.Errorf("under %s\ngot %s, want %s", after, held.Limits, want)
		}
	}
}

func TestSchemaAndParserAgreeOnLimits(t *testing.T) {
	schema := compileSchema(t, "")
	for _, key := range limitKeyNames() {
		for _, value := range []string{"", "0", "-1", "5", "0.5", "'5'", "1e10", "0s", "1h30m", "1.5h", "1d", "[5]"} {
			schemaAgrees(t, schema, "roles: [{name: a, limits: {"+key+": "+value+"}}]")
		}
	}
}
