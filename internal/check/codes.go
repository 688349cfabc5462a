package check

import (
	"maps"
	"slices"
)

// Code names a kind of finding. Codes are stable, since manifests accept them.
//
// To add a finding, define its code below, and report it from a function that is listed in [families]. The tests
// then ask for a planted fault and for a section in docs/reference/findings.md.
type Code string

// Rules that do not do what they seem to.
var (
	PathIgnored    = define("path-ignored", traits{severity: Warning, errorInDeny: true, inManifest: true})
	PathAnchor     = define("path-anchor", traits{severity: Warning, errorInDeny: true, inManifest: true})
	PathLiteral    = define("path-literal", traits{severity: Warning, errorInDeny: true, inManifest: true})
	ColonStar      = define("colon-star", traits{severity: Warning, errorInDeny: true, inManifest: true})
	CommandSpace   = define("command-space", traits{severity: Warning, errorInDeny: true, inManifest: true})
	DomainRule     = define("domain-rule", traits{severity: Warning, errorInDeny: true, inManifest: true})
	CompoundRule   = define("compound-rule", traits{severity: Warning, errorInDeny: true, inManifest: true})
	ParameterRule  = define("parameter-rule", traits{severity: Warning, errorInDeny: true, inManifest: true})
	SkippedRule    = define("skipped-rule", traits{severity: Warning, errorInDeny: true, inManifest: true})
	UnknownTool    = define("unknown-tool", traits{severity: Warning, inManifest: true})
	ServerName     = define("server-name", traits{severity: Warning, errorInDeny: true, inManifest: true})
	AllowDenied    = define("allow-denied", traits{severity: Warning, inManifest: true})
	AllowProtected = define("allow-protected", traits{severity: Warning, inManifest: true})
	ExpectFails    = define("expect-fails", traits{severity: Warning, errorInDeny: true, inManifest: true})
)

// Rules that allow more than they seem to.
var (
	RunsAnything      = define("runs-anything", traits{severity: Warning, inManifest: true})
	CeilingUnconfined = define("ceiling-unconfined", traits{severity: Warning, inManifest: true})
	DenyGap           = define("deny-gap", traits{severity: Warning, inManifest: true})
	EditsFleet        = define("edits-fleet", traits{severity: Warning, inManifest: true})
	WorktreeGap       = define("worktree-gap", traits{severity: Warning})
)

// What files other than the manifest add to a role, or switch off.
var (
	OutsideAllow     = define("outside-allow", traits{severity: Error, widens: true})
	OutsideDirectory = define("outside-directory", traits{severity: Error, widens: true})
	OutsideMode      = define("outside-mode", traits{severity: Error, widens: true})
	OutsideSandbox   = define("outside-sandbox", traits{severity: Error, widens: true})
	HooksDisabled    = define("hooks-disabled", traits{severity: Error, widens: true})
	RulesDisabled    = define("rules-disabled", traits{severity: Error, widens: true})
	UnownedKey       = define("unowned-key", traits{severity: Warning})
	MCPUnlisted      = define("mcp-unlisted", traits{severity: Warning})
)

// The sandbox.
var (
	Unconfined      = define("unconfined", traits{severity: Warning, inManifest: true})
	SandboxMissing  = define("sandbox-missing", traits{severity: Error})
	SandboxAllows   = define("sandbox-allows", traits{severity: Warning, widens: true, inManifest: true})
	SandboxLoose    = define("sandbox-loose", traits{severity: Warning, inManifest: true})
	SandboxDeny     = define("sandbox-deny", traits{severity: Warning, inManifest: true})
	HiddenRead      = define("hidden-read", traits{severity: Warning, inManifest: true})
	DataCanLeave    = define("data-can-leave", traits{severity: Warning, inManifest: true})
	ToolchainHidden = define("toolchain-hidden", traits{severity: Warning})
	SecretInReach   = define("secret-in-reach", traits{severity: Warning, inManifest: true})
)

// Agents, skills and plugins.
var (
	AgentMode    = define("agent-mode", traits{severity: Error, widens: true, inManifest: true})
	AgentPrompts = define("agent-prompts", traits{severity: Warning, inManifest: true})
	SkillTools   = define("skill-tools", traits{severity: Error, widens: true, inManifest: true})
	PromptTools  = define("prompt-tools", traits{severity: Warning, widens: true, inManifest: true})
	Plugin       = define("plugin", traits{severity: Warning, widens: true, inManifest: true})
)

// Hooks.
var (
	RivalHook     = define("rival-hook", traits{severity: Error, widens: true, inManifest: true})
	PreToolHook   = define("pre-tool-hook", traits{severity: Warning, widens: true, inManifest: true})
	HookBroken    = define("hook-broken", traits{severity: Error})
	LogUnwritable = define("log-unwritable", traits{severity: Warning})
)

// What keeps a start from working, or a check from finishing.
var (
	Untrusted       = define("untrusted", traits{severity: Warning})
	MCPUnapproved   = define("mcp-unapproved", traits{severity: Warning})
	ServerMissing   = define("server-missing", traits{severity: Warning})
	ActionMissing   = define("action-missing", traits{severity: Warning})
	ActionWritable  = define("action-writable", traits{severity: Error})
	RuleDialog      = define("rule-dialog", traits{severity: Warning})
	ImportDialog    = define("import-dialog", traits{severity: Warning})
	SettingsDropped = define("settings-dropped", traits{severity: Error, unacceptable: true})
	UnknownUser     = define("unknown-user", traits{severity: Warning})
	Unreadable      = define("unreadable", traits{severity: Error, unacceptable: true})
)

// The state of the fleet and of its repository.
var (
	OutOfSync        = define("out-of-sync", traits{severity: Error})
	UnlistedFolder   = define("unlisted-folder", traits{severity: Warning})
	GitTracked       = define("git-tracked", traits{severity: Warning})
	GitUnignored     = define("git-unignored", traits{severity: Warning})
	GitFailed        = define("git-failed", traits{severity: Warning})
	WorktreeUnlocked = define("worktree-unlocked", traits{severity: Warning})
)

// Severity says whether a finding fails the check.
type Severity string

const (
	// Error means that a role is not locked down as the manifest says.
	Error Severity = "error"
	// Warning marks any other finding. By default it does not fail the check.
	Warning Severity = "warning"
)

// traits is what holds for every finding of one code.
type traits struct {
	severity Severity
	// errorInDeny marks a rule or a case that leaves a hole only if it stands under deny.
	errorInDeny bool
	// widens marks what gives a role more than its rules do, or takes its lock off.
	widens bool
	// unacceptable marks what no manifest can accept.
	unacceptable bool
	// inManifest marks what can be found in the manifest and its sources, though a host may give more of the same
	// code. Every other code needs a synced host.
	inManifest bool
}

// codes holds the traits of every code. Only define writes to it.
var codes = map[Code]traits{}

// define records a code with its traits, so that no code can lack them.
func define(code Code, t traits) Code {
	codes[code] = t
	return code
}

// Codes returns every code, sorted.
func Codes() []Code { return slices.Sorted(maps.Keys(codes)) }

// Widens reports whether findings of this code give a role more than its rules do.
func (c Code) Widens() bool { return codes[c].widens }

// NeedsHost reports whether only a synced host can give findings of this code.
func (c Code) NeedsHost() bool { return !codes[c].inManifest }
