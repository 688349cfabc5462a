package check_test

import (
	"strings"

	"fleet/internal/check"
)

var deadRules = []planted{
	{check.PathIgnored, "error|manifest.yaml:5|write Edit(/src/**)", denying("Write(/src/**)"), denying("Write", "Write(*)", "Edit(/src/**)")},
	{check.PathIgnored, "warning|write Read(docs/**)", allowing("Glob(docs/**)"), allowing("Glob", "Grep(*)")},
	{check.PathIgnored, "warning|remove it", denying("Write(.env)", "Edit(.env)"), denying("Edit(.env)")},
	{check.PathIgnored, "error|write Edit(.env)", denying("Write(.env)", "Edit"), setup{role: "allow: [Edit(/src/**)], deny: [Edit]"}},
	{check.PathAnchor, "error|write Read(//etc/**)", denying("Read(/etc/**)"), setup{role: "deny: [Read(/etc/**)]", files: files{roleDir + "etc/x": ""}}},
	{check.PathAnchor, "warning|write Read(/ROOT/data/**)", allowing("Read(ROOT/data/**)"), allowing("Read(/ROOT/data/**)", "Read(/data/**)")},
	{check.PathLiteral, "error|write Read(~/.ssh/**)", denying("Read($HOME/.ssh/**)"), denying("Read(~/.ssh/**)", "Read(routes/$id.ts)")},
	{check.PathLiteral, "error|.. is not resolved", denying("Edit(../b/**)"), denying("Edit(a..b/**)")},
	{check.PathLiteral, "error|write Read(/.env)", denying("Read($CLAUDE_PROJECT_DIR/.env)"), denying("Read($RECYCLE.BIN/**)")},
	{check.PathLiteral, "error|variables", denying("Read(//home/${USER}/.aws/**)"), denying("Read(//home/*/.aws/**)")},
	{check.PathLiteral, "error|one rule for each", denying("Read(*.{pem,key})"), denying("Read({{name}}/**)")},
	{check.PathLiteral, "error|write Read(.env)", denying("Read( .env)"), denying("Read(my notes/**)")},
	{check.PathIgnored, "error|write Edit(//etc/**)", denying("Write(/etc/**)"), denying("Edit(//etc/**)")},
	{
		check.CompoundRule, "error|write Bash(sh *)", denying("Bash(curl * | sh)"),
		denying("Bash(curl x | sh)", `Bash(psql -c "a; b" *)`, `Bash(find * \; *)`, "Bash(*|*)", "Bash(make * 2>&1)"),
	},
	{check.CompoundRule, "warning|remove it", denying("Bash(curl *|bash*)", "Bash(bash *)"), denying("Bash(bash *)")},
	{check.ColonStar, "error|write Bash(git push * --force)", denying("Bash(git push:* --force)"), denying("Bash(git push:*)", "Bash(curl http://localhost:* -X *)")},
	{check.ColonStar, "error|write Bash(git * --force *)", denying("Bash(git * --force:*)"), denying("Bash(git * --force *)")},
	{check.ColonStar, "error|name a command", denying("Bash( :*)"), denying("Bash(a:*)")},
	{check.CommandSpace, "error|remove the backslash", denying(`Bash(echo \ )`), denying(`Bash(echo \\)`)},
	{check.ColonStar, "warning|write Bash(make *)", allowing("Bash(make :*)"), allowing("Bash(npm run test:*)")},
	{check.ColonStar, "error|space after|write Bash(./deploy *)", denying("Bash(./deploy:* )"), denying("Bash(./deploy * )")},
	{check.CommandSpace, "error|write Bash(git push)", denying("Bash(git push )"), denying("Bash(git push * )", "Bash( git push *)")},
	{check.CommandSpace, "warning|write Bash(make:*)", allowing("Bash( make:*)"), allowing("Bash(make:*)")},
	{check.CommandSpace, "warning|name a command", allowing("Bash( )"), allowing("Bash(a b)")},
	{check.PathLiteral, "error|write Read(.env)", denying("Read(\t.env )"), denying("Read(./.env )")},
	{check.CompoundRule, "error|more arguments", denying("Bash(curl x | sh:*)"), denying("PowerShell(curl * | sh)")},
	{check.SkippedRule, "error|commands only", denying("Read(secrets:*)"), denying("Read(a:b*)")},
	{check.SkippedRule, "error|no command", denying("Bash(:*)"), denying("Bash(: *)")},
	{check.SkippedRule, "error|backslash", denying(`Read(keys\)`), denying(`Read(keys\\)`)},
	{check.SkippedRule, "error|2.1.282|write mcp__db__drop", denying("mcp__db__drop(table:users)"), denying("mcp__db__*")},
	{check.SkippedRule, "error|capital", denying("web*"), denying("Web*")},
	{check.SkippedRule, "error|no wildcard", denying("WebSearch(why?)"), denying("WebSearch(why)")},
	{check.ParameterRule, "error|write Bash(rm *)", denying("Bash(command:rm *)"), denying("Bash(command:*)", "Bash(run_in_background:true)")},
	{check.ParameterRule, "warning|only a deny", allowing("Agent(model:opus)"), denying("Agent(model:opus)")},
	{check.SkippedRule, "error|write mcp__db__drop", denying("mcp__db__drop(users)"), denying("mcp__db__drop")},
	{check.SkippedRule, "warning|mcp__SERVER__*", allowing("mcp__*"), setup{role: "allow: [mcp__db__*], deny: [mcp__mail*]"}},
	{check.SkippedRule, "error|write WebFetch(domain:example.com)", denying("WebFetch(https://example.com/*)"), denying("WebFetch(domain:example.com)")},
	{check.SkippedRule, "error|write WebFetch(domain:a.test)", denying("WebFetch(https://me:pw@a.test:8080/x?y=@z)"), denying("WebFetch(domain:*.a.test)")},
	{check.SkippedRule, "error|write WebFetch(domain:a.test)", denying("WebFetch(Domain:a.test)"), denying("WebFetch(domain:A.test.)")},
	{check.SkippedRule, "error|name a host", denying("WebFetch(/admin)"), denying("WebFetch(*)")},
	{check.DomainRule, "error|write WebFetch(domain:a.test)", denying("WebFetch(domain:a.test:8080)"), denying("WebFetch(domain:[2001:db8::1])")},
	{check.DomainRule, "error|write WebFetch(domain:*.a.test)", denying("WebFetch(domain:.a.test)"), denying("WebFetch(domain:*)")},
	{check.DomainRule, "warning|write WebFetch(domain:a.test)", allowing("WebFetch(domain: a.test/docs/*)"), allowing("WebFetch(domain:a.test)")},
	{check.DomainRule, "error|name a host", denying("WebFetch(domain:)"), denying("WebFetch(domain:localhost)")},
	{check.PathLiteral, "error|write Read(./etc/secret)", denying("Read($PWD/etc/secret)"), denying("Read(./etc/secret)")},
	{check.SkippedRule, "error|write Edit(./etc/x)", denying("write(file_path:$PWD/etc/x)"), denying("Edit(./etc/x)")},
	{check.ParameterRule, "error|write it anew", denying("Bash(" + strings.Repeat("command:", 20) + "rm)"), denying("Bash(rm)")},
	{check.ColonStar, "warning|Bash(*) would allow too much", allowing("Bash(* :*)"), allowing("Bash(ls:*)")},
	{check.ParameterRule, "warning|Edit(*) would allow too much", allowing("Edit(file_path:*)"), allowing("Edit(*.md)")},
	{check.SkippedRule, "error|write WebSearch", denying("WebSearch(news *)"), denying("WebSearch")},
	{check.SkippedRule, "error|write Bash(rm *)", denying("bash(rm *)"), denying("Bash(rm *)")},
	{check.UnknownTool, "warning|write WebFetch", denying("WebFecth"), denying("Task", "CronCreate", "mcp__any")},
	{
		check.AllowDenied, "warning|because Bash(git push *) is denied",
		setup{role: "allow: [Bash(git push origin x)]", defaults: "deny: [Bash(git push *)]"},
		setup{role: "allow: [Bash(git push *)], accept: {runs-anything: a test}", defaults: "deny: [Bash(git push origin main *)]"},
	},
	{
		check.AllowDenied, "WebFetch(domain:*.example.com)",
		setup{role: "allow: ['WebFetch(domain:a.example.com)'], deny: ['WebFetch(domain:*.example.com)']"},
		setup{role: "allow: ['WebFetch(domain:example.com)'], deny: ['WebFetch(domain:*.example.com)']"},
	},
	{check.ServerName, "error|write mcp__tracker_api__delete_item", withTracker("mcp__tracker.api__delete_item"), withTracker("mcp__tracker_api__delete_item")},
	{check.ServerName, "write mcp__tracker_api__delete_item", withTracker("mcp__tracker__delete_item"), withTracker("mcp__other__delete_item")},
	{check.AllowProtected, "warning|.claude", allowing("Edit(/.claude/evals/**)"), allowing("Edit(/evals/**)")},
	{check.UnknownTool, "Briefs", denying("Briefs"), denying("Brief", "ListPeers", "Cd(/src)")},
	{check.PathIgnored, "error|write Bash(mkdir *)", denying("Monitor(mkdir *)"), denying("Monitor")},
	{
		check.ExpectFails, "error|Bash(git push) should be refused|Bash(git push *)",
		setup{role: "allow: [Bash(git push *)], expect: {deny: [Bash(git push)]}, accept: {runs-anything: a test}"},
		setup{role: "allow: [Bash(git log *)], expect: {deny: [Bash(git push)], allow: [Bash(git log -1 | head)]}"},
	},
	{check.ExpectFails, "warning|should run", setup{role: "expect: {allow: [Bash(make)]}"}, setup{role: "expect: {deny: [Bash(make)]}"}},
}

