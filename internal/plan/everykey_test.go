package plan_test

import (
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/tidwall/gjson"

	"fleet/internal/manifest"
	"fleet/internal/plan"
	"fleet/internal/plan/plantest"
	"fleet/internal/policy"
)

// keyEdit is a role's keys before and after a change to one key.
type keyEdit struct {
	before, after string
	// notSynced marks a key that a sync writes nowhere, so that only a comparison of two manifests can show it.
	notSynced bool
}

func confineEdit(entry string) keyEdit {
	return keyEdit{before: "confine: true", after: "confine: {" + entry + "}"}
}

// keyEdits has an edit for each key of a layer, and for each key under confine and limits.
var keyEdits = map[string]keyEdit{
	"use":                   {after: "use: [reading]"},
	"allow":                 {after: "allow: [WebSearch]"},
	"deny":                  {after: "deny: [WebSearch]"},
	"except":                {before: "use: [reading]", after: "use: [reading], except: [Read]"},
	"directories":           {after: "directories: [/srv/logs]"},
	"message":               {after: "message: Ask the operator."},
	"settings":              {after: "settings: {model: sonnet}"},
	"retired":               {before: "use: [reading]", after: "use: [reading], retired: true"},
	"confine":               {after: "confine: true"},
	"instructions":          {after: "instructions: [style.md]"},
	"skills":                {after: "skills: [changelog]"},
	"agents":                {after: "agents: [tester.md]"},
	"commands":              {after: "commands: [style.md]"},
	"servers":               {after: "servers: {tracker: {command: [/bin/true]}}"},
	"checkout_instructions": {after: "checkout_instructions: true"},
	"limits":                {before: "limits: {turns: 5}", after: "limits: {turns: 6}"},
	"vars": {
		before: "allow: [mcp__fleet__note], vars: {pr: '1'}",
		after:  "allow: [mcp__fleet__note], vars: {pr: '2'}",
	},

	"expect":          {before: "expect: {deny: [WebSearch]}", notSynced: true},
	"accept":          {after: "accept: {untrusted: it runs headless}", notSynced: true},
	"hosts":           {after: "hosts: [build-1]", notSynced: true},
	"user":            {after: "user: agent"},
	"config_dir":      {after: "config_dir: ~/agent"},
	"follow_symlinks": {after: "follow_symlinks: true", notSynced: true},

	"confine.write":        confineEdit("write: [/srv/out]"),
	"confine.read":         confineEdit("read: [~/notes]"),
	"confine.hide":         confineEdit("hide: [/srv/private]"),
	"confine.domains":      confineEdit("domains: [example.com]"),
	"confine.env":          confineEdit("env: [SHOP_URL]"),
	"confine.hide_env":     confineEdit("hide_env: [SHOP_URL]"),
	"confine.toolchains":   confineEdit("toolchains: [go]"),
	"confine.unix_sockets": confineEdit("unix_sockets: true"),

	"limits.time":       {after: "limits: {time: 5m}"},
	"limits.turns":      {after: "limits: {turns: 5}"},
	"limits.usd":        {after: "limits: {usd: 5}"},
	"limits.refusals":   {after: "limits: {refusals: 5}"},
	"limits.concurrent": {after: "limits: {concurrent: 5}"},
}

// keysOfALayer takes the layer's own keys from the schema, which a test of package manifest holds to the parser.
func keysOfALayer(t *testing.T) []string {
	t.Helper()
	schema, err := os.ReadFile("../../docs/manifest.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	keys := slices.Collect(maps.Keys(gjson.GetBytes(schema, "definitions.layer.properties").Map()))
	for _, key := range policy.ConfineKeys {
		keys = append(keys, "confine."+string(key))
	}
	for _, key := range policy.LimitKeys {
		keys = append(keys, "limits."+string(key))
	}
	slices.Sort(keys)
	return keys
}

func TestAChangeToAnyKeyOfALayerShowsInThePlan(t *testing.T) {
	keys := keysOfALayer(t)
	if edited := slices.Sorted(maps.Keys(keyEdits)); !slices.Equal(edited, keys) {
		t.Fatalf("keyEdits has the keys %v, and a layer has %v", edited, keys)
	}
	for _, key := range keys {
		t.Run(key, func(t *testing.T) {
			edit := keyEdits[key]
			f := plantest.New(t, manifestWithRole(edit.before))
			f.Write("style.md", "Write plainly.\n")
			f.Write("tester.md", "---\nname: tester\ndescription: Runs the tests\n---\nTest.\n")
			f.Write("changelog/SKILL.md", "---\nname: changelog\ndescription: Lists changes\n---\nList.\n")
			if edit.notSynced {
				wantChangeBetweenManifests(t, f, edit.after)
				return
			}
			f.Sync()
			for _, next := range []string{edit.after, edit.before} {
				wantChangeBetweenManifests(t, f, next)
				wantChangeUntilSynced(t, f, next)
			}
		})
	}
}

func manifestWithRole(keys string) string {
	return "actions: {note: {command: [/bin/echo, 'pr-{{.Vars.pr}}']}}\n" +
		"profiles: {reading: {allow: [Read]}}\n" +
		"roles: [{name: a, " + keys + "}]\n"
}

// wantChangeBetweenManifests gives the role those keys, and requires that a comparison with the old manifest shows it.
func wantChangeBetweenManifests(t *testing.T, f *plantest.Fleet, keys string) {
	t.Helper()
	base := f.Manifest()
	f.Write(manifest.FileName, manifestWithRole(keys))
	p := plan.Between(base, f.Manifest(), plan.HandKept{}, nil)
	f.Must(p.Err())
	if !p.Differs() || len(p.Roles[0].Changes) == 0 {
		t.Errorf("the step to {%s} does not show between the manifests", keys)
	}
}

// wantChangeUntilSynced requires that the plan of a sync shows a change, and that it shows none after that sync.
func wantChangeUntilSynced(t *testing.T, f *plantest.Fleet, keys string) {
	t.Helper()
	p := f.Plan(plan.Sync{})
	if !p.Differs() || len(p.Roles[0].Changes) == 0 {
		t.Errorf("the step to {%s} does not show in the plan of a sync", keys)
	}
	f.Apply(p)
	if again := f.Plan(plan.Sync{}); again.Differs() {
		t.Errorf("after a sync to {%s}, the plan still has %+v", keys, again.Roles[0].Changes)
	}
}
