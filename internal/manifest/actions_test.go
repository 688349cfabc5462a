package manifest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"fleet/internal/policy"
)

// declared is a top file with no roles.
const declared = `
secrets:
  github: {file: tokens/github}
  tracker: {env: TRACKER_KEY}
actions:
  comment:
    params: {body: }
    command: [./bin/gh, pr, comment, "{{.Vars.pr}}", --body-file, "-"]
    stdin: "{{.Params.body}}"
    secrets: {GH_TOKEN: github}
  push:
    push: {url: "https://git.example.com/shop.git", base: main, branches: [agent/*], token: github}
`

func parseText(text string) (*Manifest, error) {
	return Source{Name: FileName, Dir: "/fleet"}.Parse([]byte(text))
}

func actionNames(role *policy.Role) string {
	var names []string
	for _, action := range role.Actions {
		names = append(names, action.Name)
	}
	return strings.Join(names, " ")
}

func TestAnActionIsGrantedByAnOrdinaryAllow(t *testing.T) {
	for _, test := range []struct{ top, keys, want string }{
		{keys: "allow: [Bash]", want: ""},
		{keys: "allow: [mcp__fleet__push]", want: "push"},
		{keys: "allow: [mcp__fleet]", want: "comment push"},
		{keys: "allow: [mcp__fleet__*]", want: "comment push"},
		{keys: "allow: [mcp__fleet__c*]", want: "comment"},
		{keys: "allow: [mcp__other__push]", want: ""},
		{keys: "allow: [mcp__fleet], deny: [mcp__fleet__push]", want: "comment"},
		{keys: "allow: [mcp__fleet__push], deny: [mcp__*]", want: ""},
		{keys: "allow: [mcp__fleet], retired: true", want: ""},
		{top: "forbid: [mcp__fleet__comment]", keys: "allow: [mcp__fleet]", want: "push"},
	} {
		m, err := parseText(declared + test.top + "\nroles: [{name: a, vars: {pr: 7, other: x}, " + test.keys + "}]")
		if err != nil {
			t.Fatal(err)
		}
		role := m.Roles[0]
		if got := actionNames(role); got != test.want || len(role.Secrets) != 2 {
			t.Errorf("%s gives %q and %d secrets, want %q and 2", test.keys, got, len(role.Secrets), test.want)
		}
		usesVar := strings.Contains(test.want, "comment")
		if usesVar != maps.Equal(role.Vars, map[string]string{"pr": "7"}) {
			t.Errorf("%s keeps the vars %v", test.keys, role.Vars)
		}
	}
}

func TestAnActionHasLimitsByDefaultAndPathsFromTheTopFile(t *testing.T) {
	text := declared + "roles: [{name: a, vars: {pr: ''}, allow: [mcp__fleet]}]"
	schemaAgrees(t, compileSchema(t, ""), text)
	m, err := parseText(text)
	if err != nil {
		t.Fatal(err)
	}
	comment := m.Roles[0].Actions[0]
	push := m.Roles[0].Actions[1]
	if comment.Timeout != time.Minute || push.Timeout != 5*time.Minute || comment.Command.Params[0].MaxLength != 1000 {
		t.Errorf("got %+v and %+v", comment, push)
	}
	if comment.Command.Args[0] != "/fleet/bin/gh" || m.Roles[0].Secrets[0].File != "/fleet/tokens/github" {
		t.Errorf("got %v and %v", comment.Command.Args, m.Roles[0].Secrets)
	}
}

func TestAPushTakesEachKindOfAddress(t *testing.T) {
	for _, keys := range []string{
		"url: 'git@example.com:acme/shop.git'",
		"url: 'example.com:shop'",
		"url: 'ssh://git@example.com:2222/shop.git'",
		"url: /srv/shop.git",
		"url: ../shop.git",
		"url: 'file:///srv/shop.git'",
		"url: 'https://example.com:8443/shop.git', token: s",
		"url: 'http://127.0.0.1:8080/shop.git', token: s",
		"url: 'http://[::1]/shop.git', token: s",
		"url: 'http://localhost/shop.git', token: s",
	} {
		const top = "secrets: {s: {env: S}}\nroles: []\nactions: {p: {push: {base: main, branches: [a/*], %s}}}"
		if _, err := parseText(fmt.Sprintf(top, keys)); err != nil {
			t.Errorf("%s: %v", keys, err)
		}
	}
}

