package e2e_test

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"testing"

	"fleet/internal/verify/probe"
	"fleet/internal/verify/probe/probetest"
)

// wholeRoles gives three roles all that a profile can hold. The role bare has the same rules and nothing else.
const wholeRoles = `
options: {hook: ../fleet-hook}
defaults:
  allow: [Skill, mcp__desk, Bash(sh *)]
  deny: [Read(*.key)]
  %s
profiles:
  house:
    instructions: [shared/style.md, 'shared/z *b* #1.md', shared/é.md, shared/more/Style.md, shared/index.md,
      shared/a.md, shared/scoped.md]
    skills: [shared/notes]
    agents: [shared/tester.md]
    servers: {desk: {command: [%q, %s]}}
roles:
- {name: docs, use: [house]}
- {name: coder, use: [house]}
- {name: reviewer, use: [house], checkout_instructions: true}
- {name: bare}
`

// orderedInstructions are those that the profile lists between its first and its last, in that order.
var orderedInstructions = []string{"z *b* #1", "é", "more/Style", "index", "a"}

// newWholeRoleSite syncs and trusts wholeRoles, in one git repository.
func newWholeRoleSite(t *testing.T, build probetest.Build, confined bool) *site {
	t.Helper()
	s := newSite(t, build, "")
	confine := ""
	if confined {
		confine = "confine: true"
		s.wrap = probetest.AsOrdinaryUser()
	}
	self, err := os.Executable()
	s.must(err)
	s.put("fleet/manifest.yaml", fmt.Sprintf(wholeRoles, confine, self, serveFlag))
	s.put("fleet/shared/style.md", "text-of-style")
	for i, name := range orderedInstructions {
		s.put("fleet/shared/"+name+".md", fmt.Sprint("text-of-number-", i))
	}
	s.put("fleet/shared/scoped.md", "---\npaths: ['**/template.md']\n---\ntext-of-scoped")
	s.put("fleet/shared/tester.md", testerAgent)
	s.put("fleet/shared/notes/SKILL.md", "---\nname: notes\ndescription: Takes notes\n---\ntext-of-skill\n")
	s.put("fleet/shared/notes/template.md", "text-of-template")
	s.put("fleet/shared/notes/private.key", "text-of-key")
	s.put("fleet/shared/notes/run.sh", "#!/bin/sh\necho text-of-script\n")
	s.put("clone/CLAUDE.md", "text-of-checkout @closed.key @.git/token")
	s.put("clone/closed.key", "text-of-key")
	probetest.Shell(t, s.top, "git init -q fleet; git init -q clone; echo text-of-key >clone/.git/token")
	s.fleet(0, "sync")
	s.fleet(0, "trust")
	return s
}

// useHouse has a role use each thing of the profile, with the skill's files in the folder of the role owner.
func (s *site) useHouse(cmd *exec.Cmd, owner string, more ...probe.ToolUse) scriptedRun {
	s.Helper()
	skill := s.top + "/fleet/roles/" + owner + "/.claude/skills/notes"
	calls := []probe.ToolUse{
		{Tool: "Skill", Input: map[string]string{"skill": "notes"}},
		probe.Read(skill + "/template.md"),
		startTester,
		{Tool: "mcp__desk__ask", Input: struct{}{}},
		probe.Read(skill + "/private.key"),
		probe.Write(skill+"/new.md", "x"),
	}
	return s.play(cmd, append(calls, more...)...)
}

// wantWholeRole requires that the role which cmd starts has all of the profile, and can only read its skill.
func (s *site) wantWholeRole(cmd *exec.Cmd, role string, confined bool) scriptedRun {
	s.Helper()
	skill := s.top + "/fleet/roles/" + role + "/.claude/skills/notes"
	script := "cd " + skill + "; ./run.sh"
	if confined {
		script += "; cat private.key; touch new.md; true"
	}
	run := s.useHouse(cmd, role, probe.Bash("sh "+s.put("clone/"+role+".sh", script)))
	if !slices.Equal(run.failures(), []bool{false, false, false, false, true, true, false}) {
		s.Fatalf("%s: got %+v\n%s", cmd, run.results, run.stderr)
	}
	s.wantHeard(run, 1, "text-of-style", "text-of-skill", "text-of-template", "text-of-script", "action: decline")
	s.wantHeard(run, 0, "text-of-key")
	earlier := "text-of-style"
	for i := range orderedInstructions {
		text := fmt.Sprint("text-of-number-", i)
		s.wantHeard(run, 1, text)
		if run.last.Index(text) < run.last.Index(earlier) {
			s.Errorf("%s: the model heard %s before %s", cmd, text, earlier)
		}
		earlier = text
	}
	s.wantTesterHeard(run, "text-of-style")
	if s.exists(skill + "/new.md") {
		s.Errorf("%s changed its skill", cmd)
	}
	return run
}

func TestAProfileGivesTheSameRoleInEachWayToStart(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		testEachWayToStart(t, build, false)
	})
}

func testEachWayToStart(t *testing.T, build probetest.Build, confined bool) {
	t.Helper()
	s := newWholeRoleSite(t, build, confined)
	clone := s.top + "/clone"

	command := slices.Concat(s.wrap, []string{build.Path, "-p", "Work."})
	plain := exec.CommandContext(t.Context(), command[0], command[1:]...)
	plain.Dir = s.dir
	// An instruction that has paths comes only once the agent has read such a file.
	first := s.wantWholeRole(plain, "docs", confined)
	if first.last.Index("text-of-scoped") < first.last.Index("text-of-skill") {
		t.Error("the model heard the instruction with paths at the start, or never")
	}
	s.wantWholeRole(s.command("run", "coder", "--", "-p", "Work."), "coder", confined)

	// The key counts only once it is synced.
	s.edit("coder, use", "coder, checkout_instructions: true, use")
	run := s.wantWholeRole(s.command("run", "coder", "--dir", clone, "--", "-p", "Work."), "coder", confined)
	s.wantHeard(run, 0, "text-of-checkout")

	run = s.wantWholeRole(s.throughShim("reviewer", clone, "Work.", appendedPrompt), "reviewer", confined)
	s.wantHeard(run, 1, "text-of-checkout", "text-of-launcher")

	for _, dir := range []string{s.top + "/fleet/roles/bare", clone} {
		run = s.useHouse(s.command("run", "bare", "--dir", dir, "--", "-p", "Work."), "docs")
		if !slices.Equal(run.failures(), slices.Repeat([]bool{true}, 6)) {
			t.Errorf("the role bare in %s: got %+v\n%s", dir, run.results, run.stderr)
		}
		s.wantHeard(run, 0, "text-of-")
	}
}
