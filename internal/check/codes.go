package check

import (
	"maps"
	"slices"
)

// Code names a kind of finding. Codes are stable, since manifests accept them.
type Code string

// The codes, by family. docs/findings.md has a row for each.
const (
	PathIgnored    Code = "path-ignored"
	PathAnchor     Code = "path-anchor"
	PathLiteral    Code = "path-literal"
	ColonStar      Code = "colon-star"
	CommandSpace   Code = "command-space"
	DomainRule     Code = "domain-rule"
	CompoundRule   Code = "compound-rule"
	ParameterRule  Code = "parameter-rule"
	SkippedRule    Code = "skipped-rule"
	UnknownTool    Code = "unknown-tool"
	ServerName     Code = "server-name"
	AllowDenied    Code = "allow-denied"
	AllowProtected Code = "allow-protected"
	ExpectFails    Code = "expect-fails"

	RunsAnything Code = "runs-anything"
	DenyGap      Code = "deny-gap"
	EditsFleet   Code = "edits-fleet"
	WorktreeGap  Code = "worktree-gap"

	OutsideAllow     Code = "outside-allow"
	OutsideDirectory Code = "outside-directory"
	OutsideMode      Code = "outside-mode"
	OutsideSandbox   Code = "outside-sandbox"
	HooksDisabled    Code = "hooks-disabled"
	RulesDisabled    Code = "rules-disabled"
	UnownedKey       Code = "unowned-key"
	MCPUnlisted      Code = "mcp-unlisted"

	Unconfined     Code = "unconfined"
	SandboxMissing Code = "sandbox-missing"
	SandboxAllows  Code = "sandbox-allows"
	SandboxLoose   Code = "sandbox-loose"
	SandboxDeny    Code = "sandbox-deny"
	HiddenRead     Code = "hidden-read"
	SecretInReach  Code = "secret-in-reach"

	AgentMode    Code = "agent-mode"
	AgentPrompts Code = "agent-prompts"
	SkillTools   Code = "skill-tools"
	PromptTools  Code = "prompt-tools"
	Plugin       Code = "plugin"

	RivalHook     Code = "rival-hook"
	PreToolHook   Code = "pre-tool-hook"
	HookBroken    Code = "hook-broken"
	LogUnwritable Code = "log-unwritable"

	Untrusted       Code = "untrusted"
	MCPUnapproved   Code = "mcp-unapproved"
	RuleDialog      Code = "rule-dialog"
	ImportDialog    Code = "import-dialog"
	SettingsDropped Code = "settings-dropped"
	UnknownUser     Code = "unknown-user"
	Unreadable      Code = "unreadable"

	OutOfSync        Code = "out-of-sync"
	UnlistedFolder   Code = "unlisted-folder"
	GitTracked       Code = "git-tracked"
	GitUnignored     Code = "git-unignored"
	GitFailed        Code = "git-failed"
	WorktreeUnlocked Code = "worktree-unlocked"
)

// Severity says whether a finding fails the check.
type Severity string

// Error means that a role is not locked down as the manifest says.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// traits is what holds for every finding of one code.
type traits struct {
	severity Severity
	// errorInDeny marks a rule or a case that leaves a hole only if it stands under deny.
	errorInDeny bool
	// widens marks what gives a role more than its rules do, or takes its lock off.
	widens bool
	// final marks what no manifest can accept.
	final bool
}

var codes = map[Code]traits{
	PathIgnored:    {severity: Warning, errorInDeny: true},
	PathAnchor:     {severity: Warning, errorInDeny: true},
	PathLiteral:    {severity: Warning, errorInDeny: true},
	ColonStar:      {severity: Warning, errorInDeny: true},
	CommandSpace:   {severity: Warning, errorInDeny: true},
	DomainRule:     {severity: Warning, errorInDeny: true},
	CompoundRule:   {severity: Warning, errorInDeny: true},
	ParameterRule:  {severity: Warning, errorInDeny: true},
	SkippedRule:    {severity: Warning, errorInDeny: true},
	UnknownTool:    {severity: Warning},
	ServerName:     {severity: Warning, errorInDeny: true},
	AllowProtected: {severity: Warning},
	ExpectFails:    {severity: Warning, errorInDeny: true},
	AllowDenied:    {severity: Warning},

	RunsAnything: {severity: Warning},
	DenyGap:      {severity: Warning},
	EditsFleet:   {severity: Warning},
	WorktreeGap:  {severity: Warning},

	OutsideAllow:     {severity: Error, widens: true},
	OutsideDirectory: {severity: Error, widens: true},
	OutsideMode:      {severity: Error, widens: true},
	OutsideSandbox:   {severity: Error, widens: true},
	HooksDisabled:    {severity: Error, widens: true},
	RulesDisabled:    {severity: Error, widens: true},
	UnownedKey:       {severity: Warning},
	MCPUnlisted:      {severity: Warning},

	Unconfined:     {severity: Warning},
	SandboxMissing: {severity: Error},
	SandboxAllows:  {severity: Warning, widens: true},
	SandboxLoose:   {severity: Warning},
	SandboxDeny:    {severity: Warning},
	HiddenRead:     {severity: Warning},
	SecretInReach:  {severity: Warning},

	AgentMode:    {severity: Error, widens: true},
	AgentPrompts: {severity: Warning},
	SkillTools:   {severity: Error, widens: true},
	PromptTools:  {severity: Warning, widens: true},
	Plugin:       {severity: Warning, widens: true},

	RivalHook:     {severity: Error, widens: true},
	PreToolHook:   {severity: Warning, widens: true},
	HookBroken:    {severity: Error},
	LogUnwritable: {severity: Warning},

	Untrusted:       {severity: Warning},
	MCPUnapproved:   {severity: Warning},
	RuleDialog:      {severity: Warning},
	ImportDialog:    {severity: Warning},
	SettingsDropped: {severity: Error, final: true},
	UnknownUser:     {severity: Warning},
	Unreadable:      {severity: Error, final: true},

	OutOfSync:        {severity: Error},
	UnlistedFolder:   {severity: Warning},
	GitTracked:       {severity: Warning},
	GitUnignored:     {severity: Warning},
	GitFailed:        {severity: Warning},
	WorktreeUnlocked: {severity: Warning},
}

// Codes returns every code, sorted.
func Codes() []Code { return slices.Sorted(maps.Keys(codes)) }

// Widens reports whether findings of this code give a role more than its rules do.
func (c Code) Widens() bool { return codes[c].widens }
