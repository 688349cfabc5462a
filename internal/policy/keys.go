package policy

import "slices"

// LockKey is a key that has the same value in every role.
type LockKey struct {
	Path []string
	// JSON is the value as it is written.
	JSON string
}

// LockKeys keep prompts from being sent. With the hook they are the lock.
var LockKeys = []LockKey{
	{ModePath, `"dontAsk"`},
	{[]string{"permissions", "disableAutoMode"}, `"disable"`},
	{[]string{"permissions", "disableBypassPermissionsMode"}, `"disable"`},
	{[]string{"disableAllHooks"}, `false`},
}

// Where the mode and the lists stand in a settings file.
var (
	ModePath        = []string{"permissions", "defaultMode"}
	AllowPath       = []string{"permissions", "allow"}
	DenyPath        = []string{"permissions", "deny"}
	AskPath         = []string{"permissions", "ask"}
	DirectoriesPath = []string{"permissions", "additionalDirectories"}
)

// IsLockKey reports whether path is one of LockKeys.
func IsLockKey(path []string) bool {
	return slices.ContainsFunc(LockKeys, func(k LockKey) bool { return slices.Equal(k.Path, path) })
}

// Type is the type of a JSON value, in the words that messages use.
type Type string

// The types that a settings key can have.
const (
	Object   Type = "an object"
	List     Type = "a list"
	TextList Type = "a list of strings"
	Text     Type = "a string"
	Number   Type = "a number"
	Bool     Type = "true or false"
	Null     Type = "null"
)

// KnownKey is a settings key whose type Claude Code insists on.
type KnownKey struct {
	Path []string
	Type Type
}

// KnownKeys lists common keys, parents first. One of them with another type makes
// Claude Code drop the whole file, lock and all, unless it is Tolerated. Package
// settings knows the rarer keys, and the values that each may have.
var KnownKeys = slices.Concat(
	known(Object, nil, "permissions", "hooks", "env", "sandbox", "statusLine", "enabledPlugins",
		"fileSuggestion", "spinnerVerbs", "worktree"),
	known(Text, nil, "$schema", "model", "apiKeyHelper", "outputStyle", "language", "agent", "plansDirectory",
		"autoUpdatesChannel", "awsAuthRefresh", "otelHeadersHelper"),
	known(Number, nil, "cleanupPeriodDays"),
	known(Bool, nil, "disableAllHooks", "enableAllProjectMcpServers", "includeCoAuthoredBy",
		"alwaysThinkingEnabled", "spinnerTipsEnabled", "respectGitignore", "autoMemoryEnabled",
		"includeGitInstructions", "showThinkingSummaries"),
	known(TextList, nil, "enabledMcpjsonServers", "disabledMcpjsonServers", "availableModels",
		"claudeMdExcludes", "companyAnnouncements"),
	known(TextList, []string{"permissions"}, "allow", "deny", "ask", "additionalDirectories"),
	known(Text, []string{"permissions"}, "defaultMode", "disableAutoMode", "disableBypassPermissionsMode"),
	known(Bool, []string{"sandbox"}, "enabled", "autoAllowBashIfSandboxed"),
	known(Object, []string{"sandbox"}, "network"),
	known(TextList, []string{"sandbox"}, "excludedCommands"),
	known(List, []string{"hooks"}, "PermissionRequest", "Elicitation", "PostToolBatch", "PreToolUse"),
)

// Tolerated reports whether Claude Code still loads a file in which k has the
// wrong type got, and passes over only what is wrong. fleet needs the right type
// all the same, since it writes there.
func (k KnownKey) Tolerated(got Type) bool {
	switch k.Path[len(k.Path)-1] {
	case "hooks", "Elicitation", "PostToolBatch":
		return true
	case "allow", "deny", "ask":
		return got == List
	case "PermissionRequest", "PreToolUse", "enableAllProjectMcpServers":
		return got == Null
	}
	return false
}

func known(t Type, parent []string, names ...string) []KnownKey {
	keys := make([]KnownKey, len(names))
	for i, name := range names {
		keys[i] = KnownKey{append(slices.Clone(parent), name), t}
	}
	return keys
}

// TypeOf returns the type that the key at path must have, if it is known.
func TypeOf(path []string) (Type, bool) {
	for _, k := range KnownKeys {
		if slices.Equal(k.Path, path) {
			return k.Type, true
		}
	}
	return "", false
}

// Accepts reports whether a value of type got will do where t is required.
func (t Type) Accepts(got Type) bool { return t == got || t == List && got == TextList }
