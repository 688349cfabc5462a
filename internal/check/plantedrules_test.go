package check_test

import (
	"strings"

	"fleet/internal/check"
)

var deadRules = []planted{
	{
		code:     check.PathIgnored,
		says:     []string{"error", "manifest.yaml:5", "write Edit(/src/**)"},
		fault:    denying("Write(/src/**)"),
		nearMiss: denying("Write", "Write(*)", "Edit(/src/**)"),
	},
	{
		code:     check.PathIgnored,
		says:     []string{"warning", "write Read(docs/**)"},
		fault:    allowing("Glob(docs/**)"),
		nearMiss: allowing("Glob", "Grep(*)"),
	},
	{
		code:     check.PathIgnored,
		says:     []string{"warning", "remove it"},
		fault:    denying("Write(.env)", "Edit(.env)"),
		nearMiss: denying("Edit(.env)"),
	},
	{
		code:     check.PathIgnored,
		says:     []string{"error", "write Edit(.env)"},
		fault:    denying("Write(.env)", "Edit"),
		nearMiss: setup{role: "allow: [Edit(/src/**)], deny: [Edit]"},
	},
	{
		code:     check.PathAnchor,
		says:     []string{"error", "write Read(//etc/**)"},
		fault:    denying("Read(/etc/**)"),
		nearMiss: setup{role: "deny: [Read(/etc/**)]", files: files{roleDir + "etc/x": ""}},
	},
	{
		code:     check.PathAnchor,
		says:     []string{"warning", "write Read(/ROOT/data/**)"},
		fault:    allowing("Read(ROOT/data/**)"),
		nearMiss: allowing("Read(/ROOT/data/**)", "Read(/data/**)"),
	},
	{
		code:     check.PathLiteral,
		says:     []string{"error", "write Read(~/.ssh/**)"},
		fault:    denying("Read($HOME/.ssh/**)"),
		nearMiss: denying("Read(~/.ssh/**)", "Read(routes/$id.ts)"),
	},
	{
		code:     check.PathLiteral,
		says:     []string{"error", ".. is not resolved"},
		fault:    denying("Edit(../b/**)"),
		nearMiss: denying("Edit(a..b/**)"),
	},
	{
		code:     check.PathLiteral,
		says:     []string{"error", "write Read(/.env)"},
		fault:    denying("Read($CLAUDE_PROJECT_DIR/.env)"),
		nearMiss: denying("Read($RECYCLE.BIN/**)"),
	},
	{
		code:     check.PathLiteral,
		says:     []string{"error", "variables"},
		fault:    denying("Read(//home/${USER}/.aws/**)"),
		nearMiss: denying("Read(//home/*/.aws/**)"),
	},
	{
		code:     check.PathLiteral,
		says:     []string{"error", "one rule for each"},
		fault:    denying("Read(*.{pem,key})"),
		nearMiss: denying("Read({{name}}/**)"),
	},
	{
		code:     check.PathLiteral,
		says:     []string{"error", "write Read(.env)"},
		fault:    denying("Read( .env)"),
		nearMiss: denying("Read(my notes/**)"),
	},
	{
		code:     check.PathIgnored,
		says:     []string{"error", "write Edit(//etc/**)"},
		fault:    denying("Write(/etc/**)"),
		nearMiss: denying("Edit(//etc/**)"),
	},
	{
		code:  check.CompoundRule,
		says:  []string{"error", "write Bash(sh *)"},
		fault: denying("Bash(curl * | sh)"),
		nearMiss: denying(
			"Bash(curl x | sh)", `Bash(psql -c "a; b" *)`, `Bash(find * \; *)`, "Bash(*|*)", "Bash(make * 2>&1)",
		),
	},
	{
		code:     check.CompoundRule,
		says:     []string{"warning", "remove it"},
		fault:    denying("Bash(curl *|bash*)", "Bash(bash *)"),
		nearMiss: denying("Bash(bash *)"),
	},
	{
		code:     check.ColonStar,
		says:     []string{"error", "write Bash(git push * --force)"},
		fault:    denying("Bash(git push:* --force)"),
		nearMiss: denying("Bash(git push:*)", "Bash(curl http://localhost:* -X *)"),
	},
	{
		code:     check.ColonStar,
		says:     []string{"error", "write Bash(git * --force *)"},
		fault:    denying("Bash(git * --force:*)"),
		nearMiss: denying("Bash(git * --force *)"),
	},
	{
		code:     check.ColonStar,
		says:     []string{"error", "name a command"},
		fault:    denying("Bash( :*)"),
		nearMiss: denying("Bash(a:*)"),
	},
	{
		code:     check.CommandSpace,
		says:     []string{"error", "remove the backslash"},
		fault:    denying(`Bash(echo \ )`),
		nearMiss: denying(`Bash(echo \\)`),
	},
	{
		code:     check.ColonStar,
		says:     []string{"warning", "write Bash(make *)"},
		fault:    allowing("Bash(make :*)"),
		nearMiss: allowing("Bash(npm run test:*)"),
	},
	{
		code:     check.ColonStar,
		says:     []string{"error", "space after", "write Bash(./deploy *)"},
		fault:    denying("Bash(./deploy:* )"),
		nearMiss: denying("Bash(./deploy * )"),
	},
	{
		code:     check.CommandSpace,
		says:     []string{"error", "write Bash(git push)"},
		fault:    denying("Bash(git push )"),
		nearMiss: denying("Bash(git push * )", "Bash( git push *)"),
	},
	{
		code:     check.CommandSpace,
		says:     []string{"warning", "write Bash(make:*)"},
		fault:    allowing("Bash( make:*)"),
		nearMiss: allowing("Bash(make:*)"),
	},
	{
		code:     check.CommandSpace,
		says:     []string{"warning", "name a command"},
		fault:    allowing("Bash( )"),
		nearMiss: allowing("Bash(a b)"),
	},
	{
		code:     check.PathLiteral,
		says:     []string{"error", "write Read(.env)"},
		fault:    denying("Read(\t.env )"),
		nearMiss: denying("Read(./.env )"),
	},
	{
		code:     check.CompoundRule,
		says:     []string{"error", "more arguments"},
		fault:    denying("Bash(curl x | sh:*)"),
		nearMiss: denying("PowerShell(curl * | sh)"),
	},
	{
		code:     check.SkippedRule,
		says:     []string{"error", "commands only"},
		fault:    denying("Read(secrets:*)"),
		nearMiss: denying("Read(a:b*)"),
	},
	{
		code:     check.SkippedRule,
		says:     []string{"error", "no command"},
		fault:    denying("Bash(:*)"),
		nearMiss: denying("Bash(: *)"),
	},
	{
		code:     check.SkippedRule,
		says:     []string{"error", "backslash"},
		fault:    denying(`Read(keys\)`),
		nearMiss: denying(`Read(keys\\)`),
	},
	{
		code:     check.SkippedRule,
		says:     []string{"error", "2.1.282", "write mcp__db__drop"},
		fault:    denying("mcp__db__drop(table:users)"),
		nearMiss: denying("mcp__db__*"),
	},
	{code: check.SkippedRule, says: []string{"error", "capital"}, fault: denying("web*"), nearMiss: denying("Web*")},
	{
		code:     check.SkippedRule,
		says:     []string{"error", "no wildcard"},
		fault:    denying("WebSearch(why?)"),
		nearMiss: denying("WebSearch(why)"),
	},
	{
		code:     check.ParameterRule,
		says:     []string{"error", "write Bash(rm *)"},
		fault:    denying("Bash(command:rm *)"),
		nearMiss: denying("Bash(command:*)", "Bash(run_in_background:true)"),
	},
	{
		code:     check.ParameterRule,
		says:     []string{"warning", "only a deny"},
		fault:    allowing("Agent(model:opus)"),
		nearMiss: denying("Agent(model:opus)"),
	},
	{
		code:     check.SkippedRule,
		says:     []string{"error", "write mcp__db__drop"},
		fault:    denying("mcp__db__drop(users)"),
		nearMiss: denying("mcp__db__drop"),
	},
	{
		code:     check.SkippedRule,
		says:     []string{"warning", "mcp__SERVER__*"},
		fault:    allowing("mcp__*"),
		nearMiss: setup{role: "allow: [mcp__db__*], deny: [mcp__mail*]"},
	},
	{
		code:     check.SkippedRule,
		says:     []string{"error", "write WebFetch(domain:example.com)"},
		fault:    denying("WebFetch(https://example.com/*)"),
		nearMiss: denying("WebFetch(domain:example.com)"),
	},
	{
		code:     check.SkippedRule,
		says:     []string{"error", "write WebFetch(domain:a.test)"},
		fault:    denying("WebFetch(https://me:pw@a.test:8080/x?y=@z)"),
		nearMiss: denying("WebFetch(domain:*.a.test)"),
	},
	{
		code:     check.SkippedRule,
		says:     []string{"error", "write WebFetch(domain:a.test)"},
		fault:    denying("WebFetch(Domain:a.test)"),
		nearMiss: denying("WebFetch(domain:A.test.)"),
	},
	{
		code:     check.SkippedRule,
		says:     []string{"error", "name a host"},
		fault:    denying("WebFetch(/admin)"),
		nearMiss: denying("WebFetch(*)"),
	},
	{
		code:     check.DomainRule,
		says:     []string{"error", "write WebFetch(domain:a.test)"},
		fault:    denying("WebFetch(domain:a.test:8080)"),
		nearMiss: denying("WebFetch(domain:[2001:db8::1])"),
	},
	{
		code:     check.DomainRule,
		says:     []string{"error", "write WebFetch(domain:*.a.test)"},
		fault:    denying("WebFetch(domain:.a.test)"),
		nearMiss: denying("WebFetch(domain:*)"),
	},
	{
		code:     check.DomainRule,
		says:     []string{"warning", "write WebFetch(domain:a.test)"},
		fault:    allowing("WebFetch(domain: a.test/docs/*)"),
		nearMiss: allowing("WebFetch(domain:a.test)"),
	},
	{
		code:     check.DomainRule,
		says:     []string{"error", "name a host"},
		fault:    denying("WebFetch(domain:)"),
		nearMiss: denying("WebFetch(domain:localhost)"),
	},
	{
		code:     check.PathLiteral,
		says:     []string{"error", "write Read(./etc/secret)"},
		fault:    denying("Read($PWD/etc/secret)"),
		nearMiss: denying("Read(./etc/secret)"),
	},
	{
		code:     check.SkippedRule,
		says:     []string{"error", "write Edit(./etc/x)"},
		fault:    denying("write(file_path:$PWD/etc/x)"),
		nearMiss: denying("Edit(./etc/x)"),
	},
	{
		code:     check.ParameterRule,
		says:     []string{"error", "write it anew"},
		fault:    denying("Bash(" + strings.Repeat("command:", 20) + "rm)"),
		nearMiss: denying("Bash(rm)"),
	},
	{
		code:     check.ColonStar,
		says:     []string{"warning", "Bash(*) would allow too much"},
		fault:    allowing("Bash(* :*)"),
		nearMiss: allowing("Bash(ls:*)"),
	},
	{
		code:     check.ParameterRule,
		says:     []string{"warning", "Edit(*) would allow too much"},
		fault:    allowing("Edit(file_path:*)"),
		nearMiss: allowing("Edit(*.md)"),
	},
	{
		code:     check.SkippedRule,
		says:     []string{"error", "write WebSearch"},
		fault:    denying("WebSearch(news *)"),
		nearMiss: denying("WebSearch"),
	},
	{
		code:     check.SkippedRule,
		says:     []string{"error", "write Bash(rm *)"},
		fault:    denying("bash(rm *)"),
		nearMiss: denying("Bash(rm *)"),
	},
	{
		code:     check.UnknownTool,
		says:     []string{"warning", "write WebFetch"},
		fault:    denying("WebFecth"),
		nearMiss: denying("Task", "CronCreate", "mcp__any"),
	},
	{
		code:  check.AllowDenied,
		says:  []string{"warning", "because Bash(git push *) is denied"},
		fault: setup{role: "allow: [Bash(git push origin x)]", defaults: "deny: [Bash(git push *)]"},
		nearMiss: setup{
			role:     "allow: [Bash(git push *)], accept: {runs-anything: a test}",
			defaults: "deny: [Bash(git push origin main *)]",
		},
	},
	{
		code:     check.AllowDenied,
		says:     []string{"WebFetch(domain:*.example.com)"},
		fault:    setup{role: "allow: ['WebFetch(domain:a.example.com)'], deny: ['WebFetch(domain:*.example.com)']"},
		nearMiss: setup{role: "allow: ['WebFetch(domain:example.com)'], deny: ['WebFetch(domain:*.example.com)']"},
	},
	{
		code:     check.ServerName,
		says:     []string{"error", "write mcp__tracker_api__delete_item"},
		fault:    withTracker("mcp__tracker.api__delete_item"),
		nearMiss: withTracker("mcp__tracker_api__delete_item"),
	},
	{
		code:     check.ServerName,
		says:     []string{"write mcp__tracker_api__delete_item"},
		fault:    withTracker("mcp__tracker__delete_item"),
		nearMiss: withTracker("mcp__other__delete_item"),
	},
	{
		code:     check.AllowProtected,
		says:     []string{"warning", ".claude"},
		fault:    allowing("Edit(/.claude/evals/**)"),
		nearMiss: allowing("Edit(/evals/**)"),
	},
	{
		code:     check.UnknownTool,
		says:     []string{"Briefs"},
		fault:    denying("Briefs"),
		nearMiss: denying("Brief", "ListPeers", "Cd(/src)"),
	},
	{
		code:     check.PathIgnored,
		says:     []string{"error", "write Bash(mkdir *)"},
		fault:    denying("Monitor(mkdir *)"),
		nearMiss: denying("Monitor"),
	},
	{
		code: check.ExpectFails,
		says: []string{"error", "Bash(git push) should be refused", "Bash(git push *)"},
		fault: setup{
			role: "allow: [Bash(git push *)], expect: {deny: [Bash(git push)]}, accept: {runs-anything: a test}",
		},
		nearMiss: setup{
			role: "allow: [Bash(git log *)], expect: {deny: [Bash(git push)], allow: [Bash(git log -1 | head)]}",
		},
	},
	{
		code:     check.ExpectFails,
		says:     []string{"warning", "should run"},
		fault:    setup{role: "expect: {allow: [Bash(make)]}"},
		nearMiss: setup{role: "expect: {deny: [Bash(make)]}"},
	},
}

