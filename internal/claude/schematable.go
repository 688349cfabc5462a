package claude

import (
	"slices"
	"strings"
	"sync"

	"fleet/internal/policy"
)

// This file is fleet's one table of the types of settings keys. A test holds it to claude --settings-schema.

// fileShapes holds what a build takes for each key. Over a wrong value it drops the whole file, unless
// the key is one of skippedKeys.
var fileShapes = sync.OnceValue(listFileShapes)

func listFileShapes() []placedShape {
	return slices.Concat(
		at(typed(policy.Object), `
			autoMode enabledPlugins env fileSuggestion modelOverrides permissions pluginConfigs pluginConfigs.*
			pluginConfigs.*.mcpServers pluginConfigs.*.mcpServers.* pluginConfigs.*.options remote sandbox
			sandbox.credentials sandbox.credentials.sigv4 sandbox.filesystem sandbox.ignoreViolations sandbox.network
			sandbox.network.tlsTerminate sandbox.ripgrep skillOverrides spinnerVerbs statusLine subagentStatusLine voice
			worktree`),
		at(typed(policy.Text), `
			$schema advisorModel agent apiKeyHelper attribution.commit attribution.pr attributionProject
			autoMemoryDirectory awsAuthRefresh awsCredentialExport claudeMd customHeadersHelper downloadsMirrorUrl
			gcpAuthRefresh language minimumVersion model modelOverrides.* otelHeadersHelper outputStyle plansDirectory
			pluginTrustMessage prUrlTemplate processWrapper proxyAuthHelper remote.defaultEnvironmentId
			requiredMaximumVersion requiredMinimumVersion sandbox.bwrapPath
			sandbox.credentials.awsPairs.*.sessionTokenVar sandbox.credentials.envVars.*.extract
			sandbox.credentials.files.*.extract sandbox.filesystem.ask.*.reason sandbox.network.allow.*.when
			sandbox.network.ask.*.reason sandbox.network.ask.*.unless.*.when sandbox.network.ask.*.when
			sandbox.network.deny.*.reason sandbox.network.deny.*.unless.*.when sandbox.network.deny.*.when
			sandbox.network.tlsTerminate.caCertPath sandbox.network.tlsTerminate.caKeyPath sandbox.socatPath
			sshConfigs.*.sshIdentityFile sshConfigs.*.startDirectory timeFormat timeZone worktree.location`),
		at(typed(policy.TextList), `
			allowedHttpHookUrls autoMode.allow autoMode.environment autoMode.hard_deny autoMode.soft_deny
			availableModels claudeMdExcludes companyAnnouncements disabledMcpjsonServers enabledMcpjsonServers
			fallbackModel httpHookAllowedEnvVars permissions.additionalDirectories permissions.blockReadsExemptPaths
			permissions.workingDirectoriesAsGiven permissions.workingDirectoriesExclude pluginSuggestionMarketplaces
			sandbox.credentials.envVars.*.injectHosts sandbox.credentials.envVars.*.maskClaims
			sandbox.credentials.files.*.injectHosts sandbox.credentials.files.*.maskClaims sandbox.excludedCommands
			sandbox.filesystem.allowRead sandbox.filesystem.allowWrite sandbox.filesystem.denyRead
			sandbox.filesystem.denyWrite sandbox.ignoreViolations.* sandbox.network.allowMachLookup
			sandbox.network.allowUnixSockets sandbox.network.allowedDomains sandbox.network.ask.*.unless.*.mutations
			sandbox.network.deniedDomains sandbox.network.deny.*.unless.*.mutations
			sandbox.network.tlsTerminate.excludeDomains sandbox.network.tlsTerminate.extraCaCertPaths
			sandbox.network.trustGitOverSsh sandbox.ripgrep.args worktree.sparsePaths worktree.symlinkDirectories`),
		at(typed(policy.Bool), `
			agentPushNotifEnabled allowAllClaudeAiMcps allowClaudeInChromeWithManagedMcp
			allowNestedModelAccessUnderForceLogin alwaysThinkingEnabled attribution.sessionUrl autoCompactEnabled
			autoDreamEnabled autoMemoryEnabled autoMode.classifyAllShell autoScrollEnabled axScreenReader
			bashEditDiffEnabled disableAllHooks disableReplyCheck emojiCompletionEnabled fastMode
			fileCheckpointingEnabled forceRemoteSettingsRefresh idleCompaction includeCoAuthoredBy
			includeGitInstructions inputNeededNotifEnabled permissions.blockReadsOutsideWorkingDirectories
			permissions.blockWritesOutsideWorkingDirectories permissions.denyInsteadOfPrompting
			permissions.webFetchAllowRulesSkipAsk precomputeCompactionEnabled prefersReducedMotion
			promptSuggestionEnabled respectGitignore respondToBashCommands sandbox.allowAppleEvents
			sandbox.allowManagedExcludedCommandsOnly sandbox.allowNestedUserNamespaces sandbox.allowNewRepositories
			sandbox.allowUnsandboxedCommands sandbox.autoAllowBashIfSandboxed sandbox.credentials.allowPlaintextInject
			sandbox.credentials.files.*.maskDuplicates sandbox.enableWeakerNestedSandbox
			sandbox.enableWeakerNetworkIsolation sandbox.enabled sandbox.failIfUnavailable
			sandbox.filesystem.allowManagedReadPathsOnly sandbox.filesystem.disabled sandbox.network.allowAllUnixSockets
			sandbox.network.allowLocalBinding sandbox.network.allowManagedDomainsOnly sandbox.network.strictAllowlist
			sandbox.network.tlsTerminate.onlyWhereNeeded showClearContextOnPlanAccept showMessageTimestamps
			showThinkingSummaries showTurnDuration spinnerTipsEnabled statusLine.hideVimModeIndicator switchModelsOnFlag
			syntaxHighlightingDisabled terminalProgressBarEnabled terminalTitleFromRename todoFeatureEnabled verbose
			voice.autoSubmit voice.enabled voiceEnabled wheelScrollAccelerationEnabled workflowKeywordTriggerEnabled
			wslInheritsWindowsSettings`),
		at(typed(policy.Bool, policy.Null), `
			allowManagedHooksOnly allowManagedMcpServersOnly allowManagedPermissionRulesOnly autoContinueAtUsageLimit
			autoUploadSessions channelsEnabled disableAgentView disableArtifact disableBundledSkills
			disableClaudeAiConnectors disableCommandPluginSources disableDirectMcpSkills disableMcpEvents
			disableRemoteControl disableSideloadFlags disableSkillShellExecution disableWindowsBashCommandSplit
			disableWorkflows enableAllProjectMcpServers enableArtifact enableWorkflows enforceAvailableModels
			fastModePerSessionOptIn isolatePeerMachines remoteControlAtStartup skipAutoPermissionPrompt
			skipDangerousModePermissionPrompt skipWebFetchPreflight syncClaudeAiPlugins syncClaudeAiSkills
			useAutoModeDuringPlan`),
		at(typed(policy.List), `
			allowedChannelPlugins sandbox.credentials.awsPairs sandbox.credentials.envVars sandbox.credentials.files
			sandbox.filesystem.allow sandbox.filesystem.ask sandbox.filesystem.deny sandbox.network.allow
			sandbox.network.allowLocalPorts sandbox.network.ask sandbox.network.ask.*.unless sandbox.network.deny
			sandbox.network.deny.*.unless sshConfigs`),
		at(typed(policy.List, policy.Null), "allowedMarketplaces blockedMarketplaces strictKnownMarketplaces"),
		at(typed(policy.Object), `
			allowedChannelPlugins.* allowedMarketplaces.* blockedMarketplaces.* sandbox.credentials.awsPairs.*
			sandbox.credentials.envVars.* sandbox.credentials.files.* sshConfigs.* strictKnownMarketplaces.*`),
		at(typed(policy.Object, policy.Bool), "attribution"),
		at(typed(policy.Bool, policy.TextList), "enabledPlugins.*"),
		at(typed(policy.Text, policy.TextList), `
			forceLoginOrgUUID sandbox.network.allow.*.path sandbox.network.ask.*.path
			sandbox.network.ask.*.unless.*.domain sandbox.network.ask.*.unless.*.path sandbox.network.ask.*.yesCovers
			sandbox.network.deny.*.path sandbox.network.deny.*.unless.*.domain sandbox.network.deny.*.unless.*.path
			sandbox.network.deny.*.yesCovers`),
		at(typed(policy.Number), `
			sandbox.network.httpProxyPort sandbox.network.socksProxyPort sshConfigs.*.sshPort statusLine.padding`),
		at(wholeFrom(0), "desktopSessionCleanupPeriodDays"),
		at(wholeFrom(1), "cleanupPeriodDays sandbox.network.allowLocalPorts.* skillListingMaxDescChars"),
		at(number("a number from 0 to 1", func(v float64) bool { return 0 <= v && v <= 1 }), "feedbackSurveyRate"),
		at(number("a number above 0, up to 1", func(v float64) bool { return 0 < v && v <= 1 }),
			"skillListingBudgetFraction"),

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
		at(typed(policy.Text).required(), `
			allowedChannelPlugins.*.marketplace allowedChannelPlugins.*.plugin
			sandbox.credentials.awsPairs.*.accessKeyIdVar sandbox.credentials.awsPairs.*.secretAccessKeyVar
			sandbox.credentials.envVars.*.name sandbox.credentials.files.*.path sshConfigs.*.id sshConfigs.*.name
			sshConfigs.*.sshHost`),
		at(oneOf("standard none"), "sandbox.credentials.preset"),
		at(oneOf("on name-only user-invocable-only off"), "skillOverrides.*"),
		at(oneOf("default fullscreen"), "tui"),
		at(oneOf("hold tap"), "voice.mode"),
		at(oneOf("unrestricted small medium large"), "workflowSizeGuideline"),
		at(oneOf("fresh head"), "worktree.baseRef"),

		at(oneOf("command").required(), "fileSuggestion.type statusLine.type subagentStatusLine.type"),
		at(typed(policy.Text).required(), `
			fileSuggestion.command sandbox.ripgrep.command statusLine.command subagentStatusLine.command`),
		at(oneOf("append replace").required(), "spinnerVerbs.mode"),
		at(typed(policy.TextList).required(), "spinnerVerbs.verbs"),

		at(oneOf("worktree none"), "worktree.bgIsolation"),
		at(number("a number, at least 1", func(v float64) bool { return v >= 1 }), "statusLine.refreshInterval"),
		at(oneOf("commands everything"), "sandbox.network.covers"),
		at(typed(policy.Text, policy.Object), `
			sandbox.filesystem.allow.* sandbox.filesystem.ask.* sandbox.filesystem.deny.* sandbox.network.allow.*
			sandbox.network.ask.* sandbox.network.ask.*.unless.* sandbox.network.deny.*
			sandbox.network.deny.*.unless.*`),
		at(typed(policy.Text, policy.TextList).required(), `
			sandbox.filesystem.allow.*.path sandbox.filesystem.ask.*.path sandbox.filesystem.deny.*.path
			sandbox.network.allow.*.domain sandbox.network.ask.*.domain sandbox.network.deny.*.domain`),
		at(oneOf("read"), "sandbox.network.allow.*.access"),
		at(oneOf("write"), `
			sandbox.filesystem.ask.*.access sandbox.filesystem.deny.*.access sandbox.network.ask.*.access
			sandbox.network.deny.*.access`),
		at(oneOf("request session"), "sandbox.network.ask.*.yesLasts sandbox.network.deny.*.yesLasts"),
		at(oneOf("session"), "sandbox.filesystem.ask.*.yesLasts"),
		at(oneOf("warn deny error"), `
			sandbox.credentials.envVars.*.onExtractNoMatch sandbox.credentials.files.*.onExtractNoMatch`),
		at(oneOf("jwt"), "sandbox.credentials.envVars.*.decode sandbox.credentials.files.*.decode"),
		at(oneOf("deny passthrough"), `
			sandbox.credentials.sigv4.presigned sandbox.credentials.sigv4.sigv4a sandbox.credentials.sigv4.streaming`),
		at(oneOf("all network"), "sandbox.limits"),
		at(typed(policy.Text, policy.Number, policy.Bool, policy.TextList), `
			pluginConfigs.*.mcpServers.*.* pluginConfigs.*.options.*`),

		at(typed(policy.List), "permissions.allow permissions.ask permissions.deny"),
		at(typed(policy.List, policy.Null), "hooks.PermissionRequest hooks.PreToolUse"),
		below("allowedMarketplaces.* blockedMarketplaces.* strictKnownMarketplaces.*", marketplaceShapes()),
	)
}

