package probe

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"fleet/internal/jsonedit"
	"fleet/internal/system/unixuser"
	"fleet/internal/verify/probe/scripted"
)

// DefaultTimeout is how long a build gets for one step, unless a [Config] says
// otherwise. A step takes well under a second on an idle machine.
const DefaultTimeout = time.Minute

// Config says how to start a build.
type Config struct {
	// Command is the build and its arguments. The flags that select the
	// protocol are added after them.
	Command []string
	// Dir is the folder to start in.
	Dir string
	// Home is the build's HOME. It must be a scratch folder, since the build
	// writes there.
	Home string
	// User, if set, is who the build runs as. Only root can ask for that.
	User *unixuser.Owner
	// Env is added to the probe's environment. Of the caller's own, the build
	// gets PATH and nothing else.
	Env map[string]string
	// Settings, if set, returns the value for --settings. It is given the
	// build's environment: a settings file's env overrides the process's, and
	// only --settings overrides that in turn.
	Settings func(env map[string]string) any
	// Inert keeps commands and WebFetch calls from taking effect: the build gets a
	// shell that runs nothing, and a proxy that leads nowhere. See [Session.Judge].
	Inert bool
	// Servers holds the tools of each stub MCP server that the build is given.
	Servers map[string][]string
	// PromptTimeout is how long a prompt may stand before the call counts as one
	// that waits. A hook that answers withdraws the prompt only as it exits.
	PromptTimeout time.Duration
	// Timeout is how long the build gets for one step, on top of PromptTimeout.
	Timeout time.Duration
}

// Environment points the build at the scripted model and the scratch folder.
func (l Config) Environment(model *scripted.Server, scratch string) map[string]string {
	env := map[string]string{
		"HOME":                      l.Home,
		"PATH":                      os.Getenv("PATH"),
		"TMPDIR":                    scratch,
		"CLAUDE_CODE_TMPDIR":        scratch,
		"XDG_RUNTIME_DIR":           scratch,
		"ANTHROPIC_BASE_URL":        model.URL,
		"ANTHROPIC_API_KEY":         model.Key,
		"DISABLE_AUTOUPDATER":       "1",
		"CLAUDE_CODE_MAX_RETRIES":   "0",
		"CLAUDE_CODE_FORK_SUBAGENT": "1", // Without a terminal, forks are off by default.

		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
	}
	if l.Inert {
		maps.Copy(env, inertEnvironment(model, scratch))
	}
	maps.Copy(env, l.Env)
	return env
}

func (l Config) arguments(env map[string]string, model *scripted.Server, scratch string) ([]string, error) {
	args := slices.Concat(l.Command, []string{
		"-p", "--verbose", "--input-format", "stream-json", "--output-format", "stream-json",
		"--permission-prompt-tool", "stdio",
	})
	for name, tools := range l.Servers {
		const config = `{"mcpServers":{%s:{"type":"http","url":%s}}}`
		url := model.MCPURL(tools)
		args = append(args, "--mcp-config", fmt.Sprintf(config, jsonedit.Encode(name), jsonedit.Encode(url)))
	}
	if l.Settings == nil {
		return args, nil
	}
	settings, err := json.Marshal(l.Settings(env))
	if err != nil {
		return nil, fmt.Errorf("encoding --settings: %w", err)
	}
	// In a file, the key is out of sight of other users' ps.
	path := scratch + "/settings.json"
	return append(args, "--settings", path), os.WriteFile(path, settings, 0o600)
}