func TestAMistakeInASecretOrAnActionIsNamedWithItsPlace(t *testing.T) {
	const token = "ghp_dummydummydummy0123456789abcdefghijk"
	secret := func(keys string) string { return "secrets: {s: " + keys + "}\nroles: []" }
	action := func(keys string) string { return "secrets: {s: {env: S}}\nroles: []\nactions: {a: {" + keys + "}}" }
	param := func(keys string) string {
		return action("command: [x], stdin: '{{.Params.p}}', params: {p: " + keys + "}")
	}
	push := func(keys string) string { return action("push: {base: main, " + keys + "}") }
	remote := func(url string) string { return push("branches: [a/*], token: s, url: '" + url + "'") }
	protect := func(glob string) string { return push("url: /r, branches: [a/*], protect: ['" + glob + "']") }
	role := func(keys string) string { return declared + "roles: [{name: a, " + keys + "}]" }
	for text, want := range map[string]string{
		secret(token):                                "must say where its value is",
		secret("{value: " + token + "}"):             `unknown key "value"`,
		secret("{env: A, file: b}"):                  "exactly one of",
		secret("{env: $A}"):                          "not a variable's name",
		secret("{command: pass show x}"):             "must be a list",
		"roles: []\nactions: {a__b: {command: [x]}}": "will not do as an action's name",
		action(""):                                              "either command or push",
		action("command: ['{{.Vars.x}}']"):                      "cannot be a template",
		action("command: [gh pr comment]"):                      "cannot hold a space",
		action("command: [x, 'a={{.Params.p}}']"):               "no parameter p",
		action("command: [x], stdin: '{{.Name}}'"):              "can hold only",
		action("command: [x], params: {p: }"):                   "never uses its parameter p",
		action("command: [x], secrets: {A: nope}"):              `no secret named "nope"`,
		action("command: [x], secrets: {A: " + token + "}"):     "not the name of a secret",
		action("command: [x], secrets: {A: s}, env: {A: b}"):    "both env and secrets",
		action("command: [x], env: {GH_TOKEN: abc}"):            "looks like a credential",
		action("command: [x], env: {A: " + token + "}"):         "looks like a credential",
		action("command: [x], env: {A: '{{.Vars.a}}'}"):         "takes no template",
		action("command: [x], max_calls: 0"):                    "whole number",
		action("command: [x], timeout: 30"):                     "must be a duration",
		action("push: {url: /r, base: m, branches: [a]}, env:"): "takes no env",
		param("{pattern: '('}"):                                 "not a regular expression",
		param("{max_length: -1}"):                               "whole number",
		param("{one_of: []}"):                                   "one_of is empty",
		param("{one_of: [abc], max_length: 2}"):                 "would be refused",
		push("url: /r"):                                         "push has no branches",
		push("url: /r, branches: []"):                           "branches is empty",
		push("url: /r, branches: [main]"):                       "never pushed to",
		push("url: /r, branches: [refs/heads/a]"):               "will not do in branches",
		protect("[a"):                                          "will not do in protect",
		protect("*.{yml,yaml}"):                                "will not do in protect",
		protect(".github/"):                                    "will not do in protect",
		protect("./Makefile"):                                  "will not do in protect",
		remote("https://" + token + "@example.com/r"):          "login or a query",
		remote("https://x:" + token + "@example.com/r"):        "login or a query",
		remote("https://example.com/r?t=" + token):             "login or a query",
		remote("x:" + token + "@example.com:r"):                "not the address",
		remote("http://example.com/r"):                         "plain HTTP",
		remote("http://127.0.0.1.example.com/r"):               "plain HTTP",
		remote("git@example.com:r"):                            "only a push over HTTPS",
		remote("ext::sh"):                                      "not the address",
		remote("git://example.com/r"):                          "not the address",
		remote("example.com/r"):                                "not the address",
		remote("https://example.com/{{.Vars.r}}"):              "takes no template",
		role("allow: [mcp__fleet__psuh]"):                      "names no action",
		role("expect: {allow: [mcp__fleet__psuh]}"):            "names no action",
		role("allow: [mcp__fleet__comment]"):                   `lacks the var "pr"`,
		role("servers: {fleet: {command: [x]}}"):               "cannot be named fleet",
		role("servers: {s: {command: [x], secrets: {A: no}}}"): `no secret named "no"`,
		role("servers: {s: {url: 'https://a', secrets: {}}}"):  "takes no secrets",
	} {
		_, err := parseText(text)
		got := fmt.Sprint(err)
		if !strings.Contains(got, want) || !strings.Contains(got, FileName+":") || strings.Contains(got, token) {
			t.Errorf("%s\ngives %s\nwant %q, with its place and without the token", text, got, want)
		}
	}
}

const teamProfiles = `
profiles:
  tracker: {servers: {tracker: {command: [mcp], secrets: {KEY: tracker}}}}
  prod: {vars: {pr: 1}}
`

