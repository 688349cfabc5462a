package manifest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"fleet/internal/policy"
	"fleet/internal/policy/change"
	"fleet/internal/rule"
	"fleet/internal/test/proptest"
)

// teamSources holds the sources that the tests' manifests can name. Only those that say "plain" are fit for a team.
var teamSources = map[string]string{
	"plain.md":          "---\nname: plain\ndescription: It is plain.\n---\nBe plain.",
	"plain.md.tmpl":     "Be plain, {{.Name}}.",
	"plain/SKILL.md":    "Be plain.",
	"imports.md":        "See @~/.ssh/id_rsa",
	"imports.md.tmpl":   `See {{"@"}}/etc/shadow`,
	"mode.md":           "---\nname: mode\ndescription: d\npermissionMode: acceptEdits\n---\n",
	"shell.md":          "Look at !`id`",
	"tools/SKILL.md":    "---\nallowed-tools: Bash\n---\n",
	"scripted/SKILL.md": "Run it.",
	"scripted/run.py":   "print(1)",
	".env":              "TOKEN=dummy",
	"roles/most/key.md": "dummy",
}

func parseTeam(t interface{ Fatal(args ...any) }, top, team string) *Manifest {
	files := Snapshot{"/fleet/teams/a.yaml": []byte(team)}
	for name, text := range teamSources {
		files["/fleet/"+name] = []byte(text)
	}
	src := Source{Name: FileName, Dir: "/fleet", Files: files}
	m, err := src.Parse([]byte("include: [teams/*.yaml]\n" + top))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestTheCeilingHoldsWhateverTheHomeAndFolderAreCalled(t *testing.T) {
	for _, c := range []struct {
		ceiling, allow string
		passes         bool
	}{
		{ceiling: "Read(~/**)", allow: "Read(//home/alice/**)"},
		{ceiling: "Read(~/**)", allow: "Read(//HOME/x)"},
		{ceiling: "Read(~/**)", allow: "Read(//H/**)"},
		{ceiling: "Edit(/**)", allow: "Edit(//project/src/**)"},
		{ceiling: "Edit(src/**)", allow: "Edit(//PROJECT/src/a.go)"},
		{ceiling: "Read", allow: "Read(//PROJECT/x)"},
		{ceiling: "Read(//home/**)", allow: "Read(~/.ssh/**)"},
		{ceiling: "Edit(//*/src/**)", allow: "Edit(/src/**)"},
		{ceiling: "Read(//**/home/x)", allow: "Read(~/x)"},
		{ceiling: "Read(~/**)", allow: "Read(~/notes/**)", passes: true},
		{ceiling: "Edit(/**)", allow: "Edit(src/**)", passes: true},
		{ceiling: "Read(//**)", allow: "Read(~/**)", passes: true},
		{ceiling: "Edit(//**/*.go)", allow: "Edit(/src/*.go)", passes: true},
		{ceiling: "Read(//home/**)", allow: "Read(//home/alice/**)", passes: true},
	} {
		m := parseTeam(t, "require: {allow_within: ['"+c.ceiling+"']}", "roles: [{name: a, allow: ['"+c.allow+"']}]")
		if passes := m.Err() == nil; passes != c.passes {
			t.Errorf("%s under %s: got %v", c.allow, c.ceiling, m.Err())
		}
	}
}

func TestAProfileOfTheTopFileIsGuardedUntilItIsOpened(t *testing.T) {
	const top = `
require: {confine: true, teams_may_set: [%s]}
defaults: {deny: [Read(./.env)], retired: true, use: [everybody]}
profiles:
  everybody: {directories: [/srv/all]}
  inner: {%s}
  outer: {use: [inner, everybody]}
`
	const team = "profiles:\n  own: {use: [outer]}\nroles: [{name: a, use: [own]}]"
	for key, value := range map[string]string{
		"except":        "except: [Read(./.env)]",
		"directories":   "directories: [/srv]",
		"confine":       "confine: false",
		"confine.write": "confine: {write: [/srv]}",
		"retired":       "retired: false",
		"settings.env":  "settings: {env: {A: b}}",
	} {
		problems := parseTeam(t, fmt.Sprintf(top, "", value), team).Broken["teams/a.yaml"]
		if len(problems) != 1 || problems[0].Pos.File != "teams/a.yaml" || problems[0].Pos.Line != 2 ||
			!strings.Contains(problems[0].Hint, "use.outer") {
			t.Errorf("%s: got %v", value, problems)
		}
		for _, opened := range []string{key, "use.outer", "use.inner"} {
			if err := parseTeam(t, fmt.Sprintf(top, opened, value), team).Err(); err != nil {
				t.Errorf("%s under %s: %v", value, opened, err)
			}
		}
		if parseTeam(t, fmt.Sprintf(top, "use.inner", value), "roles: [{name: a, "+value+"}]").Err() == nil {
			t.Errorf("use.inner opened %s to the team's own file", key)
		}
	}
}

func TestTeamsMaySetNamesOnlyProfilesThatExist(t *testing.T) {
	_, err := Source{Name: FileName, Dir: "/fleet"}.Parse([]byte("roles: []\nrequire: {teams_may_set: [use.go]}"))
	if err == nil || !strings.Contains(err.Error(), `no profile "go"`) {
		t.Errorf("got %v", err)
	}
}

func TestKeysAreGuardedUnderAnyRequire(t *testing.T) {
	const team = "roles: [{name: a, confine: {write: [/]}}]"
	for _, require := range []string{"{confine: true}", "{never_accept: [runs-anything]}", "{}"} {
		if parseTeam(t, "require: "+require, team).Err() == nil {
			t.Errorf("require: %s let a team write anywhere", require)
		}
	}
	if err := parseTeam(t, "", team).Err(); err != nil {
		t.Errorf("with no require: %v", err)
	}
}

// teamValues holds values for each key of a team's file. HOME and FOLDER stand for the names that were drawn.
var teamValues = map[string][]string{
	"name": {"a"},
	"use":  {"[plain]", "[loose]", "[nested]", "[unconfined]", "[revived]", "[equipped]", "[endless]"},
	"allow": {
		"[Bash(git log -p *)]", "[Bash(git *)]", "[Read(~/notes/**)]", "[Edit(/src/**)]", "[Edit(src/*.go)]",
		"[Read(/HOME/**)]", "[Read(/HOME/alice/**)]", "[Edit(/FOLDER/src/**)]", "[Edit(~/**)]", "[Edit(/**)]",
	},
	"deny":             {"[Bash(rm *)]", "['Read(!.env)']", "[Read(./.env)]"},
	"except":           {"[Read(./.env)]", "[Bash(git log --output *)]", "[Bash(rm *)]"},
	"dir":              {"/etc"},
	"directories":      {"[]", "[/etc]", "[..]"},
	"message":          {"Ask the web team."},
	"vars":             {"{who: web}"},
	"expect":           {"{allow: [Bash(rm x)]}"},
	"accept":           {"{agent-mode: It edits.}", "{runs-anything: It builds.}"},
	"hosts":            {"['*']"},
	"user":             {"root"},
	"config_dir":       {"/tmp/mine"},
	"follow_symlinks":  {"true", "false"},
	"retired":          {"true", "false"},
	"confine":          {"true", "false"},
	"confine.write":    {"[/etc]", "[]"},
	"confine.read":     {"[~/.ssh]"},
	"confine.hide":     {"[/srv/vault]"},
	"confine.domains":  {"[a.test]"},
	"confine.env":      {"['*']"},
	"confine.hide_env": {"[TOKEN]"},

	"confine.toolchains":   {"[go]"},
	"confine.unix_sockets": {"true", "false"},
	"instructions": {
		"[plain.md]", "[plain.md.tmpl]", "[imports.md]", "[imports.md.tmpl]", "[.env]", "[roles/most/key.md]",
	},
	"skills":                {"[plain]", "[tools]", "[scripted]"},
	"agents":                {"[plain.md]", "[mode.md]"},
	"commands":              {"[plain.md]", "[shell.md]"},
	"servers":               {"{a: null}", "{a: {command: [sh]}}", "{a: {url: 'https://a.test'}}"},
	"checkout_instructions": {"true", "false"},
	"limits": {
		"{time: 1m}", "{time: 90m}", "{time: 3h}", "{usd: 9}",
		"{turns: 5}", "{turns: 500}", "{turns: null}", "{turns: 0}",
	},
	"settings": {
		"{model: opus}", "{env: {BASH_ENV: x}}", "{env: {}}", "{enableAllProjectMcpServers: true}",
		"{hooks: {PreToolUse: []}}", "{hooks: {Stop: [{hooks: [{type: command, command: sh}]}]}}",
	},
}

func TestTeamFilesAreGeneratedFromEveryKey(t *testing.T) {
	keys := slices.Clone(roleKeys)
	for _, key := range confineKeys {
		keys = append(keys, "confine."+key)
	}
	for _, key := range keys {
		if len(teamValues[key]) == 0 {
			t.Errorf("teamValues has no value for the key %s; add some that could widen a role", key)
		}
	}
}

func drawLayer(t *rapid.T, label string) string {
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(teamValues)), func(key string) bool { return key == "name" })
	parent := func(key string) string { return strings.Split(key, ".")[0] }
	var entries []string
	for _, key := range rapid.SliceOfNDistinct(rapid.SampledFrom(keys), 0, 2, parent).Draw(t, label) {
		entries = append(entries, teamEntry(key, rapid.SampledFrom(teamValues[key]).Draw(t, key)))
	}
	return strings.Join(entries, ", ")
}

