package claude

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"fleet/internal/confine"
	"fleet/internal/diag"
	"fleet/internal/hook"
	"fleet/internal/hook/hookcmd"
	"fleet/internal/jsonedit"
	"fleet/internal/policy"
	"fleet/internal/rule"
	"fleet/internal/system/realpath"
)

// Launch is a start of Claude Code in a role, with nothing else loaded.
type Launch struct {
	Role *policy.Role
	// Policy is what the role's file holds, which lacks any gain that awaits a sync.
	Policy policy.Policy
	User   User
	Hook   hookcmd.Hook
	// Dir is the launch folder.
	Dir string
	// Elsewhere means that Dir is not the role's own folder.
	Elsewhere bool
	// Trusted means that the build takes allows from a settings file in Dir.
	Trusted bool
	// Sandbox is the value of that key for a confined role, or else nil.
	Sandbox json.RawMessage
	// UserLimits are what the settings that are left out close in the sandbox of a confined role.
	UserLimits confine.Limits
	// EditDenies close to the file tools what the sandbox keeps commands from writing.
	EditDenies []rule.Rule
	// Env holds variables that override those of the role's file.
	Env map[string]string
	// Handlers are those that this launch has besides the role's own, by event.
	Handlers map[string]hookcmd.Handler
	// InstructionFlags add to the system prompt: the role's instructions in another folder, and its sandbox.
	InstructionFlags []string
	// ActionBridge is the command by which the build reaches the role's actions, or nil if it has none.
	ActionBridge []string
	// Version is that of the build.
	Version string
	Args    Arguments
	// SaveSettings writes settings that are too long for one argument to a file, and returns its path.
	SaveSettings func(text string) (string, error)

	// attributes is the value of OTEL_RESOURCE_ATTRIBUTES, if the launch sets it.
	attributes string
}

// maxInlineSettings is half of what Linux lets one argument hold.
const maxInlineSettings = 64 << 10

// OwnSettingsFlags keep a start from loading user and local settings.
var OwnSettingsFlags = []string{"--setting-sources", "project"}

// ElsewhereFlags make a start in any folder take its settings, agents and servers from the role's.
func ElsewhereFlags(role *policy.Role) []string {
	return append([]string{"--project-config-root", realpath.Of(role.Dir)}, OwnSettingsFlags...)
}

// launchSettings is what a launch passes through --settings.
type launchSettings struct {
	Permissions struct {
		// Builds that know this key refuse a call where they would have asked.
		DenyInsteadOfPrompting bool        `json:"denyInsteadOfPrompting"`
		Allow                  []rule.Rule `json:"allow,omitempty"`
		Deny                   []rule.Rule `json:"deny,omitempty"`
		Directories            []string    `json:"additionalDirectories,omitempty"`
	} `json:"permissions"`
	Hooks   map[string][]hookGroup `json:"hooks"`
	Env     map[string]string      `json:"env,omitempty"`
	Sandbox json.RawMessage        `json:"sandbox,omitempty"`
	// Excludes holds patterns of instruction files that are not to be loaded.
	Excludes []string `json:"claudeMdExcludes,omitempty"`
	// Memory and Messages are parts of the lock, which a launch supplies whatever the file holds.
	Memory   json.RawMessage `json:"autoMemoryEnabled,omitempty"`
	Messages json.RawMessage `json:"crossSessionInbound,omitempty"`
}

type hookGroup struct {
	Hooks []hookcmd.Handler `json:"hooks"`
}

// noInstructionsVar keeps a build from loading any CLAUDE.md. It would follow one that
// is a symlink, and so let a stranger's folder put any file into the conversation.
const noInstructionsVar = "CLAUDE_CODE_DISABLE_CLAUDE_MDS"

// Pinned returns the part of the policy that a reload of the role's file cannot take back.
func (l Launch) Pinned() policy.Policy {
	pinned := policy.Policy{Directories: l.Policy.Directories, Confine: l.Policy.Confine}
	if !l.Trusted {
		pinned.Allow = l.Policy.Allow
	}
	if pinned.Confine != nil {
		pinned.Deny = l.Policy.Deny
	}
	return pinned
}