// marketplaceShapes returns the keys of every kind of marketplace source.
func marketplaceShapes() []placedShape {
	return slices.Concat(
		at(typed(policy.Text), `
			headers.* headersHelper hostPattern name owner.email owner.url package path pathPattern
			plugins.*.description plugins.*.headers.* plugins.*.headersHelper plugins.*.source.command
			plugins.*.source.error plugins.*.source.package plugins.*.source.path plugins.*.source.ref
			plugins.*.source.registry plugins.*.source.repo plugins.*.source.sha plugins.*.source.sha256
			plugins.*.source.url plugins.*.source.version plugins.*.version ref registry repo url version`),
		at(typed(policy.Object), "headers owner plugins.* plugins.*.engines plugins.*.headers"),
		at(typed(policy.Bool), "plugins.*.strict skipLfs"),
		at(typed(policy.TextList), "sparsePaths"),
		at(oneOf("url github git npm file directory skills-dir hostPattern pathPattern settings").required(), "source"),
		at(typed(policy.List), "plugins"),
		at(typed(policy.Text).required(), "owner.name plugins.*.name"),
		at(typed(policy.Text, policy.Object).required(), "plugins.*.source"),
		at(oneOf("npm url github git-subdir archive command unsupported").required(), "plugins.*.source.source"),
		at(typed(policy.Number), "plugins.*.source.timeout"),
		at(oneOf("copy link"), "plugins.*.source.mode"),
	)
}