// withTracker denies a rule in a role that has the MCP server tracker.api.
func withTracker(deny string) setup {
	return setup{
		role:  "settings: {enabledMcpjsonServers: [tracker.api]}, deny: [" + deny + "]",
		files: files{roleDir + ".mcp.json": `{"mcpServers": {"tracker.api": {"command": "sh"}}}`},
	}
}

const (
	editAll     = `allow: ["Edit(**)"], `
	noWorktrees = "EnterWorktree, 'Agent(isolation:worktree)'"
)

var wideRules = []planted{
	{code: check.RunsAnything, says: []string{"any command"}, fault: allowing("Monitor"), nearMiss: denying("Monitor")},
	{
		code:     check.DenyGap,
		says:     []string{"warning", "Bash(gh pr merge 12)"},
		fault:    setup{forbid: "Bash(gh pr merge)", role: "allow: [Bash(gh pr *)]"},
		nearMiss: setup{forbid: "Bash(gh pr merge *)", role: "allow: [Bash(gh pr *)]"},
	},
	{
		code:     check.DenyGap,
		says:     []string{"warning", "needs no rule", "write Bash(git *)"},
		fault:    denying("Bash(git)"),
		nearMiss: denying("Bash(git *)"),
	},
	{
		code:     check.DenyGap,
		says:     []string{"warning", "write Bash(cat *)"},
		fault:    denying("Bash(cat)"),
		nearMiss: denying("Bash(reboot)"),
	},
	{
		code:     check.DenyGap,
		says:     []string{"warning", "under the allow Bash(git *)", "write Bash(git push *)"},
		fault:    setup{role: "allow: [Bash(git *)], deny: [Bash(git push)], accept: {runs-anything: a test}"},
		nearMiss: setup{role: "allow: [Bash(git push origin main)], deny: [Bash(git push)]"},
	},
	{
		code: check.DenyGap,
		says: []string{"goes round the deny Bash(git push *)"},
		fault: setup{
			forbid: "Bash(git push *)",
			role:   "allow: [Bash(git -C . push *)], accept: {runs-anything: a test}",
		},
		nearMiss: setup{forbid: "Bash(git push *)", role: "allow: [Bash(git -C . log *)]"},
	},
	{
		code:     check.RunsAnything,
		says:     []string{"warning", "any command"},
		fault:    allowing("Bash"),
		nearMiss: denying("Bash"),
	},
	{
		code:     check.RunsAnything,
		says:     []string{"through python"},
		fault:    allowing("Bash(python3 *)"),
		nearMiss: allowing("Bash(python3 -m pytest *)"),
	},
	{
		code:     check.RunsAnything,
		says:     []string{"through pwsh"},
		fault:    allowing("Bash(pwsh *)"),
		nearMiss: allowing("PowerShell(pwsh *)", "Bash(eval *)", "Bash(watch:*)"),
	},
	{
		code:     check.RunsAnything,
		says:     []string{"through git -c"},
		fault:    allowing("Bash(git:*)"),
		nearMiss: allowing("Bash(git log *)"),
	},
	{
		code:     check.RunsAnything,
		says:     []string{"run another program", "git fetch --upload-pack", "deny Bash(git fetch *--upl*)"},
		fault:    allowing("Bash(git fetch *)"),
		nearMiss: setup{role: "allow: [Bash(git fetch *)], deny: [Bash(git fetch *--upl*)]"},
	},
	{
		code:     check.RunsAnything,
		says:     []string{"git fetch --upl="},
		fault:    setup{role: "allow: [Bash(git fetch *)], deny: [Bash(git fetch *--upload-pack*)]"},
		nearMiss: allowing("Bash(git fetch origin)"),
	},
	{
		code:     check.RunsAnything,
		says:     []string{"publish or deploy"},
		fault:    allowing("Bash(mvn test -*)"),
		nearMiss: allowing("Bash(mvn test -q)"),
	},
	{
		code:     check.RunsAnything,
		says:     []string{"docker build --push"},
		fault:    allowing("Bash(docker build *)"),
		nearMiss: allowing("Bash(docker build .)"),
	},
	{
		code:     check.RunsAnything,
		says:     []string{"go test -exec"},
		fault:    setup{role: "allow: [Bash(go test *)], deny: [Bash(rm *)]"},
		nearMiss: allowing("Bash(go test *)"),
	},
	{
		code:     check.EditsFleet,
		says:     []string{"reaches another role's files, the hook, the manifest, the state directory"},
		fault:    allowing("Write"),
		nearMiss: allowing("Edit(**)", "Edit(/**)", "Read"),
	},
	{
		code:     check.EditsFleet,
		says:     []string{"reaches the manifest;"},
		fault:    allowing("Edit(/ROOT/fleet/*.yaml)"),
		nearMiss: setup{role: `allow: ["Edit(/ROOT/fleet/*.yaml)"], deny: ["Edit(/ROOT/fleet/manifest.yaml)"]`},
	},
	{
		code:     check.EditsFleet,
		says:     []string{"allow Write reaches"},
		fault:    setup{role: "allow: [Write], deny: [Edit(*)]"},
		nearMiss: setup{role: "allow: [Write], deny: [Edit(//**)]"},
	},
	{
		code:     check.EditsFleet,
		says:     []string{"reaches the state directory;"},
		fault:    allowing("Edit(/ROOT/fleet/.fleet/log/**)"),
		nearMiss: allowing("Edit(/ROOT/fleet/.fleet-notes/**)"),
	},
	{
		code:     check.EditsFleet,
		says:     []string{"reaches the hook;"},
		fault:    allowing("Edit(/ROOT/bin/* )"),
		nearMiss: allowing("Edit(/ROOT/bin/x* )"),
	},
	{
		code:     check.EditsFleet,
		says:     []string{"reaches the hook;"},
		fault:    allowing("Edit(/ROOT/bin/)"),
		nearMiss: allowing("Edit(/ROOT/bin/fleet)"),
	},
	{
		code:     check.EditsFleet,
		says:     []string{"reaches another role's files;"},
		fault:    allowing("Edit(/ROOT/fleet/roles/**)"),
		nearMiss: allowing("Edit(/ROOT/fleet/roles/a/**)"),
	},
	{
		code:     check.WorktreeGap,
		says:     []string{"warning", "deny EnterWorktree"},
		fault:    setup{git: true, role: "deny: [Read(/keys/**)]"},
		nearMiss: denying("Read(/keys/**)"),
	},
	{
		code:     check.WorktreeGap,
		says:     []string{"Edit(/src/**)"},
		fault:    setup{git: true, role: editAll + "deny: [Edit(/src/**)]"},
		nearMiss: setup{git: true, role: editAll + "deny: [Edit(/src/**), " + noWorktrees + "]"},
	},
	{
		code: check.WorktreeGap,
		says: []string{"remove isolation: worktree from ROOT/config/agents/a.md"},
		fault: setup{
			git:   true,
			role:  "deny: [Read(/keys/**), " + noWorktrees + "]",
			files: files{"config/agents/a.md": isolatedAgent},
		},
		nearMiss: setup{
			git:   true,
			role:  "deny: [Read(/keys/**), Agent(apart), " + noWorktrees + "]",
			files: files{"config/agents/a.md": isolatedAgent},
		},
	},
}
