package denylog_test

import (
	"strings"
	"testing"

	"fleet/internal/denylog"
	"fleet/internal/hook"
	"fleet/internal/policy"
	"fleet/internal/rule"
)

var guarded = policy.Role{Dir: "/roles/a", Policy: policy.Policy{
	Allow: rule.ParseAll("Bash(make *)"),
	Deny: rule.ParseAll(
		"Bash(sudo *)", "Bash(rm *)", "Bash(git push:*)", "Read(~/.ssh/**)", "Read(./.env)", "Read(*.pem)", "Edit(/src/**)", "Edit(//etc)",
		"WebFetch(domain:denied.example)", "WebFetch(domain:*.denied.example)", "mcp__closed",
		"Bash(shred * )", "Read(*.key )",
	),
}}

func unlisted(tool, input string) *denylog.Tally {
	return &denylog.Tally{Call: denylog.Call{Tool: tool, Input: input, Reason: hook.Unlisted}, Cwd: "/on/another/host"}
}

func TestRuleIsAsNarrowAsTheCall(t *testing.T) {
	for _, c := range []struct{ tool, input, want string }{
		{"Bash", " go test ./... 2>&1 ", "Bash(go test ./...)"},
		{"Bash", `git commit -m "fix(x): a\b"`, `Bash(git commit -m "fix\(x\): a\\b")`},
		{"Bash", "A=1 curl a?b >/dev/null", "Bash(A=1 curl a?b)"},
		{"Bash", "python3 --version", "Bash(python3 --version)"},
		{"Bash", "git rm a", "Bash(git rm a)"},
		{"Bash", "git -C a log push", "Bash(git -C a log push)"},
		{"Write", "/roles/a/docs/src/a.md", "Edit(/docs/src/a.md)"},
		{"Edit", "/roles/ab/x", "Edit(//roles/ab/x)"},
		{"Read", "/etc/hosts", "Read(//etc/hosts)"},
		{"WebFetch", "https://Docs.example:8443/a?b=*", "WebFetch(domain:docs.example)"},
		{"Skill", "plugin:review", "Skill(plugin:review)"},
		{"mcp__open__search", "anything", "mcp__open__search"},
	} {
		if got := denylog.Suggest(&guarded, unlisted(c.tool, c.input)); got.Rule.String() != c.want {
			t.Errorf("%s %q: got %+v, want %s", c.tool, c.input, got, c.want)
		}
	}
}

func TestDoubtMeansNoRule(t *testing.T) {
	for why, calls := range map[string][]string{
		"any text":      {"Bash ls *.go", `Bash echo \*`, "Bash npm run test:*"},
		"compound":      {"Bash a && b", "Bash a | b", "Bash a; b", "Bash a &", "Bash (a)", "Bash for i in 1; do a; done", "Bash A=1"},
		"depends":       {"Bash $CMD", `Bash a "$(b)"`, "Bash a `b`", "Bash a <(b)"},
		"comment":       {"Bash a # why"},
		"piped":         {"Bash sh", "Bash /usr/bin/python3.12 -", "Bash bash -s"},
		"hides":         {"Bash touch a?", "Bash cp -r a b"},
		"redirection":   {"Bash a 2>&1 b", "Bash a > out", "Bash a < in", "Bash a >&out", "Bash a <<< /dev/null", "Bash a <>/dev/null", "Bash a {b}>/dev/null"},
		"not a whole":   {"Bash ", `Bash a "b`, "Bash a) b", "Bash # only a comment"},
		"unprintable":   {"Bash a\nb", "Bash a\x1b[2K", "Bash a\u202eb", "Bash a\u00a0b", "Read /a\uFFFD"},
		"pattern":       {"Read /a/*", "Write /roles/a/[id].tsx", "Read /a/b?", `Read /a\b`},
		"plain absolut": {"Read a", "Read ", "Read ~/a", "Read /roles/a/../b", "Read /etc/", "Read /a "},
		"folder":        {"Read /", "Read /roles", "Write /roles/a"},
		"protects":      {"Write /roles/a/.claude/settings.json", "Write /home/u/.bashrc", "Bash touch .git/a", "Bash mv a /roles/a/.mcp.json"},
		"host name":     {"WebFetch https://*.example/", "WebFetch nothing", "WebFetch https://a.example@b.example/"},
		"knows no rule": {" ", "mcp__server ", "mcp__server__* ", "* ", "Grep /etc", "Skill *", "AskUserQuestion "},
		"already":       {"Bash make all"},
		"denies": {
			"Bash sudo id", `Bash git push "a(b)"`, "Bash /bin/rm a", `Bash \rm a`, "Bash 'git'  push", "Bash A=1 sudo id", "Bash timeout 5 git push",
			"Bash /bin/shred a", "Read /roles/a/b.key", "Bash git -C a push", "Bash git --no-pager -c a=b push origin", "Bash env git -C a push",
			"Bash sh -c 'true;rm a'", "Read /home/u/.ssh/id", "Read /roles/a/.env", "Read /on/another/host/.env", "Write /roles/a/b/c.pem",
			"Write /roles/a/src/b/c.go", "Write /etc/cron.d/a", "WebFetch https://denied.example/a", "WebFetch https://a.denied.example/", "mcp__closed__tool ",
		},
	} {
		for _, call := range calls {
			tool, input, _ := strings.Cut(call, " ")
			if got := denylog.Suggest(&guarded, unlisted(tool, input)); !got.Rule.IsZero() || !strings.Contains(got.Note, why) {
				t.Errorf("%q: got %+v, want no rule and a note with %q", call, got, why)
			}
		}
	}
}

func TestRuleForAPathDoesNotQuietlyCoverAFolder(t *testing.T) {
	dir := folder(t, map[string]string{"v1.2/Makefile": ""})
	for name, want := range map[string]struct{ offered, note bool }{
		"v1.2": {false, true}, "v1.2/Makefile": {true, false}, "new.md": {true, false},
		"elsewhere": {true, true}, ".aws": {true, true}, "conf.d": {true, true},
	} {
		for _, tool := range []string{"Read", "Write"} {
			got := denylog.Suggest(&guarded, unlisted(tool, dir+"/"+name))
			if got.Rule.IsZero() == want.offered || strings.Contains(got.Note, "folder") != want.note {
				t.Errorf("%s %s: got %+v, want %+v", tool, name, got, want)
			}
		}
	}
}

func TestOnlyAWholeUnlistedCallOfAWorkingRoleGetsARule(t *testing.T) {
	for name, spoil := range map[string]func(*policy.Role, *denylog.Tally){
		"cut short":   func(_ *policy.Role, c *denylog.Tally) { c.Truncated = true },
		"deny rule":   func(_ *policy.Role, c *denylog.Tally) { c.Reason = hook.DenyRule },
		"elicitation": func(_ *policy.Role, c *denylog.Tally) { c.Reason = hook.Declined },
		"retired":     func(r *policy.Role, _ *denylog.Tally) { r.Retired = true },
		"tool denied": func(r *policy.Role, _ *denylog.Tally) { r.Deny = rule.ParseAll("Bash") },
	} {
		role, call := guarded, unlisted("Bash", "go vet")
		if spoil(&role, call); !denylog.Suggest(&role, call).Rule.IsZero() {
			t.Errorf("%s: a rule was offered", name)
		}
	}
}
