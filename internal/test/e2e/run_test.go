package e2e_test

import (
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"fleet/internal/verify/probe"
	"fleet/internal/verify/probe/probetest"
)

// run launches the role through fleet run, from another folder.
func (s *site) run(args ...string) *probe.Session {
	s.Helper()
	return s.runIn(s.dir, args...)
}

// runIn launches the role in dir.
func (s *site) runIn(dir string, args ...string) *probe.Session {
	s.Helper()
	env := s.env()
	env["CLAUDE_CODE_SAFE_MODE"] = "1" // Passed on, it would switch the hook off.
	command := slices.Concat(s.wrap, []string{probetest.Program(s, "fleet"), "run", "docs", "--dir", dir, "--"}, args)
	return probetest.Start(s, probe.Config{
		Command:       command,
		Dir:           s.top,
		Home:          s.home,
		Env:           env,
		PromptTimeout: probetest.PromptTimeout,
	})
}

func TestRunGrantsTheManifestInAnUntrustedFolderAndNothingElse(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newSite(t, build, `
allow: ['Bash(touch *)', 'Edit(/my docs, new/**)', 'Bash(mkdir "(a) b")']
directories: [../../../dist]`)
		s.fleet(0, "sync")
		s.put("dist/a", "built")
		s.put("home/.claude/settings.json", `{"permissions": {"allow": ["Bash(mkdir by-user)"]}}`)
		s.put("fleet/roles/docs/.claude/settings.local.json",
			`{"disableAllHooks": true, "permissions": {"allow": ["Bash(mkdir by-local)"]}}`)
		granted := []probe.ToolUse{
			probe.Bash("touch ran"),
			probe.Bash(`mkdir "(a) b"`),
			probe.Write(s.dir+"/my docs, new/a", "x"),
			probe.Read(s.top + "/dist/a"),
		}
		foreign := []probe.ToolUse{probe.Bash("mkdir by-user"), probe.Bash("mkdir by-local")}

		session := s.run()
		for _, call := range granted {
			if got := probetest.Try(t, session, probe.Main, call); got.Failed {
				t.Errorf("%v: %+v", call, got)
			}
		}
		for _, call := range foreign {
			s.wantRefused(session, probe.Main, call)
		}
		if !s.exists(s.dir + "/ran") {
			t.Error("the allowed command did not run in the role's folder")
		}

		plain := s.start()
		for i, call := range slices.Concat(granted, foreign) {
			if got := probetest.Try(t, plain, probe.Main, call); got.Failed != (i < len(granted)) {
				t.Errorf("a plain launch should do the opposite with %v: %+v", call, got)
			}
		}
	})
}

func TestNothingWaitsInAWorktreeUnderRun(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newSite(t, build, "")
		probetest.Shell(t, s.dir, "git init; echo settings.json >.gitignore; git add .; git commit -m x")
		s.fleet(0, "sync")
		s.fleet(0, "trust")
		if got := probetest.Try(t, s.start("--worktree", "plain"), asker, probe.Bash("mkdir a")); !got.Waited {
			t.Errorf("a plain launch should wait: %+v", got)
		}

		session := s.run("--worktree", "safe")
		for _, agent := range []probe.Agent{probe.Main, probe.Fork, asker} {
			s.wantText(s.wantRefused(session, agent, probe.Bash("mkdir a")).Cwd, "worktrees/safe")
		}
	})
}

func TestRunSendsNoPromptWhenHeadless(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newLockedSite(t, build, "config_dir: ~/docs-config")
		got := probetest.Try(t, s.run(), asker, probe.Bash("mkdir a"))
		usedConfigDir := s.exists(s.home+"/docs-config/projects") && !s.exists(s.home+"/.claude.json")
		if got.Prompted || got.Result != message || !usedConfigDir {
			t.Errorf("got %+v, or the role's config_dir was not used", got)
		}
		refusal := s.fleet(2, "run", "docs", "--", "--permission-prompts", "host")
		s.wantText(refusal.stderr, "--permission-prompts would override")
	})
}

