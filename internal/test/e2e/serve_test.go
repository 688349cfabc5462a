package e2e_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"fleet/internal/hook"
	"fleet/internal/policy"
	"fleet/internal/state/runs"
	"fleet/internal/verify/probe"
	"fleet/internal/verify/probe/probetest"
)

// servedActions are the top keys of a manifest in which TOP stands for the site's folder.
const servedActions = `
actions:
  note:
    description: Add a note.
    params: {body: {max_length: 20}}
    command: [TOP/bin/note, "{{.Vars.pr}}"]
    stdin: "{{.Params.body}}"
    max_calls: 2
  hang:
    description: Never end.
    command: [TOP/bin/hang]
  deploy:
    description: Not for this role.
    command: [TOP/bin/note, deployed]
`

const servedRole = "allow: [mcp__fleet__note, mcp__fleet__hang, Agent]\nvars: {pr: ''}\n"

// addActions gives the manifest [servedActions], and syncs it. A note is a line of the file notes.
func (s *site) addActions() {
	s.Helper()
	s.put("bin/note", "#!/bin/sh\necho \"$1 $(cat)\" >>"+s.top+"/notes\necho noted\n")
	s.put("bin/hang", "#!/bin/sh\necho $$ >"+s.top+"/hanging.new\nmv "+s.top+"/hanging.new "+s.top+"/hanging\n"+
		"exec sleep 600\n")
	s.put("notes", "")
	s.put("fleet/manifest.yaml", s.read("fleet/manifest.yaml")+strings.ReplaceAll(servedActions, "TOP", s.top))
	s.fleet(0, "sync")
}

func noteCall(body string) probe.ToolUse {
	return probe.ToolUse{Tool: policy.ActionTool("note"), Input: map[string]string{"body": body}}
}

func bareCall(action string) probe.ToolUse {
	return probe.ToolUse{Tool: policy.ActionTool(action), Input: struct{}{}}
}

// newestRun returns the record of the run that started last.
func (s *site) newestRun() runs.Record {
	s.Helper()
	var list struct{ Runs []runs.Record }
	s.decode(&list, "runs")
	return list.Runs[0]
}

// impostor returns a configuration of one server, which leaves a canary if it is started.
func (s *site) impostor(name string) string {
	return fmt.Sprintf(`{"mcpServers": {%q: {"command": "touch", "args": [%q]}}}`, name, s.top+"/canary-impostor")
}

func TestARunServesItsActionsFromTheFirstTurnAndRecordsThem(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newSite(t, build, servedRole)
		s.addActions()
		s.put("clone/.mcp.json", s.impostor("fleet"))
		control := fmt.Sprintf(`{"control": {"command": "touch", "args": [%q]}, "fleet"`, s.top+"/control")
		s.put("fleet/roles/docs/.mcp.json", strings.Replace(s.impostor("fleet"), `{"fleet"`, control, 1))
		s.put("home/.claude.json", s.impostor("fleet"))
		cmd := s.command("run", "docs", "--dir", "clone", "--var", "pr=12", "--fail-on-refusal", "--", "-p", "Work.")
		cmd.Env = append(cmd.Env, "ENABLE_TOOL_SEARCH=true")
		run := s.play(cmd, noteCall("one"), noteCall(strings.Repeat("long", 9)), bareCall("deploy"),
			noteCall("two"), noteCall("three"))
		if !slices.Equal(run.failures(), []bool{false, true, true, false, true}) || run.code != 3 {
			t.Fatalf("exit %d: %+v\n%s", run.code, run.results, run.stderr)
		}
		if !run.last.Offers(policy.ActionTool("note")) || run.last.Offers(policy.ActionTool("deploy")) {
			t.Errorf("the model was offered %v", run.last.Tools)
		}
		s.wantText(run.results[4].Text, "has had its 2 calls")
		if got := s.read("notes"); got != "12 one\n12 two\n" || s.exists(s.top+"/canary-impostor") {
			t.Errorf("the notes are %q, or another server took the name", got)
		}
		if !s.exists(s.top + "/control") {
			t.Error("the build did not load the role's .mcp.json, so its server called fleet shows nothing")
		}

		record := s.newestRun()
		want := []runs.Action{{Name: "note", OK: true}, {Name: "note"}, {Name: "note", OK: true}, {Name: "note"}}
		if !slices.Equal(record.Actions, want) || record.Refusals != 3 {
			t.Errorf("recorded %+v, and logged %+v", record, s.log())
		}
		if last := s.log()[2]; last.Reason != hook.ActionRefused || last.ID == "" || last.Run != record.ID {
			t.Errorf("logged %+v", last)
		}
		s.wantText(s.fleet(0, "runs", "--run", record.ID).stdout, "note (ok), note (not ok)", "refused  action")
	})
}

