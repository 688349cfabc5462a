package claude

import (
	"slices"

	"fleet/internal/policy"
)

// fileShapes holds what Claude Code insists on beyond the types of policy.KnownKeys.
// The keys are those of its SDK's Settings type for which a real build refuses a
// wrong value. For the others, such as theme, it passes over the value alone.
var fileShapes = slices.Concat(
	at(typed(policy.Object), `
		autoMode modelOverrides pluginConfigs remote sandbox.credentials sandbox.credentials.sigv4 sandbox.filesystem
		sandbox.ignoreViolations sandbox.network.tlsTerminate sandbox.ripgrep skillOverrides subagentStatusLine voice`),
	at(typed(policy.Text), `
		advisorModel attribution.commit attribution.pr attributionProject autoMemoryDirectory awsCredentialExport
		claudeMd customHeadersHelper downloadsMirrorUrl gcpAuthRefresh minimumVersion modelOverrides.*
		pluginTrustMessage prUrlTemplate processWrapper proxyAuthHelper remote.defaultEnvironmentId
		requiredMaximumVersion requiredMinimumVersion timeFormat timeZone`),
	at(typed(policy.TextList), `
		allowedHttpHookUrls autoMode.allow autoMode.environment autoMode.hard_deny autoMode.soft_deny fallbackModel
		httpHookAllowedEnvVars pluginSuggestionMarketplaces sandbox.filesystem.allowRead sandbox.filesystem.allowWrite
		sandbox.filesystem.denyRead sandbox.filesystem.denyWrite sandbox.ignoreViolations.*
		sandbox.network.allowMachLookup sandbox.network.allowUnixSockets sandbox.network.allowedDomains
		sandbox.network.deniedDomains sandbox.network.trustGitOverSsh sandbox.ripgrep.args worktree.sparsePaths
		worktree.symlinkDirectories`),
	at(typed(policy.Bool), `
		agentPushNotifEnabled allowAllClaudeAiMcps allowClaudeInChromeWithManagedMcp
		allowNestedModelAccessUnderForceLogin attribution.sessionUrl autoCompactEnabled autoDreamEnabled
		autoMode.classifyAllShell autoScrollEnabled bashEditDiffEnabled disableReplyCheck emojiCompletionEnabled
		fastMode fileCheckpointingEnabled forceRemoteSettingsRefresh idleCompaction inputNeededNotifEnabled
		permissions.blockReadsOutsideWorkingDirectories permissions.blockWritesOutsideWorkingDirectories
		permissions.denyInsteadOfPrompting permissions.webFetchAllowRulesSkipAsk precomputeCompactionEnabled
		prefersReducedMotion promptSuggestionEnabled respondToBashCommands sandbox.allowAppleEvents
		sandbox.allowManagedExcludedCommandsOnly sandbox.allowNestedUserNamespaces sandbox.allowNewRepositories
		sandbox.allowUnsandboxedCommands sandbox.credentials.allowPlaintextInject sandbox.enableWeakerNestedSandbox
		sandbox.enableWeakerNetworkIsolation sandbox.failIfUnavailable sandbox.filesystem.allowManagedReadPathsOnly
		sandbox.filesystem.disabled sandbox.network.allowAllUnixSockets sandbox.network.allowLocalBinding
		sandbox.network.allowManagedDomainsOnly sandbox.network.strictAllowlist showClearContextOnPlanAccept
		showMessageTimestamps showTurnDuration statusLine.hideVimModeIndicator switchModelsOnFlag
		syntaxHighlightingDisabled terminalProgressBarEnabled terminalTitleFromRename todoFeatureEnabled verbose
		voice.autoSubmit voice.enabled voiceEnabled wheelScrollAccelerationEnabled workflowKeywordTriggerEnabled
		wslInheritsWindowsSettings`),
	at(typed(policy.Bool, policy.Null), `
		allowManagedHooksOnly allowManagedMcpServersOnly allowManagedPermissionRulesOnly autoContinueAtUsageLimit
		autoUploadSessions channelsEnabled disableAgentView disableArtifact disableBundledSkills
		disableClaudeAiConnectors disableCommandPluginSources disableRemoteControl disableSideloadFlags
		disableSkillShellExecution disableWindowsBashCommandSplit disableWorkflows enableArtifact enableWorkflows
		enforceAvailableModels fastModePerSessionOptIn isolatePeerMachines remoteControlAtStartup
		skipAutoPermissionPrompt skipDangerousModePermissionPrompt skipWebFetchPreflight syncClaudeAiPlugins
		syncClaudeAiSkills useAutoModeDuringPlan`),
	at(typed(policy.List), `allowedChannelPlugins sandbox.credentials.awsPairs sandbox.credentials.envVars
		sandbox.credentials.files sandbox.network.allowLocalPorts sshConfigs`),
	at(typed(policy.List, policy.Null), "allowedMarketplaces blockedMarketplaces strictKnownMarketplaces"),
	at(typed(policy.Object), `allowedChannelPlugins.* allowedMarketplaces.* blockedMarketplaces.* sandbox.credentials.awsPairs.*
		sandbox.credentials.envVars.* sandbox.credentials.files.* sshConfigs.* strictKnownMarketplaces.*`),
	at(typed(policy.Object, policy.Bool), "attribution"),
	at(typed(policy.Bool, policy.TextList), "enabledPlugins.*"),
	at(typed(policy.Text, policy.TextList), "forceLoginOrgUUID"),
	at(typed(policy.Number), "sandbox.network.httpProxyPort sandbox.network.socksProxyPort statusLine.padding"),
	at(wholeFrom(0), "desktopSessionCleanupPeriodDays"),
	at(wholeFrom(1), "cleanupPeriodDays sandbox.network.allowLocalPorts.* skillListingMaxDescChars"),
	at(number("a number from 0 to 1", func(v float64) bool { return 0 <= v && v <= 1 }), "feedbackSurveyRate"),
	at(number("a number above 0, up to 1", func(v float64) bool { return 0 < v && v <= 1 }), "skillListingBudgetFraction"),

	at(oneOf("acceptEdits auto bypassPermissions default dontAsk manual plan"), "permissions.defaultMode"),
	at(oneOf("disable").orNull(), "disableAutoMode disableDeepLinkRegistration"),
	at(oneOf("disable"), "permissions.disableAutoMode permissions.disableBypassPermissionsMode"),
	at(oneOf("latest stable rc"), "autoUpdatesChannel"),
	at(oneOf("transient ask"), "daemonColdStart"),
	at(oneOf("bash powershell"), "defaultShell"),
	at(oneOf("chat transcript"), "defaultView"),
	at(oneOf("notify quiet off").orNull(), "feedbackDrafts"),
	at(oneOf("first-wins merge"), "managedSourcesBehavior parentSettingsBehavior"),
	at(oneOf("deny mask").required(), "sandbox.credentials.envVars.*.mode sandbox.credentials.files.*.mode"),
	at(typed(policy.Text).required(), "sandbox.credentials.envVars.*.name sandbox.credentials.files.*.path"),
	at(oneOf("standard none"), "sandbox.credentials.preset"),
	at(oneOf("on name-only user-invocable-only off"), "skillOverrides.*"),
	at(oneOf("default fullscreen"), "tui"),
	at(oneOf("hold tap"), "voice.mode"),
	at(oneOf("unrestricted small medium large"), "workflowSizeGuideline"),
	at(oneOf("fresh head"), "worktree.baseRef"),

	at(oneOf("command").required(), "fileSuggestion.type statusLine.type subagentStatusLine.type"),
	at(typed(policy.Text).required(), "fileSuggestion.command sandbox.ripgrep.command statusLine.command subagentStatusLine.command"),
	at(oneOf("append replace").required(), "spinnerVerbs.mode"),
	at(typed(policy.TextList).required(), "spinnerVerbs.verbs"),
)

var groupShapes = slices.Concat(at(typed(policy.Text), "matcher"), at(typed(policy.List).required(), "hooks"))

// anyHandler holds for a handler of every type.
var anyHandler = slices.Concat(
	at(oneOf("command prompt agent http mcp_tool").required(), "type"),
	at(number("a number above 0", func(v float64) bool { return v > 0 }), "timeout"),
	at(typed(policy.Text), "if statusMessage"),
	at(typed(policy.Bool), "once"),
)

var onFailure = at(oneOf("continue block"), "onFailure")

// handlerShapes holds the rest, by the handler's type.
var handlerShapes = map[string][]placedShape{
	"command": slices.Concat(onFailure, at(typed(policy.Text).required(), "command"), at(typed(policy.TextList), "args"),
		at(typed(policy.Bool), "async asyncRewake"), at(oneOf("bash powershell"), "shell")),
	"prompt":   at(typed(policy.Text).required(), "prompt"),
	"agent":    at(typed(policy.Text).required(), "prompt"),
	"http":     slices.Concat(onFailure, at(address.required(), "url")),
	"mcp_tool": slices.Concat(onFailure, at(typed(policy.Text).required(), "server tool")),
}