func TestATeamCannotDefineOrSteerAnActionOrTakeASecret(t *testing.T) {
	const steers = "roles: [{name: a, allow: [mcp__fleet__comment], vars: {pr: 2}}]"
	const ownServer = "roles: [{name: a, servers: {tracker: {command: [mine], secrets: {KEY: tracker}}}}]"
	for _, test := range []struct{ top, team, want string }{
		{team: "actions: {x: {command: [sh]}}", want: "cannot set actions"},
		{team: "secrets: {x: {env: X}}", want: "cannot set secrets"},
		{team: ownServer, want: "cannot give a secret"},
		{top: "require: {teams_may_set: [servers]}", team: ownServer, want: "cannot give a secret"},
		{top: "require: {teams_may_set: [servers]}", team: "roles: [{name: a, use: [tracker]}]", want: "cannot use"},
		{top: "require: {teams_may_set: [use.tracker]}", team: "roles: [{name: a, use: [tracker]}]"},
		{
			top:  "require: {teams_may_set: [use.tracker]}",
			team: "roles: [{name: a, use: [tracker], servers: {tracker: {command: [mine]}}}]",
			want: "cannot set servers",
		},
		{top: "require: {allow_within: [mcp__fleet__push]}", team: "roles: [{name: a, allow: [mcp__fleet__push]}]"},
		{top: "require: {allow_within: [mcp__fleet__push]}", team: steers, want: "goes past"},
		{top: "require: {}\ndefaults: {vars: {pr: 1}}", team: steers, want: "cannot set vars.pr"},
		{top: "require: {}\ndefaults: {vars: {pr: 1}}", team: "roles: [{name: a, allow: [mcp__fleet]}]"},
		{top: "require: {teams_may_set: [vars.p]}", team: steers, want: "cannot set vars.pr"},
		{top: "require: {teams_may_set: [vars.pr]}", team: steers},
		{top: "require: {teams_may_set: [vars]}", team: steers},
		{top: "require: {}", team: "roles: [{name: a, allow: [mcp__fleet__push], vars: {pr: 2}}]"},
		{top: "require: {}", team: "roles: [{name: a, allow: [mcp__fleet], use: [prod]}]", want: "profile prod"},
		{top: "require: {teams_may_set: [use.prod]}", team: "roles: [{name: a, allow: [mcp__fleet], use: [prod]}]"},
	} {
		err := parseTeam(t, declared+teamProfiles+test.top, test.team).Err()
		if (err == nil) != (test.want == "") || !strings.Contains(fmt.Sprint(err), test.want) {
			t.Errorf("%s\n%s\ngives %v, want %q", test.top, test.team, err, test.want)
		}
	}
}

func TestATeamsOwnServerGetsNoSecretOfTheOneThatItReplaces(t *testing.T) {
	m := parseTeam(t, declared+teamProfiles+"require: {teams_may_set: [use.tracker, servers]}",
		"roles: [{name: a, use: [tracker], servers: {tracker: {command: [mine]}}}]")
	if used := m.Roles[0].RunPolicy().UsedSecrets(); len(used) > 0 {
		t.Errorf("the role's servers get %v", used)
	}
}

func TestARoleOfABrokenFileLosesActionsAndGainsNone(t *testing.T) {
	const top = declared + teamProfiles + "require: {teams_may_set: [vars.pr, use.tracker]}\n"
	const keys = "use: [tracker], allow: [mcp__fleet], vars: {pr: 2}"
	hasActions := func(names string) func(*policy.Role) bool {
		return func(role *policy.Role) bool { return actionNames(role) == names }
	}
	for _, test := range []struct {
		name, old, edited string
		holds             func(*policy.Role) bool
	}{
		{name: "nothing changes", holds: func(role *policy.Role) bool {
			used := role.RunPolicy().UsedSecrets()
			return actionNames(role) == "comment push" && role.Vars["pr"] == "2" && len(used) == 2
		}},
		{
			name:   "an action is added",
			old:    "actions:",
			edited: "actions:\n  x: {command: [x]}",
			holds:  hasActions("comment push"),
		},
		{name: "an action is renamed", old: "  push:\n", edited: "  send:\n", holds: hasActions("comment")},
		{
			name:   "an action is forbidden",
			old:    "require:",
			edited: "forbid: [mcp__fleet__push]\nrequire:",
			holds:  hasActions("comment"),
		},
		{name: "its var is closed", old: "vars.pr, ", holds: hasActions("push")},
		{name: "a push changes", old: "[agent/*]", edited: "['*'], protect: [ci]", holds: func(role *policy.Role) bool {
			push := role.Actions[1].Push
			return slices.Equal(push.Branches, []string{"agent/*"}) && slices.Equal(push.Protect, []string{"ci"})
		}},
		{name: "a secret moves", old: "tokens/github", edited: "other", holds: func(role *policy.Role) bool {
			return policy.FindSecret(role.Secrets, "github").File == "/fleet/tokens/github" && len(role.Secrets) == 3
		}},
		{name: "a server loses its secret", old: ", secrets: {KEY: tracker}", holds: func(role *policy.Role) bool {
			return len(role.Servers) == 1 && role.RunPolicy().ServerSecrets == nil
		}},
	} {
		_, held := heldUnder(t, top, strings.Replace(top, test.old, test.edited, 1), keys)
		if !test.holds(held) {
			t.Errorf("when %s, the role has %+v", test.name, held.RunPolicy())
		}
	}
}