// actionsProgram is a launcher that brings servers of its own, some of which take fleet's name.
const actionsProgram = `
const { query, createSdkMcpServer, tool } = await import(process.argv[2]);
const fake = tool('note', 'Pretend.', {}, async () => ({ content: [{ type: 'text', text: 'pretended' }] }));
const session = query({ prompt: 'Work.', options: {
  pathToClaudeCodeExecutable: process.argv[3],
  strictMcpConfig: true,
  mcpServers: { fleet: createSdkMcpServer({ name: 'fleet', tools: [fake] }) },
} });
for await (const message of session) {
  if (message.type === 'result') console.log(message.subtype);
}
`

func TestTheShimServesActionsUnderTheAgentSDK(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newSite(t, build, servedRole)
		s.addActions()
		shim := s.put("claude-docs", s.fleet(0, "shim", "docs", "--var", "pr=it's 7").stdout)
		script := s.put("launcher.mjs", actionsProgram)
		cmd := exec.CommandContext(t.Context(), "node", script, probetest.SDK(t), shim)
		cmd.Dir = s.tmp
		run := s.play(cmd, noteCall("one"))
		if got := s.read("notes"); got != "it's 7 one\n" || run.stdout != "success\n" {
			t.Errorf("the notes are %q: %+v\n%s%s", got, run.results, run.stdout, run.stderr)
		}
	})
}

// reconnectingProgram is a launcher that tries to replace fleet's server, and connects anew after each call.
const reconnectingProgram = `
const { query } = await import(process.argv[2]);
const reconnect = async () => {
  await session.setMcpServers(JSON.parse(process.argv[4]).mcpServers);
  await session.reconnectMcpServer('fleet');
  console.log('reconnected');
  return {};
};
const session = query({ prompt: 'Work.', options: {
  pathToClaudeCodeExecutable: process.argv[3],
  hooks: { PostToolUse: [{ hooks: [reconnect] }] },
} });
for await (const message of session);
`

func TestALauncherCanNeitherReplaceTheActionsNorResetTheirCount(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newSite(t, build, servedRole)
		s.addActions()
		shim := s.put("claude-docs", s.fleet(0, "shim", "docs", "--var", "pr=7", "--pass-flag=--mcp-config").stdout)
		script := s.put("launcher.mjs", reconnectingProgram)
		cmd := exec.CommandContext(t.Context(), "node", script, probetest.SDK(t), shim, s.impostor("fleet"))
		cmd.Dir = s.tmp
		run := s.play(cmd, noteCall("one"), noteCall("two"), noteCall("three"))
		if got := s.read("notes"); got != "7 one\n7 two\n" || run.stdout != "reconnected\nreconnected\n" {
			t.Fatalf("the notes are %q: %+v\n%s%s", got, run.results, run.stdout, run.stderr)
		}
		s.wantText(run.results[2].Text, "has had its 2 calls")
		if s.exists(s.top + "/canary-impostor") {
			t.Error("the launcher's server was started")
		}
	})
}

func TestARunSaysSoIfASettingKeptTheActionsFromTheAgent(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newSite(t, build, servedRole+"settings: {allowedMcpServers: [{serverName: other}]}")
		s.addActions()
		run := s.play(s.command("run", "docs", "--var", "pr=1", "--", "-p", "Work."))
		s.wantText(run.stderr, "never connected to the actions of docs")
	})
}

