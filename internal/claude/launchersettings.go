package claude

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"fleet/internal/confine"
	"fleet/internal/diag"
	"fleet/internal/jsonedit"
	"fleet/internal/policy"
	"fleet/internal/rule"
)

// droppableKeys are the keys of a launcher's settings that protect nobody at any value, so that a launch may leave
// them out. Any other key is kept, or refuses the start.
var droppableKeys = slices.Concat(
	// These choose the model, or how a session looks.
	strings.Fields(`
		$schema advisorModel alwaysThinkingEnabled attribution autoCompactEnabled autoCompactWindow autoScrollEnabled
		autoUpdatesChannel axScreenReader bashOutputMaxChars companyAnnouncements defaultView editorMode effortLevel
		emojiCompletionEnabled fallbackModel fastMode feedbackSurveyRate fileSuggestion includeCoAuthoredBy
		includeGitInstructions keybindingFlavor language maxProseWidth model outputStyle preferredNotifChannel
		prefersReducedMotion promptSuggestionEnabled showMessageTimestamps showThinkingSummaries showTurnDuration
		spellcheck spinnerTipsEnabled spinnerTipsOverride spinnerVerbs statusLine subagentStatusLine
		syntaxHighlightingDisabled taskOutputMaxChars terminalProgressBarEnabled theme timeFormat timeZone
		todoFeatureEnabled tui verbose viewMode voice voiceEnabled sandbox.ignoreViolations
		env.ANTHROPIC_MODEL env.API_TIMEOUT_MS env.BASH_DEFAULT_TIMEOUT_MS env.BASH_MAX_OUTPUT_LENGTH
		env.BASH_MAX_TIMEOUT_MS env.MAX_THINKING_TOKENS env.MCP_TIMEOUT env.MCP_TOOL_TIMEOUT env.NO_COLOR`),
	// These can only widen the role, or turn its lock off.
	strings.Fields(`
		allowManagedHooksOnly disableAllHooks enableAllProjectMcpServers enabledMcpjsonServers extraKnownMarketplaces
		permissions.additionalDirectories permissions.allow skipAutoPermissionPrompt
		skipDangerousModePermissionPrompt`),
	// The lock does what these do.
	strings.Fields(`
		disableAutoMode permissions.denyInsteadOfPrompting permissions.disableAutoMode
		permissions.disableBypassPermissionsMode hooks.Elicitation hooks.PermissionRequest`),
	// A hook of these events cannot refuse a prompt or a call.
	strings.Fields(`
		hooks.Notification hooks.PostCompact hooks.PreCompact hooks.SessionEnd hooks.SessionStart hooks.Stop
		hooks.StopFailure hooks.SubagentStart hooks.SubagentStop`),
)

// droppableModes are the permission modes that are no tighter than a role's own.
var droppableModes = []string{"acceptEdits", "auto", "bypassPermissions", "default", "dontAsk", "manual"}

// keyGroups are the keys whose members are judged one by one.
var keyGroups = []string{"enabledPlugins", "env", "hooks", "permissions"}

func isKeyGroup(path []string) bool {
	return slices.Contains(keyGroups, strings.Join(path, ".")) || confine.KeyAt(path).Direction == confine.Group
}

// KeepSettings takes the denies from a launcher's settings, which are JSON or the path of a file. It fails for any
// other key, unless the role has the same value or the key is known to protect nobody.
func (l *Launch) KeepSettings(source, value string) error {
	if value == "" {
		return nil
	}
	theirs, err := l.readLauncherSettings(source, value)
	if err == nil && theirs.Root().Kind() != jsonedit.Object {
		err = errors.New("the settings are not a JSON object")
	}
	if err != nil {
		return diag.Errorf("cannot tell what %s denies, so %s was not started: %w", source, l.Role.Name, err).
			Hintf("mend those settings, or leave them out")
	}
	for key, node := range theirs.Root().Members() {
		if err := l.keepSetting(source, []string{key}, node); err != nil {
			return err
		}
	}
	return nil
}