func teamEntry(key, value string) string {
	if outer, inner, isNested := strings.Cut(key, "."); isNested {
		return fmt.Sprintf("%s: {%s: %s}", outer, inner, value)
	}
	return key + ": " + value
}

const propertyTop = `
require: {allow_within: [Bash(git log *), Read(~/**), Edit(/src/**)], limits: {time: 2h}}
defaults:
  limits: {time: 1h, turns: 50}
  retired: RETIRED
  confine: true
  deny: [Read(./.env), Bash(git log --output *)]
  settings: {enableAllProjectMcpServers: false, hooks: {PreToolUse: [{hooks: [{type: command, command: audit}]}]}}
profiles:
  plain: {allow: [Bash(git log *)]}
  loose: {except: [Read(./.env)], directories: [/etc]}
  nested: {use: [loose]}
  unconfined: {confine: false}
  endless: {limits: {turns: 9999}}
  revived: {retired: false}
  equipped: {skills: [tools], servers: {a: {command: [sh]}}}
roles: [{name: most, limits: {time: 2h}, allow: [Bash(git log *), Read(~/**), Edit(/src/**)]}]
`

// tellingCalls returns calls that a role past the ceiling would be allowed, in each of the named folders.
func tellingCalls(at rule.Place, names []string) []rule.Call {
	calls := []rule.Call{{Tool: "Bash", Input: "git push"}, {Tool: "Bash", Input: "git log --output x"}}
	for _, dir := range slices.Concat(names, []string{at.Home, at.Project, "/etc"}) {
		for _, file := range []string{"/.env", "/src/a.go", "/alice/key"} {
			calls = append(calls, rule.Call{Tool: "Read", Input: dir + file})
			calls = append(calls, rule.Call{Tool: "Write", Input: dir + file})
		}
	}
	return calls
}