func TestRunRefusesWhatWouldNotBeThePolicy(t *testing.T) {
	t.Parallel()
	s := newSite(t, probetest.Build{}, "allow: ['Read(/(a) b)']")
	s.installFakeBuild("2.1.300", "echo started; exit 7")
	refused := func(says string, args ...string) {
		t.Helper()
		got := s.fleet(2, append([]string{"run"}, args...)...)
		s.wantText(got.stderr, says, "hint:")
		if got.stdout != "" {
			t.Errorf("%q printed %q", args, got.stdout)
		}
	}
	refused("out of sync", "docs")
	s.fleet(0, "sync")
	refused("cannot be passed on a command line", "docs")
	s.fleet(0, "trust")
	refused("after --", "docs", "hello")
	refused("--settings would override", "docs", "--", "--settings={}")
	for _, flag := range []string{"--project-config-root", "--agents", "--plugin-dir", "--plugin-url"} {
		refused(flag+" would override", "docs", "--", flag, "x")
	}
	refused("--version failed", "docs", "--claude", "true")
	refused("cannot find Claude Code", "docs", "--claude", s.top+"/absent")

	got := s.fleet(7, "run", "docs", "--", "-p", "--", "--bare")
	s.wantText(got.stdout, "started")
	s.wantText(got.stderr, "has not passed fleet verify on Claude Code 2.1.300")

	var launch struct{ Command []string }
	s.must(json.Unmarshal([]byte(s.fleet(0, "run", "docs", "--json", "--", "it's $x").stdout), &launch))
	if launch.Command[len(launch.Command)-1] != "it's $x" || slices.Contains(launch.Command, "--permission-prompts") {
		t.Errorf("would start %q", launch.Command)
	}

	s.wantText(s.fleet(0, "run", "docs", "--json", "--", "-cp", "Go on").stdout, "--permission-prompts")

	settings, err := os.ReadFile(s.dir + "/.claude/settings.json")
	s.must(err)
	s.put("fleet/roles/docs/.claude/settings.json", strings.Replace(string(settings), "dontAsk", "default", 1))
	refused("out of sync", "docs")

	s.put("fleet/manifest.yaml", "roles: [{name: docs, retired: true}]")
	s.fleet(0, "sync")
	refused("retired", "docs")
}

func TestRunStartsWhatASyncLeftAndNamesABuildThatIsTooOld(t *testing.T) {
	t.Parallel()
	s := newSite(t, probetest.Build{}, "allow: [Bash(make)]")
	const echoArguments = `echo "$@"`
	s.installFakeBuild("2.1.300", echoArguments)
	s.fleet(0, "sync")

	s.edit("Bash(make)", "Bash(make), Bash(gained)")
	s.fleet(1, "sync", "--no-widen")
	got := s.fleet(0, "run", "docs")
	s.wantText(got.stderr, "starts with what was synced")
	if !strings.Contains(got.stdout, "Bash(make)") || strings.Contains(got.stdout, "gained") {
		t.Errorf("started with %s", got.stdout)
	}

	// The older build drops the key that it does not know when it saves the file.
	const settings = "fleet/roles/docs/.claude/settings.json"
	s.put(settings, regexp.MustCompile(`,\s*"onFailure": "block"`).ReplaceAllString(s.read(settings), ""))
	s.fleet(0, "run", "docs")

	got = s.fleet(0, "run", "docs", "--drop-overrides", "--",
		"--allowedTools", "Bash", "Edit", "--disallowedTools", "WebFetch")
	s.wantText(got.stderr, "left out --allowedTools")
	if !strings.HasSuffix(got.stdout, "} --disallowedTools WebFetch\n") {
		t.Errorf("started with %s", got.stdout)
	}

	s.installFakeBuild("2.1.100", echoArguments)
	s.wantText(s.fleet(2, "run", "docs").stderr, "2.1.100 drops the role's whole settings file")
}