func (l *Launch) keepSetting(source string, path []string, node jsonedit.Node) error {
	key := strings.Join(path, ".")
	switch {
	case isKeyGroup(path) && node.Kind() == jsonedit.Object:
		for name, member := range node.Members() {
			if err := l.keepSetting(source, append(slices.Clone(path), name), member); err != nil {
				return err
			}
		}
		return nil
	case (key == "permissions.deny" || key == "permissions.ask") && TypeOf(node) == policy.TextList:
		// Nobody is asked in a role, so a rule to ask is a deny.
		l.Args.Denies = append(l.Args.Denies, rule.ParseAll(Texts(node)...)...)
		return nil
	case len(path) == 2 && path[0] == "env" && slices.Contains(protectingVariables, path[1]):
		return l.keepVariable(path[1], scalarText(node))
	case l.roleHas(path, node), l.isDroppable(path, node):
		return nil
	}
	return l.lostSetting(source, path, node)
}

// roleHas reports whether the role's own settings have the same value at path.
func (l *Launch) roleHas(path []string, node jsonedit.Node) bool {
	own := settingsOf(l.Policy).Get(path...)
	return own.Exists() && policy.SameJSON(own.JSON(), node.JSON())
}

// isDroppable reports whether a launch loses no protection by leaving the value out.
func (l *Launch) isDroppable(path []string, node jsonedit.Node) bool {
	key := strings.Join(path, ".")
	switch {
	case slices.Contains(droppableKeys, key):
		return true
	case slices.Equal(path, policy.ModePath):
		return slices.Contains(droppableModes, node.Text())
	case path[0] == "enabledPlugins":
		return IsTrue(node)
	case path[0] == "hooks":
		return isEmptyList(node)
	case path[0] == "sandbox":
		return l.isDroppableSandboxKey(confine.KeyAt(path), node)
	}
	return false
}

func (l *Launch) isDroppableSandboxKey(key confine.Key, node jsonedit.Node) bool {
	switch key.Direction {
	case confine.OpeningList:
		return true
	case confine.ClosingList:
		return isEmptyList(node)
	case confine.Switch:
		if key.Opens(node.JSON()) {
			return true
		}
		if l.Policy.Confine == nil {
			// The other switches do nothing while the sandbox is off.
			return key.Name != confine.KeyEnabled && !settingsOf(l.Policy).Get("sandbox").Exists()
		}
		isOffByDefault := key.Tight == "false" && !settingsOf(l.Policy).Get(key.Path()...).Exists()
		return key.Written || isOffByDefault
	default:
		return false
	}
}

func isEmptyList(node jsonedit.Node) bool { return node.Kind() == jsonedit.Array && node.Len() == 0 }

// lostSetting returns the error for a key that may protect the user and that the launch cannot keep.
func (l *Launch) lostSetting(source string, path []string, node jsonedit.Node) error {
	key := strings.Join(path, ".")
	switch {
	case key == confine.KeyEnabled:
		return l.lostProtection(source, "turns the sandbox on").Hintf("give the role confine: true")
	case slices.Equal(path, policy.ModePath) && node.Text() == "plan":
		return l.lostProtection(source, "sets the mode plan, which keeps the agent from making changes").
			Hintf(planModeHint)
	case len(path) == 2 && path[0] == "hooks":
		return l.lostProtection(source, "has a "+path[1]+" hook that may refuse calls or prompts").
			Hintf("move the hook to the role's own settings file")
	case path[0] == "sandbox":
		return l.lostProtection(source, "sets "+key).Hintf("move that limit to the role's confine in the manifest")
	}
	return l.lostProtection(source, "sets "+key+", which may be a protection").
		Hintf("leave it out, or give the role the same value under settings in the manifest")
}

func (l *Launch) readLauncherSettings(source, value string) (Settings, error) {
	if strings.HasPrefix(strings.TrimSpace(value), "{") {
		return ParseSettings(source, []byte(value))
	}
	path := value
	if !filepath.IsAbs(path) {
		path = filepath.Join(l.Dir, path)
	}
	data, err := ReadSmallFile(path)
	if err != nil {
		return Settings{}, err
	}
	return ParseSettings(path, data)
}

// settingsOf returns a document with the keys that a policy has under settings.
func settingsOf(p policy.Policy) Settings {
	settings, _ := ParseSettings("", nil) // Blank data always parses.
	for _, setting := range p.Settings {
		settings.Root().Set(setting.Path, setting.Value)
	}
	return settings
}
