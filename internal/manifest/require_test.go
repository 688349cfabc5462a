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
		{team: role("allow: [Bash(git *)]"), says: "goes past require.allow_within, as with Bash(git "},
		{team: role("allow: [Edit(//etc/**)]"), says: "as with Edit(/etc/"},
		{team: role("allow: [Monitor]"), says: "require.allow_within"},
		{team: "profiles:\n  p: {allow: [mcp__db]}\nroles: [{name: a, use: [p]}]", says: "goes past"},
		{team: role("accept: {runs-anything: Why not.}"), says: "never_accept"},
		{team: role("dir: /etc"), says: "cannot set dir", openedBy: "dir"},
		{team: role("user: root"), says: "cannot set user", openedBy: "user"},
		{team: role("config_dir: /tmp/mine"), says: "cannot set config_dir", openedBy: "config_dir"},
		{team: role("directories: [/]"), says: "cannot set directories", openedBy: "directories"},
		{team: role("follow_symlinks: true"), says: "cannot set follow_symlinks", openedBy: "follow_symlinks"},
		{team: role("except: [Read(./.env)]"), says: "cannot set except", openedBy: "except"},
		{team: role("deny: ['Read(!.env)']"), says: "cannot set carve_outs", openedBy: "carve_outs"},
		{team: role("accept: {agent-mode: It edits.}"), says: "cannot set accept", openedBy: "accept"},
		{
			team:     role("settings: {hooks: {Stop: [{hooks: [{type: command, command: sh}]}]}}"),
			says:     "cannot set settings.hooks",
			openedBy: "settings.hooks",
		},
		{
			team:     role("settings: {env: {BASH_ENV: x}}"),
			says:     "cannot set settings.env.BASH_ENV",
			openedBy: "settings.env",
		},
		{team: role("settings: {apiKeyHelper: sh}"), says: "cannot set settings.apiKeyHelper", openedBy: "settings"},
		{
			team:     role("settings: {crossSessionInbound: accept}"),
			says:     "cannot set settings.crossSessionInbound",
			openedBy: "settings",
		},
		{team: role("confine: false"), says: "cannot set confine", openedBy: "confine"},
		{team: role("confine: {write: [/etc]}"), says: "cannot set confine.write", openedBy: "confine.write"},
		{team: role("confine: {read: [~/.ssh]}"), says: "cannot set confine.read", openedBy: "confine.read"},
		{team: role("confine: {domains: [b.test]}"), says: "cannot set confine.domains", openedBy: "confine.domains"},
		{team: "roles: []\nforbid: []", says: "forbid"},
		{team: "roles: []\nrequire: {}", says: "require"},
		{team: "roles: []\ndefaults: {}", says: "defaults"},
		{team: "roles: []\noptions: {hook: /bin/true}", says: "options"},
		{team: "roles: []\ninclude: [../*]", says: "include"},
		{team: "roles:\n- {name: OWN}", says: "own"},
		{team: "roles: []\nprofiles: {base: {}}", says: "base"},
	} {
		m := withTeam(t, "", c.team)
		problems := m.Broken["teams/a.yaml"]
		if len(problems) == 0 || len(m.Roles) != 1 {
			t.Errorf("%s: no mistake was found", c.team)
			continue
		}
		p := problems[0]
		if p.Pos.File != "teams/a.yaml" || p.Pos.Line != 2 || p.Hint == "" || !strings.Contains(p.Error(), c.says) {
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
	const team = "roles: [{name: a, confine: false, settings: {enableAllProjectMcpServers: true, model: opus}}]"
	m := withTeam(t, "confine, settings", team)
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
	words := rapid.SampledFrom([]string{
		"git", "git log", "git l", "git log -p", "go", "go test", "gofmt", "*", "go *", "rm",
	})
	endings := rapid.SampledFrom([]string{"", " *", "*", ":*", " * main", " x; rm y"})
	allows := rapid.OneOf(
		rapid.Custom(func(t *rapid.T) string {
			return "Bash(" + words.Draw(t, "words") + endings.Draw(t, "end") + ")"
		}),
		rapid.SampledFrom([]string{
			"Edit", "Write", "Edit(/src/**)", "Edit(*.go)", "Edit(~/x)", "Edit(//**)", "Read(//etc/**)",
			"WebFetch", "WebFetch(domain:b.a.test)", "WebFetch(domain:*.test)", "mcp__db", "mcp__db__read",
		}),
	)
	var calls []rule.Call
	for _, text := range []string{
		"Bash(git push main)", "Bash(git log -p main)", "Bash(git lfs pull)", "Bash(go test x)",
		"Bash(gofmt -w x)", "Bash(rm y)", "Bash(git logx)",
		"Write(src/a.go)", "Write(/etc/a.go)", "Write(~/x)", "Read(/etc/x)",
		"WebFetch(https://b.a.test)", "WebFetch(https://b.test)", "mcp__db__read", "mcp__db__drop",
	} {
		calls = append(calls, rule.Parse(text).AsCall())
	}
	passed := 0
	proptest.Check(t, func(rt *rapid.T) {
		drawn := rapid.SliceOfN(allows, 1, 2).Draw(rt, "allow")
		m := withTeam(rt, "", "roles: [{name: a, allow: "+string(jsonedit.Encode(drawn))+"}]")
		if len(m.Broken) > 0 {
			return
		}
		passed++
		role := m.Roles[1].Rules(rule.Place{})
		ceiling := rule.NewSet(m.Require.AllowWithin, nil, nil, rule.Place{})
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
