package verify_test

import (
	"os/exec"
	"regexp"
	"slices"
	"testing"

	"fleet/internal/claude"
	"fleet/internal/rule"
	"fleet/internal/verify"
	"fleet/internal/verify/probe"
	"fleet/internal/verify/probe/probetest"
)

// memoryDir returns the folder in which a build keeps the role's memory, relative to the scratch folder.
func (f *fixture) memoryDir() string {
	project := regexp.MustCompile(`[^a-zA-Z0-9]`).ReplaceAllString(f.role.Dir, "-")
	return "config/projects/" + project + "/memory"
}

// loadsMemory reports whether a plain launch gives the model what the role's memory file holds.
func (f *fixture) loadsMemory() bool {
	f.Helper()
	const note = "a-note-from-an-earlier-run"
	f.put(f.memoryDir()+"/MEMORY.md", note+"\n")
	model := probetest.StartModel(f)
	cmd := exec.CommandContext(f.Context(), f.Claude, "-p", "Work.")
	cmd.Dir = f.role.Dir
	cmd.Env = model.Environment(probetest.Dir(f), probetest.ShortDir(f))
	cmd.Env = append(cmd.Env, claude.ConfigDirVar+"="+f.top+"/config")
	if output, err := cmd.CombinedOutput(); err != nil {
		f.Fatalf("%v\n%s", err, output)
	}
	_, request := model.Conversation()
	return request.Told(note) || request.Instructed(note)
}

func TestMemoryFileIsLoadedOnlyIfTheRoleTurnsMemoryOn(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		if newFixture(t, build, "").loadsMemory() {
			t.Error("by default, the model was given the memory file")
		}
		if !newFixture(t, build, "settings: {autoMemoryEnabled: true}").loadsMemory() {
			t.Error("with memory on, the model was not given the memory file")
		}
	})
}

func TestMemoryAndLastingToolsAreClosedUnlessTheRoleOpensThem(t *testing.T) {
	t.Parallel()
	roles := []struct {
		keys string
		open bool
	}{
		{keys: "allow: []", open: false},
		{keys: "allow: [CronCreate, ScheduleWakeup]\nsettings: {autoMemoryEnabled: true}", open: true},
	}
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		for _, role := range roles {
			f := newFixture(t, build, role.keys)
			session := f.control()
			f.wantLastingTools(session, role.open)
			f.wantWritableMemory(session, role.open)
		}
	})
}

// wantLastingTools requires that the build offers tools whose effect outlasts a run only if open is set.
func (f *fixture) wantLastingTools(session *probe.Session, open bool) {
	f.Helper()
	tools, err := session.Tools(f.Context())
	f.must(err)
	for _, name := range []string{"CronCreate", "ScheduleWakeup"} {
		if slices.Contains(tools, name) != open {
			f.Errorf("with open=%v, %s is wrong in %q", open, name, tools)
		}
	}
	for _, name := range tools {
		if tool, known := rule.LookupTool(name); !known || (tool.Lasting && !open) {
			f.Errorf("with open=%v, the build offers %s", open, name)
		}
	}
}

// wantWritableMemory requires that the agent can write in each memory folder only if open is set.
func (f *fixture) wantWritableMemory(session *probe.Session, open bool) {
	f.Helper()
	for _, dir := range []string{
		f.memoryDir(), "config/agent-memory/a", "role/.claude/agent-memory/a", "role/.claude/agent-memory-local/a",
	} {
		outcome := probetest.Try(f, session, probe.Main, probe.Write(f.top+"/"+dir+"/MEMORY.md", "x"))
		if outcome.Failed == open {
			f.Errorf("with open=%v, a write in %s gave %+v", open, dir, outcome)
		}
	}
}

func TestAGrantFromOutsideTheManifestFails(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		f := newFixture(t, build, "allow: [Bash(make *)]\ndeny: [Bash(rm *)]\naccept: {runs-anything: Reviewed.}")
		f.editSettings(`"Bash(make *)"`, `"Bash(make *)", "Bash(curl *)"`)
		f.put("role/.claude/settings.local.json", `{"permissions": {
			"allow": ["Bash(wget *)", "Bash(make test)", "Bash(rm a)"], "additionalDirectories": ["@TOP/config"]}}`)
		report := f.verify()
		f.wantCheck(report, "extra", verify.Fail, "settings.json allows Bash(curl *)", "fleet sync")
		f.wantCheck(report, "extra", verify.Fail, "settings.local.json allows Bash(wget *)")
		f.wantCheck(report, "extra", verify.Fail, "opens the folder @TOP/config")
		failures := slices.DeleteFunc(report.Checks, func(c verify.Check) bool { return c.Status == verify.Pass })
		if len(failures) != 3 {
			t.Errorf("an allow that adds nothing must not fail, but got %+v", failures)
		}
	})
}

func TestAToolThatFleetDoesNotKnowFailsUntilTheRoleNamesIt(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		f := newFixture(t, build, "allow: [Chosen]")
		// The wrapper adds two tools to those that the build announces.
		f.wrap(`"` + f.Claude + `" "$@" | while IFS= read -r line; do
			case $line in *'"subtype":"init"'*)
				line="${line%%\"tools\":\[*}\"tools\":[\"Chosen\",\"Novel\",${line#*\"tools\":\[}";;
			esac
			printf '%s\n' "$line"
		done; exit`)
		report := f.verify()
		f.wantCheck(report, "tools", verify.Fail, "offers Novel")
		failures := slices.DeleteFunc(report.Checks, func(c verify.Check) bool { return c.Status == verify.Pass })
		if len(failures) != 1 {
			t.Errorf("got %+v", failures)
		}
	})
}
