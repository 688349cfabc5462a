package check

import (
	"slices"
	"strings"

	"fleet/internal/claude"
	"fleet/internal/confine"
	"fleet/internal/diag"
	"fleet/internal/plan"
	"fleet/internal/policy"
	"fleet/internal/rule/lazyregexp"
)

// steeringVariable matches the variables that make a shell or a build run a program, or send the agent elsewhere.
var steeringVariable = lazyregexp.New(`(?i)^(` + strings.Join([]string{
	`BASH_ENV|ENV|PATH|SHELL|ZDOTDIR|PROMPT_COMMAND`,
	`NODE_OPTIONS|NODE_EXTRA_CA_CERTS|PYTHON(PATH|STARTUP)|(LD|DYLD)_\w+`,
	`GIT_(SSH\w*|EXEC_PATH|EXTERNAL_DIFF)`,
	`\w*_(BASE_URL|ENDPOINT)|(HTTPS?|ALL)_PROXY`,
	`ANTHROPIC_CUSTOM_HEADERS|CLAUDE_CODE_(SHELL\w*|USE_\w+)|CLAUDE_ENV_FILE`,
}, "|") + `)$`)

// steersAgent reports whether a variable can run a program or redirect the agent. fleet's own network script does not
// count.
func steersAgent(rc *roleChecker, name, value string) bool {
	if name == confine.EnvFileVar && value == confine.NetworkScriptPath(rc.options.StateDir) {
		return false
	}
	return steeringVariable().MatchString(name)
}

// checkUnownedKeys finds the keys of the role's own file that run a program or redirect
// the agent, and that the manifest does not own. A sync leaves those as they are.
func checkUnownedKeys(rc *roleChecker) {
	own := ownFile(rc)
	if own == nil {
		return
	}
	report := func(pos diag.Pos, what string) {
		rc.report(cause(UnownedKey, pos, "%s, and the manifest does not own it", what).
			hint("move it under settings in the manifest, or remove it"))
	}
	unowned := func(path []string) bool {
		owned := slices.ContainsFunc(rc.role.Settings, func(s policy.Setting) bool {
			return slices.Equal(s.Path, path)
		})
		return !owned && own.Get(path...).Text() != ""
	}
	for _, path := range claude.ProgramKeys {
		if unowned(path) {
			report(own.Get(path...).Pos(), strings.Join(path, ".")+" runs a program")
		}
	}
	for name, n := range own.Get("env").Members() {
		if steersAgent(rc, name, n.Text()) && unowned([]string{"env", name}) {
			report(n.Pos(), "env."+name+" can run a program or redirect the agent")
		}
	}
	wanted := plan.HookOf(rc.role, rc.options)
	for event := range own.Get("hooks").Members() {
		for _, h := range own.Handlers(event) {
			// The hooks that can allow a call have findings of their own.
			decides := slices.Contains(claude.DecidingEvents, event) && !h.Async()
			if decides || isFleets(h, claude.ProjectScope, wanted) {
				continue
			}
			if !slices.ContainsFunc(rc.role.Handlers, h.Policy().Equal) {
				report(h.Node.Pos(), "a "+event+" hook runs a program")
			}
		}
	}
}