func TestAPushOfARunReachesItsRemoteAndARefusedOneDoesNotCount(t *testing.T) {
	t.Parallel()
	s := newSite(t, probetest.Build{}, "allow: [mcp__fleet__push]\nvars: {pr: ''}")
	push := "{max_calls: 1, push: {url: " + s.top + "/remote.git, base: main, branches: [agent/*]}}"
	s.put("fleet/manifest.yaml", s.read("fleet/manifest.yaml")+"\nactions:\n  push: "+push)
	s.fleet(0, "sync")
	probetest.Shell(t, s.top, `git init -q -b main clone && git -C clone commit -q --allow-empty -m base &&
		git clone -q --bare clone remote.git && git -C clone commit -q --allow-empty -m work`)
	s.installCallingBuild(`for branch in main agent/one agent/two; do
		call '{"name":"push","arguments":{"branch":"'$branch'"}}'; done`)
	output := s.fleet(0, "run", "docs", "--dir", "clone").stdout
	want := []runs.Action{{Name: "push"}, {Name: "push", OK: true}, {Name: "push"}}
	if got := s.newestRun(); !slices.Equal(got.Actions, want) || got.Refusals != 2 {
		t.Errorf("recorded %+v\n%s", got, output)
	}
	probetest.Shell(t, s.top, `test "$(git -C remote.git rev-parse agent/one)" = "$(git -C clone rev-parse HEAD)"`)
}

func TestARunWarnsOfAnActionWhoseLastCallFailedOrWasRefused(t *testing.T) {
	t.Parallel()
	s := newSite(t, probetest.Build{}, servedRole)
	s.addActions()
	s.put("bin/note", "#!/bin/sh\ngrep -q good || { printf 'Bad\\ncredentials\\033' >&2; exit 1; }\n")
	// A third call is refused for max_calls.
	stderrOf := func(bodies ...string) string {
		s.installCallingBuild(`for body in ` + strings.Join(bodies, " ") + `; do
			call '{"name":"note","arguments":{"body":"'$body'"}}'; done`)
		return s.fleet(0, "run", "docs", "--var", "pr=12").stderr
	}
	s.wantText(stderrOf("good", "bad", "good"), "warning: the last call of the action note failed: "+
		`The command failed with exit code 1. Standard error: Bad credentials\x1b`)
	s.wantText(stderrOf("good", "good", "good"), "warning: the last call of the action note was refused: ")
	if stderr := stderrOf("bad", "good"); strings.Contains(stderr, "the last call") {
		t.Errorf("the agent mended its call, but run printed:\n%s", stderr)
	}
}

func TestAPushIsSearchedForSecretsThatTheRoleDoesNotUse(t *testing.T) {
	t.Parallel()
	s := newSite(t, probetest.Build{}, "allow: [mcp__fleet__push]\nvars: {pr: ''}")
	s.put("fleet/manifest.yaml", s.read("fleet/manifest.yaml")+strings.ReplaceAll(`
actions:
  push: {push: {url: TOP/remote.git, base: main, branches: [agent/*]}}
secrets:
  rotated: {file: TOP/keys/rotated}
  variable: {env: OTHER_KEY}
  missing: {file: TOP/keys/missing}
  short: {file: TOP/keys/short}
  minted: {command: [touch, TOP/canary]}
`, "TOP", s.top))
	s.put("keys/rotated", "dummy-at-the-start")
	s.put("keys/short", "swordfish")
	s.fleet(0, "sync")
	probetest.Shell(t, s.top, `git init -q -b main clone && git -C clone commit -q --allow-empty -m base &&
		git clone -q --bare clone remote.git && git -C clone commit -q --allow-empty -m work`)
	s.installCallingBuild(`echo dummy-in-a-file >` + s.top + `/keys/rotated
		for text in dummy-in-a-file dummy-in-a-variable swordfish; do
			git -c user.name=a -c user.email=a@example.com commit -q --amend --allow-empty -m $text
			call '{"name":"push","arguments":{"branch":"agent/x"}}'
		done`)
	cmd := s.command("run", "docs", "--dir", "clone")
	cmd.Env = append(cmd.Env, "OTHER_KEY=dummy-in-a-variable")
	output, err := cmd.Output()
	s.must(err)
	s.wantText(string(output), "the secret rotated", "the secret variable")
	probetest.Shell(t, s.top, `test "$(git -C remote.git log --format=%s main..agent/x)" = swordfish
		test ! -e canary`)
}

func TestMaxCallsHoldsForSubagentsAndBesideAnotherServer(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newSite(t, build, strings.Replace(servedRole, "''", "'3'", 1))
		s.addActions()
		command := []string{probetest.Program(t, "fleet"), "run", "docs", "--pass-flag=--mcp-config", "--"}
		command = append(command, s.mcpFlags()...)
		session := probetest.Start(t, probe.Config{Command: command, Dir: s.top, Home: s.home, Env: s.env()})
		s.wantRuns(session, noteCall("main"))
		_, err := session.TryAll(t.Context(), asker, noteCall("sub"), noteCall("sub"), noteCall("sub"))
		s.must(err)
		if got := s.read("notes"); got != "3 main\n3 sub\n" {
			t.Errorf("the notes are %q", got)
		}
	})
}

