package manifest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"fleet/internal/policy"
)

// heldUnder syncs a team's role under one top file, and returns it with its file broken under another.
func heldUnder(t *testing.T, before, after, keys string) (synced, held *policy.Role) {
	t.Helper()
	m := parseTeam(t, before, "roles: [{name: a, "+keys+"}]")
	if err := m.Err(); err != nil {
		t.Fatal(err)
	}
	synced = m.Roles[0]
	last := *synced
	broken := parseTeam(t, after, "roles: [")
	broken.KeepLastSynced(&last, m.OwnEntries[synced], nil)
	return synced, broken.Roles[0]
}

func describe(role *policy.Role) string {
	text := fmt.Sprintf(
		"allow=%v deny=%v directories=%v user=%s config_dir=%s follow=%t retired=%t guard=%t confine=%v",
		role.Allow, role.Deny, role.Directories, role.User, role.ConfigDir, role.FollowSymlinks, role.Retired,
		role.GuardsMode(), role.Confine,
	)
	var others []string
	for _, s := range role.Settings {
		others = append(others, s.Key()+"="+string(s.Value))
	}
	for _, h := range role.Handlers {
		others = append(others, string(h.Body))
	}
	for _, file := range policy.Values(role.Files) {
		others = append(others, file.Path)
	}
	for _, server := range policy.Values(role.Servers) {
		others = append(others, "server="+server.Name)
	}
	if role.CheckoutInstructions {
		others = append(others, "checkout_instructions")
	}
	slices.Sort(others)
	return text + " " + strings.Join(others, " ")
}

func TestARoleOfABrokenFileLosesAKeyThatIsClosed(t *testing.T) {
	const top = `
require: {teams_may_set: [%s]}
defaults: {confine: true, deny: [Read(./.env)], allow: [Bash(make)], settings: {env: {A: top}}}
profiles: {loose: {directories: [/srv], confine: {write: [/srv]}}}`
	plain, _ := heldUnder(t, fmt.Sprintf(top, ""), "", "")
	for key, value := range map[string]string{
		"user":            "user: root",
		"config_dir":      "config_dir: /tmp/mine",
		"follow_symlinks": "follow_symlinks: true",
		"directories":     "directories: [/srv]",
		"except":          "except: [Read(./.env)]",
		"carve_outs":      "deny: ['Read(!.env)']",
		"accept":          "accept: {agent-mode: It edits.}",
		"confine":         "confine: false",
		"confine.write":   "confine: {write: [/srv]}",
		"confine.env":     "confine: {env: [GH_TOKEN]}",
		"settings.env":    "settings: {env: {A: mine, BASH_ENV: x}}",
		"settings.hooks":  "settings: {hooks: {Stop: [{hooks: [{type: command, command: sh}]}]}}",
		"use.loose":       "use: [loose]",
	} {
		opened := fmt.Sprintf(top, key)
		if synced, held := heldUnder(t, opened, opened, value); describe(held) != describe(synced) {
			t.Errorf("%s, still open:\n got %s\nwant %s", key, describe(held), describe(synced))
		}
		if _, held := heldUnder(t, opened, fmt.Sprintf(top, ""), value); describe(held) != describe(plain) {
			t.Errorf("%s, closed:\n got %s\nwant %s", key, describe(held), describe(plain))
		}
	}
}

func TestARoleOfABrokenFileIsRetiredInAFolderThatItMayNoLongerChoose(t *testing.T) {
	_, held := heldUnder(t, "require: {teams_may_set: [dir]}", "require: {}", "dir: /srv/a, allow: [Bash(make)]")
	if !held.Retired || len(held.Allow) > 0 {
		t.Errorf("got %s", describe(held))
	}
}

func TestARoleOfABrokenFileGetsAllThatNarrowsAndNoGain(t *testing.T) {
	const keys = "use: [p], allow: [Bash(go vet)]"
	for _, c := range []struct{ wide, narrow string }{
		{wide: "", narrow: "deny: [WebFetch]"},
		{wide: "allow: [Bash(make)]", narrow: ""},
		{wide: "directories: [/srv]", narrow: ""},
		{wide: "", narrow: "retired: true"},
		{wide: "", narrow: "confine: {hide: [/srv/vault]}"},
		{wide: "confine: {domains: [a.test]}", narrow: "confine: true"},
		{wide: "", narrow: "settings: {disableRemoteControl: true}"},
		{wide: "settings: {enableAllProjectMcpServers: true}", narrow: "settings: {enableAllProjectMcpServers: false}"},
	} {
		for _, top := range []string{"defaults: {%s}\nprofiles: {p: {}}", "profiles: {p: {%s}}"} {
			wide := fmt.Sprintf(top, c.wide)
			narrow := fmt.Sprintf(top, c.narrow)
			want, widened := heldUnder(t, narrow, wide, keys)
			if describe(widened) != describe(want) {
				t.Errorf("%s\n got %s\nwant %s", wide, describe(widened), describe(want))
			}
			if _, held := heldUnder(t, wide, narrow, keys); describe(held) != describe(want) {
				t.Errorf("%s\n got %s\nwant %s", narrow, describe(held), describe(want))
			}
		}
	}
}

func TestARoleOfABrokenFileKeepsItsPolicyUnderTheSameCeiling(t *testing.T) {
	const top = `
forbid: [Bash(sudo *)]
require:
  confine: {hide: [/srv/vault], domains: [a.test]}
  teams_may_set: [settings]
  settings:
    enableAllProjectMcpServers: false
    hooks: {Stop: [{hooks: [{type: command, command: one}, {type: command, command: two}]}]}`
	const keys = "allow: [Read], settings: {model: opus, hooks: {SessionStart: [{hooks: [{type: http}]}]}}"
	if synced, held := heldUnder(t, top, top, keys); !held.Equal(synced.Policy) {
		t.Errorf("got %+v\nwant %+v", held.Policy, synced.Policy)
	}
}

func TestARoleOfABrokenFileKeepsTheFilesAndServersThatItMayStillHave(t *testing.T) {
	const (
		open   = "require: {teams_may_set: [skills, servers, checkout_instructions]}\n"
		closed = "require: {}\n"
		shared = "defaults: {skills: [tools], servers: {top: {command: [a]}}}"
		own    = "skills: [plain, scripted], servers: {own: {command: [b]}}, checkout_instructions: true"
	)
	for _, test := range []struct{ after, sameAs string }{
		{after: open + shared, sameAs: own},
		{after: open, sameAs: own},
		{after: closed + shared, sameAs: "skills: [plain]"},
		{after: closed, sameAs: "skills: [plain]"},
		{after: open + "defaults: {retired: true}", sameAs: own},
	} {
		_, held := heldUnder(t, open+shared, test.after, own)
		want, _ := heldUnder(t, test.after, test.after, test.sameAs)
		if describe(held) != describe(want) {
			t.Errorf("under %s\n got %s\nwant %s", test.after, describe(held), describe(want))
		}
	}
}
