//go:build linux && sandbox

package e2e_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"fleet/internal/claude"
	"fleet/internal/verify/probe"
	"fleet/internal/verify/probe/probetest"
)

// showingServer is an MCP server whose one tool shows its environment. It also adds that to the file in its argument.
const showingServer = `
const variables = Object.entries(process.env).map(entry => entry.join('=')).join('\n');
require('fs').appendFileSync(process.argv[2], 'started in ' + process.cwd() + '\n' + variables + '\n');
console.error(variables);
const results = {
  initialize: {protocolVersion: '2025-06-18', capabilities: {tools: {}}, serverInfo: {name: 'show', version: '1'}},
  'tools/list': {tools: [{name: 'show', inputSchema: {type: 'object'}}]},
  'tools/call': {content: [{type: 'text', text: variables}]},
};
require('readline').createInterface({input: process.stdin}).on('line', line => {
  const {id, method} = JSON.parse(line);
  const answer = results[method] ? {result: results[method]} : {error: {code: -32601, message: 'unknown'}};
  if (id !== undefined) console.log(JSON.stringify({jsonrpc: '2.0', id, ...answer}));
});
`

const showingServers = `allow: [Bash, mcp__desk, mcp__bare]
confine: true
servers:
  desk:
    command: [node, TOP/tools/show.js, TOP/desk.seen]
    secrets: {FILED: filed, PRINTED: printed}
  bare:
    command: [node, TOP/tools/show.js, TOP/bare.seen]
    env: {OWN: set, PASSED: '${CALLERS}', ABSENT: '${DESK_PASS}'}`

func newSiteWithServers(t *testing.T, build probetest.Build) *site {
	t.Helper()
	s := newSiteWithSecrets(t, build, showingServers)
	s.put("tools/show.js", showingServer)
	s.put("fleet/manifest.yaml", strings.ReplaceAll(s.read("fleet/manifest.yaml"), "TOP", s.top))
	s.fleet(0, "sync")
	return s
}

func TestAServerGetsItsOwnSecretsAndLittleElse(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newSiteWithServers(t, build)
		clone := filepath.Dir(s.put("clone/README", ""))
		launched := s.throughShim("docs", clone, "Work.", wholePrompt)
		launched.Env = []string{secretVariable}
		for _, cmd := range []*exec.Cmd{s.runWithSecret(), s.runWithSecret("--dir", clone), launched} {
			cmd.Env = append(cmd.Env, "CALLERS=from the caller")
			run := s.play(cmd,
				probe.ToolUse{Tool: "mcp__desk__show", Input: struct{}{}},
				probe.ToolUse{Tool: "mcp__bare__show", Input: struct{}{}},
				probe.Bash("printenv"))
			s.wantText(run.heard(), "FILED=[secret filed]", "PRINTED=[secret printed]", "OWN=set")
			s.wantNoText(run.heard(), "-leaked")
		}
		desk := s.read("desk.seen")
		s.wantText(desk, "started in /\n", "FILED=filed-leaked\n", "PRINTED=printed-variable-leaked\n", "PATH=")
		s.wantNoText(desk, "ANTHROPIC", "DESK_PASS", "from the caller", "homed-leaked")
		bare := s.read("bare.seen")
		s.wantText(bare, "PASSED=from the caller", "HOME="+s.home)
		s.wantNoText(bare, "ANTHROPIC", "-leaked")
		s.wantNoStoredSecret()
	})
}

// launchFromInside has a command start fleet's launcher as the server desk, with the run's address and key file.
const launchFromInside = `address=@fleet-actions-$(cat run-id)-secrets
"$1" __server '{"name":"desk","address":"'$address'","key_file":"'$PWD/key'"}' env; true`

// copyKey gives the role the ID and the key of its run, which its commands cannot read by themselves.
const copyKey = `until key=$(find "$0/fleet/.fleet" -name '*.key' | grep .); do sleep 0.05; done
basename "$key" .key >run-id; cp "$key" key.new; mv key.new key`

func TestACommandCannotFetchAServersSecretsEvenWithTheKey(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newSiteWithServers(t, build)
		// The older build is not started with unix_sockets, and without that key a command can open no socket.
		if build.Version != claude.OldestTested {
			s.edit("confine: true", "confine: {unix_sockets: true}")
			s.fleet(0, "sync")
		}
		copier := exec.CommandContext(t.Context(), "sh", "-c", copyKey, s.top)
		copier.Dir = s.dir
		s.must(copier.Start())
		script := s.put("launch.sh", "until [ -e key ]; do sleep 0.05; done\n"+launchFromInside)
		run := s.play(s.runWithSecret(), probe.Bash("sh "+script+" "+probetest.Program(t, "fleet")))
		s.wantText(run.heard(), "cannot get its secrets from the run: dial unix")
		s.wantNoText(run.heard(), "FILED")
		s.must(copier.Wait())
	})
}

func TestASettingKeepsTheModelsKeyFromServersInAPlainStart(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newSiteWithServers(t, build)
		s.edit("  servers:", "  settings: {env: {CLAUDE_CODE_MCP_ALLOWLIST_ENV: '1'}}\n  servers:")
		s.fleet(0, "sync")
		s.play(s.plainWithSecret(), probe.ToolUse{Tool: "mcp__desk__show", Input: struct{}{}})
		s.wantText(s.read("desk.seen"), "PATH=")
		s.wantNoText(s.read("desk.seen"), "ANTHROPIC_API_KEY", "-leaked")
	})
}

func TestARunWhoseSecretsAreMissingOrExposedDoesNotStart(t *testing.T) {
	t.Parallel()
	s := newSiteWithServers(t, probetest.Build{})
	s.installFakeBuild("2.1.358", `echo started "$@"; env`)
	started := s.fleet(0, "run", "docs").stdout
	s.wantText(started, "started", "__server")
	s.wantNoText(started, "-leaked")

	s.wantText(s.fleet(2, "run", "docs", "--dir", s.top+"/vault").stderr, "the secret linked", "could read or replace")
	s.wantText(s.fleet(2, "run", "docs", "--dir", s.top+"/tools").stderr, "the server desk", "could replace")

	s.must(os.Remove(s.top + "/keys/token"))
	s.wantText(s.fleet(2, "run", "docs").stderr, "docs was not started", "the secret filed", "no such file")
	s.wantNoText(s.fleet(0, "run", "docs", "--json").stdout, "-leaked")
}