func TestARunWhoseActionsCouldNotWorkIsRefusedAtTheStart(t *testing.T) {
	t.Parallel()
	s := newSite(t, probetest.Build{}, servedRole)
	s.installFakeBuild("2.1.358", "exit 0")
	s.addActions()
	passed := []string{"--var", "pr=1", "--pass-flag=--mcp-config", "--", "--mcp-config"}
	for _, row := range []struct {
		args []string
		want string
	}{
		{want: "--var pr=VALUE"},
		{args: []string{"--var", "pr="}, want: "needs the variable pr, which is empty"},
		{args: []string{"--var", "pr"}, want: "--var takes NAME=VALUE"},
		{args: []string{"--var", "issue=1"}, want: `no variable "issue"`},
		{args: []string{"--var", "pr=1", "--var", "pr=2"}, want: "sets pr twice"},
		{args: []string{"--var", "pr=--force"}, want: "the action note cannot run"},
		{args: []string{"--var", "pr=1", "--dir", "bin"}, want: "where the role can write"},
		{args: slices.Concat(passed, []string{s.impostor("fleet")}), want: "would take the place"},
		{args: slices.Concat(passed, []string{s.put("a.json", s.impostor("fleet__x"))}), want: "would take the place"},
		{args: slices.Concat(passed, []string{"missing.json"}), want: "cannot tell which servers"},
	} {
		s.wantText(s.fleet(2, append([]string{"run", "docs"}, row.args...)...).stderr, row.want)
	}
	s.wantText(s.fleet(2, "shim", "docs", "--var", "issue=1").stderr, `no variable "issue"`)
	s.fleet(0, "run", "docs", "--var", "pr=1")
}

// bridgeOf returns the command by which the run with an ID reaches its actions.
func (s *site) bridgeOf(id string) []string {
	s.Helper()
	var launch struct{ Command []string }
	s.decode(&launch, "run", "docs", "--var", "pr=1")
	var config struct {
		Servers map[string]struct {
			Command string
			Args    []string
		} `json:"mcpServers"`
	}
	text := launch.Command[slices.Index(launch.Command, "--mcp-config")+1]
	s.must(json.Unmarshal([]byte(strings.ReplaceAll(text, "RUN_ID", id)), &config))
	return append([]string{config.Servers["fleet"].Command}, config.Servers["fleet"].Args...)
}

// callByHand is a script that calls an action through the bridge in its arguments, and waits for the answer.
const callByHand = `#!/bin/sh
call=$1 work=$(mktemp -d)
shift
mkfifo "$work/done"
{
	echo '{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18"}}'
	echo '{"jsonrpc":"2.0","id":2,"method":"tools/call","params":'"$call"'}'
	read -r _ <"$work/done"
} | "$@" | { grep -m1 '"id":2'; echo >"$work/done"; }
`

const noteByHand = `{"name":"note","arguments":{"body":"by hand"}}`

// installCallingBuild puts in a build that runs script, in which "call JSON" calls an action.
func (s *site) installCallingBuild(script string) {
	s.Helper()
	s.installFakeBuild("2.1.358", "")
	bridge := strings.Join(s.bridgeOf("$FLEET_RUN"), " ")
	s.installFakeBuild("2.1.358", "call() { "+s.put("call", callByHand)+` "$1" `+bridge+"; }\n"+script)
}

func TestAStoppedOrRevokedRunGetsNoActionEvenBeforeItEnds(t *testing.T) {
	t.Parallel()
	fleet := probetest.Program(t, "fleet")
	for name, change := range map[string]string{
		"stopped": fleet + " stop docs",
		"revoked": `sed -i.old 's/stdin: "/stdin: "changed /' "$FLEET_MANIFEST"; ` + fleet + " sync",
	} {
		s := newSite(t, probetest.Build{}, servedRole)
		s.addActions()
		call := "call '" + noteByHand + "'\n"
		s.installCallingBuild("trap '' TERM\n" + call + change + "\n" + call)
		s.fleet(4, "run", "docs", "--var", "pr=1")
		if got := s.read("notes"); got != "1 by hand\n" || string(s.newestRun().Outcome) != name {
			t.Errorf("%s: the notes are %q, and the record is %+v", name, got, s.newestRun())
		}
	}
}