// skippedKeys holds the keys of fileShapes at or below which a build skips a wrong value alone. Such a
// value is still a mistake in a manifest, since the role would lose a restriction in silence.
var skippedKeys = strings.Fields(`
	permissions.blockReadsExemptPaths permissions.workingDirectoriesAsGiven permissions.workingDirectoriesExclude
	sandbox.bwrapPath sandbox.filesystem.allow sandbox.filesystem.ask sandbox.limits sandbox.network.allow
	sandbox.network.ask sandbox.network.covers sandbox.network.deny sandbox.socatPath statusLine.refreshInterval
	worktree.bgIsolation worktree.location`)

// lenientKeys holds the other keys of the schema. A build passes over a wrong value at or below one
// of them, and loads the rest of the file.
var lenientKeys = strings.Fields(`
	additionalMarketplaces allowedMcpServers allowedProviders appendPlugins askUserQuestionTimeout
	attributionProjectPolicy autoCompactWindow availableModelsMatch bashOutputMaxChars crossSessionInbound
	deniedMcpServers deniedModels desktopMcpServersListScope dialogExpiry editorMode effortLevel env.*
	extraKnownMarketplaces footerLinksRegexes forceLoginGatewayUrl forceLoginMethod gatewayInternalNetworks
	inferenceIdpOidc keybindingFlavor lockedEffortLevel managedMcpServers maxEffortLevel maxProseWidth
	modelPicker modelPricing modelSettings pluginRedirects policyHelper preferredNotifChannel prependPlugins
	promptCacheTtl spellcheck spinnerTipsOverride sshHostCommands strictPluginOnlyCustomization
	subagentPromptCacheTtl taskOutputMaxChars teammateMode theme ultracode viewMode vimInsertModeRemaps`)