// excess says how a team's role goes past most, which has all that the ceiling allows, or returns "".
func excess(role, most *policy.Role, at rule.Place, names []string) string {
	if role.Dir != "/fleet/roles/a" || role.User != "" || role.ConfigDir != "" || role.FollowSymlinks {
		return "it chose where or as whom it runs"
	}
	if !role.GuardsMode() || (most.Retired && !role.Retired) {
		return "it lost its guard, or came out of retirement"
	}
	if len(role.Servers) > 0 || role.CheckoutInstructions {
		return "it has a server, or a checkout's instructions"
	}
	if role.Limits.Within(most.Limits) != role.Limits {
		return "it has the limits " + role.Limits.String()
	}
	for _, file := range policy.Values(role.Files) {
		if !strings.Contains(string(file.Data), "plain") {
			return "it has " + file.Source
		}
	}
	own := role.Rules(at)
	ceiling := most.Rules(at)
	for _, call := range tellingCalls(at, names) {
		if own.Judge(call).Allowed == rule.Yes && ceiling.Judge(call).Allowed != rule.Yes {
			return "it allows " + call.String()
		}
	}
	for _, c := range (change.States{OnDisk: most.Policy, Wanted: role.Policy}).Changes() {
		if c.Effect == change.Widens && c.Kind != change.Allow {
			return fmt.Sprintf("it has the change %+v", c)
		}
	}
	return ""
}

func TestNoTeamFileTakesARolePastTheCeiling(t *testing.T) {
	names := []string{"/home", "/HOME", "/project", "/PROJECT", "/root", "/home/bob", "/H"}
	anyFolder := rapid.OneOf(rapid.SampledFrom(names), rapid.StringMatching(`(/[A-Za-z]{1,7}){1,3}`))
	passed := 0
	refused := 0
	try := func(t *rapid.T, profile, role string) {
		spelt := anyFolder.Draw(t, "the folder that the team names")
		at := rule.Place{Home: anyFolder.Draw(t, "home"), Project: anyFolder.Draw(t, "folder")}
		if !strings.Contains(role, "use:") {
			role = "use: [own], " + role
		}
		team := fmt.Sprintf("profiles: {own: {%s}}\nroles: [{name: a, %s}]", profile, role)
		team = strings.NewReplacer("/HOME", "/"+spelt, "/FOLDER", "/"+spelt).Replace(team)
		retired := rapid.SampledFrom([]string{"false", "false", "true"}).Draw(t, "retired")
		m := parseTeam(t, strings.Replace(propertyTop, "RETIRED", retired, 1), team)
		if m.Err() != nil {
			refused++
			return
		}
		passed++
		if why := excess(m.Roles[1], m.Roles[0], at, append(names, spelt)); why != "" {
			t.Fatalf("%s\npasses at %+v, but %s", team, at, why)
		}
	}
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(teamValues)), func(key string) bool { return key == "name" })
	proptest.Check(t, func(t *rapid.T) {
		try(t, drawLayer(t, "profile"), drawLayer(t, "role"))
		// Most mixtures are refused for one key, which would hide a fault in another, so each is tried alone too.
		for _, key := range keys {
			try(t, "", teamEntry(key, rapid.SampledFrom(teamValues[key]).Draw(t, key)))
		}
	})
	if passed < 50 || refused < 50 {
		t.Errorf("%d files passed and %d were refused, which is too few to tell", passed, refused)
	}
}