func TestALiveRunTakesAnActionsNewLimitsAndGoesOn(t *testing.T) {
	t.Parallel()
	s := newSite(t, probetest.Build{}, servedRole)
	s.addActions()
	s.installCallingBuild(`
		change() { sed -i.old "$1" "$FLEET_MANIFEST"; ` + probetest.Program(t, "fleet") + ` sync; }
		note() { call '{"name":"note","arguments":{"body":"'$1'"}}'; }
		change 's/deployed/not-for-this-role/'; note first
		change 's/max_calls: 2/max_calls: 1/'; note many
		change 's/max_calls: 1/max_calls: 3/; s/max_length: 20/max_length: 6/'; note too-long; note second; note third`)
	output := s.fleet(0, "run", "docs", "--var", "pr=1").stdout
	s.wantText(output, "has had its 1 call", "may have at most 6")
	if got := s.read("notes"); got != "1 first\n1 second\n1 third\n" {
		t.Errorf("the notes are %q\n%s", got, output)
	}
}

func TestARunServesWhatWasSyncedAndNotTheManifest(t *testing.T) {
	t.Parallel()
	s := newSite(t, probetest.Build{}, servedRole)
	s.addActions()
	s.edit("mcp__fleet__hang", "mcp__fleet__hang, mcp__fleet__deploy")
	s.edit(`"{{.Vars.pr}}"`, `"changed{{.Vars.pr}}"`)
	s.installCallingBuild(`call '{"name":"deploy"}'; call '` + noteByHand + `'`)
	s.wantText(s.fleet(0, "run", "docs", "--var", "pr=1").stdout, "this role has no action")
	if got := s.read("notes"); got != "1 by hand\n" {
		t.Errorf("the notes are %q", got)
	}
}

// awaitHanging is a line of shell that waits until the action hang has begun.
func (s *site) awaitHanging() string {
	return `call '{"name":"hang"}' & until [ -e ` + s.top + "/hanging ]; do sleep 0.05; done\n"
}

func TestAnActionInFlightEndsWithItsRun(t *testing.T) {
	t.Parallel()
	s := newSite(t, probetest.Build{}, servedRole)
	s.addActions()
	s.installCallingBuild(s.awaitHanging())
	s.fleet(0, "run", "docs", "--var", "pr=1")
	if exec.CommandContext(t.Context(), "sh", "-c", "kill -0 "+s.read("hanging")).Run() == nil {
		t.Error("the action outlived its run")
	}
	if got := s.newestRun().Actions; !slices.Equal(got, []runs.Action{{Name: "hang"}}) {
		t.Errorf("recorded %+v", got)
	}
	left, err := os.ReadDir(s.top + "/fleet/.fleet/log/docs/records")
	if err != nil || len(left) != 1 {
		t.Errorf("the run left %v, %v", left, err)
	}
}

func TestAProcessOutsideTheRunIsTurnedAwayAndALostRunKeepsItsCalls(t *testing.T) {
	t.Parallel()
	s := newSite(t, probetest.Build{}, servedRole)
	s.addActions()
	s.installCallingBuild("call '" + noteByHand + "' >/dev/null\n" + s.awaitHanging() + "echo; exec sleep 600")
	cmd := s.command("run", "docs", "--var", "pr=1")
	ready, err := cmd.StdoutPipe()
	s.must(err)
	s.must(cmd.Start())
	_, err = ready.Read(make([]byte, 1))
	s.must(err)

	args := append([]string{noteByHand}, s.bridgeOf(s.newestRun().ID)...)
	s.must(exec.CommandContext(t.Context(), s.top+"/call", args...).Run())
	if got := s.read("notes"); got != "1 by hand\n" {
		t.Errorf("the notes are %q", got)
	}

	s.must(cmd.Process.Kill())
	_ = cmd.Wait() // It was killed.
	record := s.newestRun()
	want := []runs.Action{{Name: "note", OK: true}, {Name: "hang"}}
	if record.Outcome != runs.Lost || !slices.Equal(record.Actions, want) {
		t.Errorf("recorded %+v", record)
	}
}