// editedShapes holds what fleet needs of the keys that it writes into. It is stricter than a build.
var editedShapes = slices.Concat(
	at(typed(policy.Object), "env hooks permissions sandbox sandbox.network"),
	at(typed(policy.TextList), "permissions.additionalDirectories permissions.allow permissions.ask permissions.deny"),
	at(typed(policy.List), "hooks.Elicitation hooks.PermissionRequest hooks.PostToolBatch hooks.PreToolUse"),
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
	"command": slices.Concat(onFailure, at(typed(policy.Text).required(), "command"),
		at(typed(policy.TextList), "args"), at(typed(policy.Bool), "async asyncRewake"),
		at(oneOf("bash powershell"), "shell")),
	"prompt": slices.Concat(at(typed(policy.Text).required(), "prompt"), at(typed(policy.Text), "model"),
		at(typed(policy.Bool), "continueOnBlock")),
	"agent": slices.Concat(at(typed(policy.Text).required(), "prompt"), at(typed(policy.Text), "model")),
	"http": slices.Concat(onFailure, at(address.required(), "url"), at(typed(policy.Object), "headers"),
		at(typed(policy.Text), "headers.*"), at(typed(policy.TextList), "allowedEnvVars")),
	"mcp_tool": slices.Concat(onFailure, at(typed(policy.Text).required(), "server tool"),
		at(typed(policy.Object), "input")),
}
