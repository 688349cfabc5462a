package claude_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"fleet/internal/claude"
	"fleet/internal/confine"
	"fleet/internal/jsonedit"
	"fleet/internal/policy"
	"fleet/internal/rule"
)

const guardHook = `{"hooks":{"PreToolUse":[{"hooks":[{"type":"command","command":"guard"}]}]}}`

// unloaded is a file that a run does not load, and what becomes of it.
type unloaded struct {
	settings string
	// own is the role's file.
	own      string
	local    bool
	confined bool
	// refusal and warning are parts of the error and of the warnings, or "" if there is none.
	refusal string
	warning string
	denies  []string
	// sandbox is a part of the sandbox of the launch.
	sandbox string
}

var unloadedFiles = []unloaded{
	{settings: `{"model":"m","permissions":{"allow":["Bash"],"defaultMode":"auto"},"hooks":{"PostToolUse":[{}]}}`},
	{
		settings: "\uFEFF" + `{"permissions":{"deny":["Read(/a)","Read(!b)","Bash(rm",5],"ask":["Edit(c)"],}}`,
		denies:   []string{"Read(//home/.claude/a)", "Edit(c)"},
	},
	{settings: `{"permissions":{"deny":["Read(/a)"]}}`, local: true, denies: []string{"Read(/a)"}},
	{settings: `{"permissions":`, warning: "cannot tell what"},
	{settings: `{"permissions":{"deny":"Bash"}}`, warning: "permissions.deny"},
	{settings: `{"permissions":{"blockReadsOutsideWorkingDirectories":true}}`, warning: "blockReads"},
	{settings: `{"permissions":{"defaultMode":"plan"}}`, own: `{"permissions":{"defaultMode":"dontAsk"}}`},
	{settings: `{"disableSkillShellExecution":false,"deniedMcpServers":[]}`},
	{settings: `{"disableSkillShellExecution":true}`, warning: "disableSkillShellExecution"},
	{settings: `{"disableWorkflows":true}`, own: `{"disableWorkflows":false}`},
	{settings: `{"disableWorkflows":true}`, own: `{"disableWorkflows":false}`, local: true, warning: "Workflows"},
	{settings: `{"allowedMcpServers":[]}`, warning: "allowedMcpServers"},
	{settings: `{"allowedHttpHookUrls":["a"]}`, own: `{"allowedHttpHookUrls":["a"]}`},
	{settings: guardHook, warning: "hooks.PreToolUse"},
	{settings: guardHook, own: guardHook},
	{settings: `{"env":{"CLAUDE_CODE_SUBPROCESS_ENV_SCRUB":"1"}}`, refusal: "hides credentials"},
	{settings: `{"env":{"A":"1"},"aKeyOfALaterBuild":true}`, warning: "env.A, aKeyOfALaterBuild"},
	{settings: `{"sandbox":{"enabled":true}}`, refusal: "turns the sandbox on"},
	{settings: `{"sandbox":{"filesystem":{"denyRead":["/a"]}}}`},
	{
		settings: `{"sandbox":{"enabled":true,"filesystem":{"denyRead":["/a","~/b","c"],"allowRead":["/d"]}}}`,
		confined: true,
		sandbox:  `"denyRead":["/a","/home/b","/home/.claude/c"],"allowRead":null`,
	},
	{
		settings: `{"sandbox":{"filesystem":{"denyWrite":["a"]}}}`,
		local:    true,
		confined: true,
		sandbox:  `"denyWrite":["/work/a"]`,
	},
	{settings: `{"sandbox":{"network":{"deniedDomains":["a.test"]}}}`, confined: true, sandbox: `["a.test"]`},
	{settings: `{"sandbox":{"credentials":{"envVars":[{"name":"A"}]}}}`, confined: true, sandbox: `"A","mode":"deny"`},
	{settings: `{"sandbox":{"filesystem":{"denyRead":[5]}}}`, confined: true, warning: "denyRead"},
	{settings: `{"sandbox":{"network":{"httpProxyPort":1}}}`, confined: true, warning: "httpProxyPort"},
}

func (u unloaded) layers() claude.Layers {
	own := u.own
	if u.confined {
		own = `{"sandbox":{"enabled":true}}`
	}
	role := claude.NewLayer(claude.ProjectScope, "/work/.claude/settings.json", []byte(own))
	if u.local {
		const path = "/work/.claude/settings.local.json"
		return claude.Layers{role, claude.NewLayer(claude.LocalScope, path, []byte(u.settings))}
	}
	return claude.Layers{claude.NewLayer(claude.UserScope, "/home/.claude/settings.json", []byte(u.settings)), role}
}

func TestTheProtectionsOfAFileThatARunDoesNotLoadAreNeverLostInSilence(t *testing.T) {
	t.Parallel()
	for _, row := range unloadedFiles {
		launch := claude.Launch{Role: &policy.Role{Name: "a"}, Dir: "/work"}
		if row.confined {
			launch.Policy.Confine = &policy.Confinement{}
		}
		warnings, err := launch.KeepUserProtections(row.layers())
		if (err != nil) != (row.refusal != "") || !strings.Contains(fmt.Sprint(err), row.refusal) {
			t.Errorf("%+v: got the error %v", row, err)
		}
		if (len(warnings) > 0) != (row.warning != "") || !strings.Contains(fmt.Sprint(warnings), row.warning) {
			t.Errorf("%+v: got the warnings %v", row, warnings)
		}
		if !slices.Equal(rule.Texts(launch.Args.Denies), row.denies) {
			t.Errorf("%+v: got the denies %v", row, launch.Args.Denies)
		}
		var block confine.Block
		block.Keep(launch.UserLimits, confine.Workspace{Dir: "/work", Home: "/home"})
		if got := string(jsonedit.Encode(block)); !strings.Contains(got, row.sandbox) {
			t.Errorf("%+v: got the sandbox %s", row, got)
		}
	}
}
