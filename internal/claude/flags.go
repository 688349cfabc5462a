package claude

import "strings"

// arity is how many values a flag takes.
type arity int

const (
	noValue arity = iota
	// optionalValue takes the next argument, unless that looks like a flag.
	optionalValue
	// oneValue takes the next argument, whatever it looks like.
	oneValue
	// manyValues takes the next argument, and those after it up to the next flag.
	manyValues
)

// effect is what a flag does to a role.
type effect int

const (
	// unknownEffect is also that of every flag that is not in the table.
	unknownEffect effect = iota
	// harmless flags leave the policy as it is, or narrow it.
	harmless
	// reachesOutside flags start a program outside the sandbox, or connect the run to something
	// that the manifest does not name. They are overrides unless the operator lets them through.
	reachesOutside
	// replacesPolicy flags replace the policy, add to it or remove its hook. They are always overrides.
	replacesPolicy
)

// flag is what fleet knows of one of a build's flags.
type flag struct {
	takes  arity
	effect effect
}

// flagGroups lists the flags of the tested builds and the Agent SDK, hidden ones too.
var flagGroups = map[flag]string{
	{noValue, harmless}: `
		--allow-account-switch --await-initialize --ax-screen-reader --continue --debug-to-stderr -d2e
		--disable-slash-commands --enable-auth-status --exclude-dynamic-system-prompt-sections --fork-session
		--forward-subagent-text --help --include-hook-events --include-partial-messages --init --init-only
		--maintenance --no-chrome --no-session-persistence --print --replay-user-messages --reply-on-resume
		--session-mirror --strict-mcp-config --verbose --version`,
	{optionalValue, harmless}: `--debug --from-pr --prompt-suggestions --resume --worktree`,
	{oneValue, harmless}: `
		--advisor --agent --append-subagent-system-prompt --append-subagent-system-prompt-file
		--append-system-prompt --append-system-prompt-file --autocompact --debug-file --effort --fallback-model
		--fast-mode --input-format --json-schema --max-budget-usd --max-thinking-tokens --max-turns --model --name
		--output-format --permission-prompt-tool --plan-mode-instructions --prefill --prefill-b64
		--resume-drops-turn --resume-session-at --rewind-files --session-id --system-prompt --system-prompt-file
		--system-prompt-snapshot --task-budget --thinking --thinking-display --workload`,
	{manyValues, harmless}: `--betas --disallowed-tools --disallowedTools --tools`,

	{noValue, reachesOutside}: `
		--background --bg --brief --chrome --deep-link-origin --desktop --ide --plan-mode-required --tmux`,
	{optionalValue, reachesOutside}: `--cloud --rc --remote --remote-control --teleport`,
	{oneValue, reachesOutside}: `
		--agent-color --agent-id --agent-name --agent-type --attach-serve --correlation-id --deep-link-cwd-b64
		--deep-link-last-fetch --deep-link-repo --environment --forward-home-settings --messaging-socket-path
		--on-branch --parent-session-id --pool --ref --remote-control-session-name-prefix --sdk-url --team-name
		--teammate-mode --watch-artifact --watch-artifact-no-autoreact`,
	{manyValues, reachesOutside}: `--channels --dangerously-load-development-channels --file --mcp-config`,

	// These are hidden, and what they do is not documented, so they are refused like a flag that is new.
	{oneValue, unknownEffect}: `
		--client-data-url --instruction-dirs --launch-model-request --lead-shell-folder --lead-verify-key
		--proactivity --runner-declares --session-began-as-copy --tree-ready-file`,
	{manyValues, unknownEffect}: `--checkout-stand-in`,

	// An agent can bring a mode that allows, and a plugin a hook that does. --args-from-env and
	// --await-claim take further options from a place that fleet does not see.
	{noValue, replacesPolicy}: `
		--allow-dangerously-skip-permissions --args-from-env --await-claim --bare --dangerously-skip-permissions
		--enable-auto-mode --managed-settings-in-initialize --restricted --safe-mode`,
	{oneValue, replacesPolicy}: `
		--agents --handle-uri --inherit-permission-mode --initialize-fields --managed-settings --permission-mode
		--permission-prompts --plugin-dir --plugin-dir-no-mcp --plugin-url --project-config-root
		--setting-sources --settings`,
	{manyValues, replacesPolicy}: `--add-dir --allowed-tools --allowedTools`,
}

// knownFlags is flagGroups by the name of each flag.
var knownFlags = indexFlags()

func indexFlags() map[string]flag {
	index := map[string]flag{}
	for group, names := range flagGroups {
		for name := range strings.FieldsSeq(names) {
			index[name] = group
		}
	}
	return index
}

// shortFlags gives the long name of each flag of one letter.
var shortFlags = map[byte]string{
	'c': "--continue", 'd': "--debug", 'h': "--help", 'n': "--name", 'p': "--print", 'r': "--resume",
	'v': "--version", 'w': "--worktree",
}

// acceptedValues are those with which a flag that replaces the policy takes nothing from the lock.
// fleet supplies each of them itself.
var acceptedValues = map[string]string{
	"--initialize-fields":  "disallowedTools",
	"--permission-mode":    "dontAsk",
	"--permission-prompts": "none",
	"--setting-sources":    "project",
}
