package check_test

import "fleet/internal/check"

// anyCommand is a role of the advised shape, with more keys.
func anyCommand(keys string) setup { return setup{role: "allow: [Bash, Edit(/**)], " + keys} }

var reachFaults = []planted{
	{
		code:     check.RunsAnything,
		says:     []string{"any command", "confine: true"},
		fault:    setup{role: "allow: [Bash], accept: {unconfined: it is tested apart}"},
		nearMiss: anyCommand("confine: true, deny: [Bash(git push *), Bash(sudo *), Read(./.env), Read(~/.ssh/**)]"),
	},
	{
		code:     check.RunsAnything,
		says:     []string{"python"},
		fault:    allowing("Bash(python3 *)"),
		nearMiss: setup{role: "confine: true, allow: [Bash(python3 *), Bash(git fetch *)]"},
	},
	{
		code:     check.SecretInReach,
		says:     []string{"confine.read ~/.cargo", "~/.cargo/credentials.toml"},
		fault:    anyCommand("confine: {read: [~/.cargo]}"),
		nearMiss: anyCommand("confine: {read: [~/.cargo], hide: [~/.cargo/credentials, ~/.cargo/credentials.toml]}"),
	},
	{
		code:     check.SecretInReach,
		says:     []string{"credentials in ~/.ssh"},
		fault:    anyCommand("confine: {read: [~/.ssh/id_dummy]}, deny: [Read(~/.ssh/**)]"),
		nearMiss: anyCommand("confine: {read: [~/.ssh/known_hosts]}"),
	},
	{
		code:     check.DataCanLeave,
		says:     []string{"warning", "confine.read ~/notes", "a.test"},
		fault:    anyCommand("confine: {read: [~/notes], domains: [a.test]}"),
		nearMiss: anyCommand("confine: {write: [/var/cache/a, out], domains: [a.test]}"),
	},
	{
		code:     check.DataCanLeave,
		says:     []string{"directories /srv/logs"},
		fault:    anyCommand("confine: {domains: [a.test]}, directories: [/srv/logs], deny: [Edit(//srv/logs/**)]"),
		nearMiss: setup{role: "allow: [Bash(git status)], confine: {read: [~/notes], domains: [a.test]}"},
	},
	{
		code:     check.SandboxLoose,
		says:     []string{"confine.write ~/.local/bin", "outside the sandbox"},
		fault:    anyCommand("confine: {write: [~/.local/bin]}"),
		nearMiss: anyCommand("confine: {read: [~/.local/bin]}"),
	},
	{
		code:     check.SandboxLoose,
		says:     []string{"confine.write /srv", "other programs share"},
		fault:    anyCommand("confine: {write: [/srv]}"),
		nearMiss: anyCommand("confine: {write: [/srv/out]}"),
	},
	{
		code:     check.SandboxLoose,
		says:     []string{"write all of /srv/logs", "read-only, deny Edit(//srv/logs/**)"},
		fault:    anyCommand("confine: true, directories: [/srv/logs]"),
		nearMiss: anyCommand("confine: true, directories: [/srv/logs], deny: [Edit(//srv/logs/**)]"),
	},
	{
		code:     check.SandboxLoose,
		says:     []string{"write all of /srv/logs"},
		fault:    setup{role: "confine: true, directories: [/srv/logs], allow: [Edit(//srv/logs/mine/**)]"},
		nearMiss: setup{role: "confine: true, directories: [/srv/logs], allow: [Edit(//srv/logs/**)]"},
	},
	{
		code:     check.SandboxLoose,
		says:     []string{"confine.unix_sockets"},
		fault:    anyCommand("confine: {unix_sockets: true}"),
		nearMiss: anyCommand("confine: {unix_sockets: false}"),
	},
	{
		code:     check.SandboxLoose,
		says:     []string{"error", "holds the manifest's file"},
		fault:    setup{role: "confine: {write: [ROOT/fleet]}"},
		nearMiss: setup{role: "confine: {write: [ROOT/out]}"},
	},
	{
		code:     check.SandboxLoose,
		says:     []string{"error", "through it fleet's state"},
		fault:    setup{role: "confine: {write: [ROOT/fleet/.fleet]}"},
		nearMiss: setup{role: "confine: {write: [ROOT/fleet/.fleet]}, retired: true"},
	},
	{
		code:     check.SandboxLoose,
		says:     []string{"error", "role b"},
		fault:    setup{role: "confine: {write: [ROOT/fleet/roles/b]}"},
		nearMiss: setup{role: "confine: {write: [ROOT/fleet/roles/b/inbox]}"},
	},
	{
		code:     check.CeilingUnconfined,
		says:     []string{"warning", "manifest.yaml:7", "confine: true"},
		fault:    setup{require: "allow_within: [Edit(/**), Bash]"},
		nearMiss: setup{require: "allow_within: [Edit(/**), Bash], confine: true"},
	},
	{
		code:     check.CeilingUnconfined,
		says:     []string{"any command"},
		fault:    setup{require: "allow_within: [Bash(*)], confine: false"},
		nearMiss: setup{require: "allow_within: [Bash(go test *)]"},
	},
}
