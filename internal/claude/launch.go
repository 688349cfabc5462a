package claude

import (
	"regexp"
	"slices"
	"strings"

	"fleet/internal/diag"
	"fleet/internal/hook"
	"fleet/internal/hookcmd"
	"fleet/internal/jsonedit"
	"fleet/internal/policy"
	"fleet/internal/rule"
)

// ElsewhereFlags make a start in any folder take its settings, agents and servers from the role's.
func ElsewhereFlags(role *policy.Role) []string {
	return []string{"--project-config-root", RealPath(role.Dir), "--setting-sources", "project"}
}

// overridingFlags would replace the role's policy, add to it, or remove its hook.
var overridingFlags = []string{
	"--settings", "--setting-sources", "--managed-settings", "--permission-mode",
	"--dangerously-skip-permissions", "--allow-dangerously-skip-permissions",
	"--allowedTools", "--allowed-tools", "--add-dir", "--bare", "--safe-mode", "--restricted",
	// The first has the role's file passed over. An agent can bring a mode that
	// allows, and a plugin a hook that does, out of sight of fleet check.
	"--project-config-root", "--agents", "--plugin-dir", "--plugin-dir-no-mcp", "--plugin-url",
}

// Launch is a start of Claude Code in a role, with nothing else loaded.
type Launch struct {
	Role    *policy.Role
	User    User
	Hook    hookcmd.Hook
	Trusted bool
	// Version is that of the build.
	Version string
	// Args are the operator's own arguments.
	Args []string
}

// launchSettings is what a launch passes through --settings.
type launchSettings struct {
	Permissions struct {
		// Builds that know this key refuse a call where they would have asked.
		DenyInsteadOfPrompting bool        `json:"denyInsteadOfPrompting"`
		Allow                  []rule.Rule `json:"allow,omitempty"`
		Directories            []string    `json:"additionalDirectories,omitempty"`
	} `json:"permissions"`
	Hooks map[hook.Event][]hookGroup `json:"hooks"`
}

type hookGroup struct {
	Hooks []hookcmd.Handler `json:"hooks"`
}

// flags returns the operator's arguments up to a "--", with no "=VALUE".
func (l Launch) flags() (names []string) {
	for _, arg := range l.Args {
		if arg == "--" {
			break
		}
		name, _, _ := strings.Cut(arg, "=")
		names = append(names, name)
	}
	return names
}

// Headless reports whether the launch shows no dialogs.
func (l Launch) Headless() bool {
	return slices.ContainsFunc(l.flags(), printFlag.MatchString)
}

// printFlag matches -p also in a run of short flags, where -c alone takes no value.
var printFlag = regexp.MustCompile(`^(--print$|-c*p)`)

// Arguments returns the build's arguments.
func (l Launch) Arguments() ([]string, error) {
	for _, name := range l.flags() {
		if slices.Contains(overridingFlags, name) {
			return nil, diag.Errorf("%s would override the policy of role %s", name, l.Role.Name).
				Hintf("put what the role needs in the manifest, and run fleet sync")
		}
	}
	// --worktree keeps the role's rules but loses its hooks, so they are given again.
	settings := launchSettings{Hooks: map[hook.Event][]hookGroup{}}
	for _, event := range l.Hook.Events() {
		settings.Hooks[event] = []hookGroup{{[]hookcmd.Handler{l.Hook.Handler(event)}}}
	}
	settings.Permissions.DenyInsteadOfPrompting = true

	var args []string
	if !l.Trusted {
		var err error
		if args, err = l.grant(&settings); err != nil {
			return nil, err
		}
	}
	if l.Headless() && atLeast(l.Version, 2, 1, 282) {
		args = append(args, "--permission-prompts", "none")
	}
	// A flag with one value goes last, since a list would swallow the prompt.
	args = append(args, "--setting-sources", "project", "--settings", string(jsonedit.Encode(settings)))
	return append(args, l.Args...), nil
}

// splitsInFlag matches a rule that --allowedTools would cut in two, as it takes
// the first ")" for the end of the rule.
var splitsInFlag = regexp.MustCompile(`\)[^(]*[ ,]`)

// grant passes on what a build ignores in a folder that is not trusted. Rules on
// paths go in a flag, because in --settings "/path" would not start at the role.
func (l Launch) grant(settings *launchSettings) (args []string, err error) {
	settings.Permissions.Directories = l.Role.Directories
	for _, r := range l.Role.Allow {
		switch {
		case !r.IsPath():
			settings.Permissions.Allow = append(settings.Permissions.Allow, r)
		case splitsInFlag.MatchString(r.String()):
			return nil, diag.Errorf("the folder of role %s is not trusted, and %s cannot be passed on a command line", l.Role.Name, r).
				Hintf("run fleet trust %s", l.Role.Name)
		default:
			args = append(args, "--allowedTools", r.String())
		}
	}
	return args, nil
}

// Environment returns the build's environment, given fleet's own.
func (l Launch) Environment(inherited []string) []string {
	env := slices.DeleteFunc(slices.Clone(inherited), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return name == "PWD" || name == ConfigDirVar || slices.Contains(LockSwitches, name)
	})
	if l.User.ConfigDir != "" {
		env = append(env, ConfigDirVar+"="+l.User.ConfigDir)
	}
	return append(env, "PWD="+l.Role.Dir)
}