// Arguments returns the build's arguments.
func (l Launch) Arguments() (args []string, err error) {
	settings := l.settings()
	if !l.Trusted {
		if args, err = l.grant(&settings); err != nil {
			return nil, err
		}
	}
	if l.Args.Headless && !Older(l.Version, OldestTested) {
		args = append(args, "--permission-prompts", "none")
	}
	sources := OwnSettingsFlags
	if l.Elsewhere {
		sources = ElsewhereFlags(l.Role)
	}
	value := string(jsonedit.Encode(settings))
	if len(value) > maxInlineSettings {
		if value, err = l.SaveSettings(value); err != nil {
			return nil, err
		}
	}
	// The mode is named since --continue would restore another. A flag with one value goes
	// last, since a list would swallow the prompt.
	lock := []string{"--permission-mode", "dontAsk", "--settings", value}
	return slices.Concat(args, sources, l.InstructionFlags, l.actionFlags(), lock, l.Args.Kept), nil
}

func (l Launch) settings() launchSettings {
	settings := launchSettings{Hooks: map[string][]hookGroup{}, Sandbox: l.Sandbox}
	settings.Permissions.DenyInsteadOfPrompting = true
	// --worktree keeps the role's rules but loses its hooks, so they are given again.
	for _, event := range l.Hook.Events() {
		settings.Hooks[string(event)] = []hookGroup{{[]hookcmd.Handler{l.Hook.Handler(event)}}}
	}
	for event, handler := range l.Handlers {
		settings.Hooks[event] = append(settings.Hooks[event], hookGroup{[]hookcmd.Handler{handler}})
	}
	settings.Env = map[string]string{}
	maps.Copy(settings.Env, l.Env)
	if l.attributes != "" {
		settings.Env[attributesVar] = l.attributes // The role's file would override the process's variable.
	}
	if l.Elsewhere {
		settings.Env[noInstructionsVar] = "1"
	}
	l.supplyBuiltIns(&settings)
	l.showSkills(&settings)
	settings.Permissions.Deny = append(settings.Permissions.Deny, l.deniesAbove()...)
	settings.Permissions.Deny = append(settings.Permissions.Deny, l.deniesUnfitForFlags()...)
	settings.Permissions.Deny = append(settings.Permissions.Deny, l.EditDenies...)
	settings.Excludes = l.nestedInstructions()
	return settings
}

// grant passes on what a build ignores in a folder that is not trusted. Rules on
// paths go in a flag, because in --settings "/path" would not start at the launch folder.
func (l Launch) grant(settings *launchSettings) (args []string, err error) {
	settings.Permissions.Directories = l.Policy.Directories
	for _, r := range l.Policy.Allow {
		switch {
		case !r.IsPath():
			settings.Permissions.Allow = append(settings.Permissions.Allow, r)
		case !r.FitsInFlag():
			problem := diag.Errorf("the folder of role %s is not trusted, and %s cannot be passed on a command line",
				l.Role.Name, r)
			return nil, problem.Hintf("run fleet trust %s, or write ? in place of the parenthesis", l.Role.Name)
		default:
			args = append(args, "--allowedTools", r.String())
		}
	}
	return args, nil
}

// OverridingVariables do what the refused flags do.
var OverridingVariables = append([]string{
	"CLAUDE_CODE_PLUGIN_DIRS", "CLAUDE_BG_SESSION_PERMISSION_RULES", "CLAUDE_CODE_IGNORE_PERSISTED_TRUST",
}, LockSwitches...)

// Environment returns the build's environment, given fleet's own.
func (l Launch) Environment(inherited []string) []string {
	env := slices.DeleteFunc(slices.Clone(inherited), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		replaced := []string{"PWD", ConfigDirVar, ShellPrefixVar, hook.RunVar, hook.RunDirVar}
		if l.attributes != "" {
			replaced = append(replaced, attributesVar)
		}
		return slices.Contains(replaced, name) || slices.Contains(OverridingVariables, name)
	})
	if l.attributes != "" {
		env = append(env, attributesVar+"="+l.attributes)
	}
	if l.User.ConfigDir != "" {
		env = append(env, ConfigDirVar+"="+l.User.ConfigDir)
	}
	return append(env, "PWD="+l.Dir, hook.RunDirVar+"="+l.Dir)
}