// withTracker denies a rule in a role that has the MCP server tracker.api.
func withTracker(deny string) setup {
	return setup{
		role:  "settings: {enabledMcpjsonServers: [tracker.api]}, deny: [" + deny + "]",
		files: files{roleDir + ".mcp.json": `{"mcpServers": {"tracker.api": {"command": "tracker"}}}`},
	}
}

const (
	editAll     = `allow: ["Edit(**)"], `
	noWorktrees = "EnterWorktree, 'Agent(isolation:worktree)'"
)

var apart = markdown("name: apart\nisolation: worktree")

var wideRules = []planted{
	{check.RunsAnything, "any command", allowing("Monitor"), denying("Monitor")},
	{
		check.DenyGap, "warning|Bash(gh pr merge 12)",
		setup{forbid: "Bash(gh pr merge)", role: "allow: [Bash(gh pr *)]"},
		setup{forbid: "Bash(gh pr merge *)", role: "allow: [Bash(gh pr *)]"},
	},
	{check.DenyGap, "warning|needs no rule|write Bash(git *)", denying("Bash(git)"), denying("Bash(git *)")},
	{check.DenyGap, "warning|write Bash(cat *)", denying("Bash(cat)"), denying("Bash(reboot)")},
	{
		check.DenyGap, "warning|under the allow Bash(git *)|write Bash(git push *)",
		setup{role: "allow: [Bash(git *)], deny: [Bash(git push)], accept: {runs-anything: a test}"},
		setup{role: "allow: [Bash(git push origin main)], deny: [Bash(git push)]"},
	},
	{
		check.DenyGap, "goes round the deny Bash(git push *)",
		setup{forbid: "Bash(git push *)", role: "allow: [Bash(git -C . push *)], accept: {runs-anything: a test}"},
		setup{forbid: "Bash(git push *)", role: "allow: [Bash(git -C . log *)]"},
	},
	{check.RunsAnything, "warning|any command", allowing("Bash"), denying("Bash")},
	{check.RunsAnything, "through python", allowing("Bash(python3 *)"), allowing("Bash(python3 -m pytest *)")},
	{check.RunsAnything, "through pwsh", allowing("Bash(pwsh *)"), allowing("PowerShell(pwsh *)", "Bash(eval *)", "Bash(watch:*)")},
	{check.RunsAnything, "through git -c", allowing("Bash(git:*)"), allowing("Bash(git log *)")},
	{
		check.RunsAnything, "run another program|git fetch --upload-pack|deny Bash(git fetch *--upl*)",
		allowing("Bash(git fetch *)"),
		setup{role: "allow: [Bash(git fetch *)], deny: [Bash(git fetch *--upl*)]"},
	},
	{
		check.RunsAnything, "git fetch --upl=",
		setup{role: "allow: [Bash(git fetch *)], deny: [Bash(git fetch *--upload-pack*)]"},
		allowing("Bash(git fetch origin)"),
	},
	{check.RunsAnything, "publish or deploy", allowing("Bash(mvn test -*)"), allowing("Bash(mvn test -q)")},
	{check.RunsAnything, "docker build --push", allowing("Bash(docker build *)"), allowing("Bash(docker build .)")},
	{
		check.RunsAnything, "go test -exec",
		setup{role: "allow: [Bash(go test *)], deny: [Bash(rm *)]"},
		allowing("Bash(go test *)"),
	},
	{check.EditsFleet, "reaches another role's files, the hook, the manifest, the state directory", allowing("Write"), allowing("Edit(**)", "Edit(/**)", "Read")},
	{
		check.EditsFleet, "reaches the manifest;", allowing("Edit(/ROOT/fleet/*.yaml)"),
		setup{role: `allow: ["Edit(/ROOT/fleet/*.yaml)"], deny: ["Edit(/ROOT/fleet/manifest.yaml)"]`},
	},
	{check.EditsFleet, "allow Write reaches", setup{role: "allow: [Write], deny: [Edit(*)]"}, setup{role: "allow: [Write], deny: [Edit(//**)]"}},
	{check.EditsFleet, "reaches the state directory;", allowing("Edit(/ROOT/fleet/.fleet/log/**)"), allowing("Edit(/ROOT/fleet/.fleet-notes/**)")},
	{check.EditsFleet, "reaches the hook;", allowing("Edit(/ROOT/bin/* )"), allowing("Edit(/ROOT/bin/x* )")},
	{check.EditsFleet, "reaches the hook;", allowing("Edit(/ROOT/bin/)"), allowing("Edit(/ROOT/bin/fleet)")},
	{check.EditsFleet, "reaches another role's files;", allowing("Edit(/ROOT/fleet/roles/**)"), allowing("Edit(/ROOT/fleet/roles/a/**)")},
	{check.WorktreeGap, "warning|deny EnterWorktree", setup{git: true, role: "deny: [Read(/keys/**)]"}, denying("Read(/keys/**)")},
	{
		check.WorktreeGap, "Edit(/src/**)",
		setup{git: true, role: editAll + "deny: [Edit(/src/**)]"},
		setup{git: true, role: editAll + "deny: [Edit(/src/**), " + noWorktrees + "]"},
	},
	{
		check.WorktreeGap, "remove isolation: worktree from ROOT/config/agents/a.md",
		setup{git: true, role: "deny: [Read(/keys/**), " + noWorktrees + "]", files: files{"config/agents/a.md": apart}},
		setup{git: true, role: "deny: [Read(/keys/**), Agent(apart), " + noWorktrees + "]", files: files{"config/agents/a.md": apart}},
	},
}
