package manifest

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"fleet/internal/jsonedit"
	"fleet/internal/policy"
	"fleet/internal/rule"
	"fleet/internal/test/proptest"
)

const topWithCeiling = `
include: [teams/*.yaml]
require:
  allow_within: [Bash(git log *), Bash(go *), Edit(/**), 'WebFetch(domain:*.a.test)', mcp__db__read]
  confine: true
  settings: {enableAllProjectMcpServers: false}
  never_accept: [runs-anything]
  teams_may_set: [OPENED]
defaults: {deny: [Read(./.env)]}
profiles: {base: {}}
roles: [{name: own}]
`

func withTeam(t interface{ Fatal(args ...any) }, opened, team string) *Manifest {
	src := Source{Name: FileName, Dir: "/fleet", Files: Snapshot{"/fleet/teams/a.yaml": []byte(team)}}
	m, err := src.Parse([]byte(strings.Replace(topWithCeiling, "OPENED", opened, 1)))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestATeamCannotGetPastTheCeiling(t *testing.T) {
	role := func(keys string) string { return "roles:\n- {name: a, " + keys + "}" }
	for _, c := range []struct{ team, says, openedBy string }{
		{role("allow: [Bash(git *)]"), "goes past require.allow_within, as with Bash(git ", ""},
		{role("allow: [Edit(//etc/**)]"), "as with Edit(/etc/", ""},
		{role("allow: [Monitor]"), "require.allow_within", ""},
		{"profiles:\n  p: {allow: [mcp__db]}\nroles: [{name: a, use: [p]}]", "goes past", ""},
		{role("accept: {runs-anything: Why not.}"), "never_accept", ""},
		{role("dir: /etc"), "cannot set dir", "dir"},
		{role("user: root"), "cannot set user", "user"},
		{role("config_dir: /tmp/mine"), "cannot set config_dir", "config_dir"},
		{role("directories: [/]"), "cannot set directories", "directories"},
		{role("follow_symlinks: true"), "cannot set follow_symlinks", "follow_symlinks"},
		{role("except: [Read(./.env)]"), "cannot set except", "except"},
		{role("deny: ['Read(!.env)']"), "cannot set carve_outs", "carve_outs"},
		{role("accept: {agent-mode: It edits.}"), "cannot set accept", "accept"},
		{role("settings: {hooks: {Stop: [{hooks: [{type: command, command: sh}]}]}}"), "cannot set settings.hooks", "settings.hooks"},
		{role("settings: {env: {BASH_ENV: x}}"), "cannot set settings.env.BASH_ENV", "settings.env"},
		{role("settings: {apiKeyHelper: sh}"), "cannot set settings.apiKeyHelper", "settings"},
		{role("settings: {crossSessionInbound: accept}"), "cannot set settings.crossSessionInbound", "settings"},
		{role("confine: false"), "cannot set confine", "confine"},
		{role("confine: {write: [/etc]}"), "cannot set confine.write", "confine.write"},
		{role("confine: {read: [~/.ssh]}"), "cannot set confine.read", "confine.read"},
		{role("confine: {domains: [b.test]}"), "cannot set confine.domains", "confine.domains"},
		{"roles: []\nforbid: []", "forbid", ""},
		{"roles: []\nrequire: {}", "require", ""},
		{"roles: []\ndefaults: {}", "defaults", ""},
		{"roles: []\noptions: {hook: /bin/true}", "options", ""},
		{"roles: []\ninclude: [../*]", "include", ""},
		{"roles:\n- {name: OWN}", "own", ""},
		{"roles: []\nprofiles: {base: {}}", "base", ""},
	} {
		m := withTeam(t, "", c.team)
		problems := m.Broken["teams/a.yaml"]
		if len(problems) == 0 || len(m.Roles) != 1 {
			t.Errorf("%s: no mistake was found", c.team)
		} else if p := problems[0]; p.Pos.File != "teams/a.yaml" || p.Pos.Line != 2 || p.Hint == "" || !strings.Contains(p.Error(), c.says) {
			t.Errorf("%s: got %v; %s", c.team, p, p.Hint)
		}
		if opened := withTeam(t, c.openedBy, c.team); c.openedBy != "" && len(opened.Broken) > 0 {
			t.Errorf("%s, under teams_may_set %s: %v", c.team, c.openedBy, opened.Broken)
		}
	}
}

func TestATeamCannotClaimAnotherRolesFolder(t *testing.T) {
	for _, dir := range []string{"roles/own", "roles/x/../own/"} {
		if m := withTeam(t, "dir", "roles: [{name: a, dir: "+dir+"}]"); len(m.Broken) != 1 || len(m.Roles) != 1 {
			t.Errorf("%s: got the roles %v", dir, Names(m.Roles))
		}
	}
}

func TestEveryRoleHasWhatTheCeilingRequires(t *testing.T) {
	m := withTeam(t, "confine, settings", "roles: [{name: a, confine: false, settings: {enableAllProjectMcpServers: true, model: opus}}]")
	required := policy.Setting{Path: []string{"enableAllProjectMcpServers"}, Value: []byte("false")}
	for _, role := range m.Roles {
		if role.Confine == nil || !slices.ContainsFunc(role.Settings, required.Equal) {
			t.Errorf("%s has %+v", role.Name, role.Policy)
		}
	}
	if len(m.Roles) != 2 {
		t.Errorf("got %v", m.Broken)
	}
}

func TestNoRoleThatPassesTheCeilingAllowsACallOutsideIt(t *testing.T) {
	words := rapid.SampledFrom([]string{"git", "git log", "git l", "git log -p", "go", "go test", "gofmt", "*", "go *", "rm"})
	allows := rapid.OneOf(
		rapid.Custom(func(t *rapid.T) string {
			return "Bash(" + words.Draw(t, "words") + rapid.SampledFrom([]string{"", " *", "*", ":*", " * main", " x; rm y"}).Draw(t, "end") + ")"
		}),
		rapid.SampledFrom([]string{
			"Edit", "Write", "Edit(/src/**)", "Edit(*.go)", "Edit(~/x)", "Edit(//**)", "Read(//etc/**)", "WebFetch", "WebFetch(domain:b.a.test)", "WebFetch(domain:*.test)", "mcp__db", "mcp__db__read",
		}),
	)
	var calls []rule.Call
	for text := range strings.SplitSeq("Bash(git push main);Bash(git log -p main);Bash(git lfs pull);Bash(go test x);Bash(gofmt -w x);Bash(rm y);Bash(git logx);"+
		"Write(src/a.go);Write(/etc/a.go);Write(~/x);Read(/etc/x);WebFetch(https://b.a.test);WebFetch(https://b.test);mcp__db__read;mcp__db__drop", ";") {
		calls = append(calls, rule.Parse(text).AsCall())
	}
	passed := 0
	proptest.Check(t, func(rt *rapid.T) {
		m := withTeam(rt, "", "roles: [{name: a, allow: "+string(jsonedit.Encode(rapid.SliceOfN(allows, 1, 2).Draw(rt, "allow")))+"}]")
		if len(m.Broken) > 0 {
			return
		}
		passed++
		role, ceiling := m.Roles[1].Rules(rule.Place{}), rule.NewSet(m.Require.AllowWithin, nil, nil, rule.Place{})
		for _, call := range calls {
			if role.Judge(call).Allowed == rule.Yes && ceiling.Judge(call).Allowed != rule.Yes {
				rt.Fatalf("%v allows %s", m.Roles[1].Allow, call)
			}
		}
	})
	if passed == 0 {
		t.Error("no role passed the ceiling")
	}
}
