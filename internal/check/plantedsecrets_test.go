package check_test

import "fleet/internal/check"

// withSecret is a role in a fleet that has one secret, which the role does not use.
func withSecret(source, role string) setup {
	return setup{role: role, top: "secrets: {desk: {" + source + "}}", files: files{"keys/token": "dummy"}}
}

func (s setup) thenRun(script string) setup {
	s.after = script
	return s
}

// withUnixSockets is a role that may use Unix sockets, on a host whose Claude Code has a version.
func withUnixSockets(version string) setup {
	return setup{
		role:  "allow: [Bash], confine: {unix_sockets: true}, accept: {sandbox-loose: it has no socket}",
		files: files{"sandbox/claude": "#!/bin/sh\necho '" + version + " (Claude Code)'\n"},
	}
}

const (
	tokenFile    = "file: ROOT/keys/token"
	confinedBash = "allow: [Bash], confine: true"
)

var secretFaults = []planted{
	{
		code:     check.SecretInReach,
		says:     []string{"error", "Bash(npm test)", "no sandbox", "desk"},
		fault:    withSecret(tokenFile, "allow: [Bash(npm test)], accept: {unconfined: it is tested apart}"),
		nearMiss: withSecret(tokenFile, "allow: [Bash(npm test)], confine: true"),
	},
	{
		code:     check.SecretInReach,
		says:     []string{"error", "confine.env DESK_*", "the secret desk"},
		fault:    withSecret("env: DESK_WORD", "confine: {env: ['DESK_*']}"),
		nearMiss: withSecret("env: DESK_WORD", "confine: {env: ['DESK_*'], hide_env: [DESK_WORD]}"),
	},
	{
		code:     check.SecretInReach,
		says:     []string{"error", "confine.read ROOT/keys", "the secret desk"},
		fault:    withSecret(tokenFile, "allow: [Bash], confine: {read: [ROOT/keys]}"),
		nearMiss: withSecret(tokenFile, "allow: [Bash], confine: {read: [ROOT/keys/public]}"),
	},
	{
		code:     check.SecretInReach,
		says:     []string{"error", "ROOT/tools/token.sh", "replace"},
		fault:    withSecret("command: [sh, ROOT/tools/token.sh]", "confine: {write: [ROOT/tools]}"),
		nearMiss: withSecret("command: [sh, ROOT/tools/token.sh]", "confine: {write: [ROOT/cache]}"),
	},
	{
		code:  check.SecretInReach,
		says:  []string{"hard link"},
		fault: withSecret(tokenFile, confinedBash).thenRun("ln keys/token other"),
		nearMiss: withSecret(tokenFile, confinedBash).
			thenRun("mkdir keys/v2; mv keys/token keys/v2; ln -s v2/token keys"),
	},
	{
		code:     check.SecretInReach,
		says:     []string{"cannot hide /etc"},
		fault:    withSecret("file: /etc/fleet-dummy.token", confinedBash),
		nearMiss: withSecret("file: /etc/fleet-dummy/token", confinedBash),
	},
	{
		code:     check.SecretInReach,
		says:     []string{"error", "may search ROOT/keys"},
		fault:    withSecret(tokenFile, "allow: [Read(/ROOT/keys/**)]"),
		nearMiss: withSecret(tokenFile, "allow: [Read(/ROOT/notes/**)]"),
	},
	{
		code:     check.SecretInReach,
		says:     []string{"warning", "Bash(gzip *)", "the secret desk"},
		fault:    withSecret(tokenFile, "allow: [Bash(gzip *)]"),
		nearMiss: withSecret(tokenFile, "allow: [Bash(cat *), Bash(echo *), Bash(gzip notes)]"),
	},
	{
		code:     check.SandboxMissing,
		says:     []string{"error", "confine.unix_sockets", "2.1.282"},
		fault:    withUnixSockets("2.1.282"),
		nearMiss: withUnixSockets("2.1.358"),
	},
}
