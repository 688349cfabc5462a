package claude

import (
	"os"
	"regexp"
	"slices"
	"strings"
)

// arity is how many values a flag takes.
type arity int

const (
	noValue arity = iota
	oneValue
	manyValues
)

// overridingFlags would replace the role's policy, add to it, or remove its hook.
var overridingFlags = map[string]arity{
	"--settings": oneValue, "--setting-sources": oneValue, "--managed-settings": oneValue, "--permission-mode": oneValue,
	"--dangerously-skip-permissions": noValue, "--allow-dangerously-skip-permissions": noValue,
	"--allowedTools": manyValues, "--allowed-tools": manyValues, "--add-dir": manyValues,
	"--bare": noValue, "--safe-mode": noValue, "--restricted": noValue,
	// The first has the role's file passed over. An agent can bring a mode that
	// allows, and a plugin a hook that does, out of sight of fleet check.
	"--project-config-root": oneValue, "--agents": oneValue, "--plugin-dir": oneValue, "--plugin-dir-no-mcp": oneValue, "--plugin-url": oneValue,
}

// ownValues are those that fleet passes itself, so a launcher may repeat them.
var ownValues = map[string]string{"--permission-mode": "dontAsk", "--setting-sources": "project"}

// textFlags always take the next argument as their value, whatever it looks like.
var textFlags = []string{"--append-system-prompt", "--system-prompt"}

var (
	// printFlag matches -p also in a run of short flags, where -c alone takes no value.
	// A launcher that speaks stream-json need not pass it.
	printFlag = regexp.MustCompile(`^(--print$|-c*p|--input-format$)`)
	// plainSwitch matches the flags after which a "--" is sure to end the flags. After
	// any other it may be a value.
	plainSwitch = regexp.MustCompile(`^(-[cp]+|--print|--continue|--verbose)$`)
)

// Arguments are the operator's or a launcher's arguments for a build, sorted out.
type Arguments struct {
	// Kept are those to pass on.
	Kept []string
	// Overrides names the flags that were left out, since they could widen the role.
	Overrides []string
	// Headless means that the launch shows no dialogs.
	Headless bool
}

// SortArguments takes out what would override a role's policy.
func SortArguments(args []string) (sorted Arguments) {
	valueMayFollow := false
	for i := 0; i < len(args); i++ {
		name, value, joined := strings.Cut(args[i], "=")
		takes, overrides := overridingFlags[name]
		switch {
		case args[i] == "--" && !valueMayFollow:
			sorted.Kept = append(sorted.Kept, args[i:]...)
			return sorted
		case overrides:
			values := valuesAfter(args[i+1:], takes, joined)
			if own, ok := ownValues[name]; !ok || own != value+strings.Join(values, "") {
				sorted.Overrides = append(sorted.Overrides, name)
			}
			i += len(values)
			// After a flag that may take a value, a text flag may be that value, and its text a flag.
		case slices.Contains(textFlags, args[i]) && i+1 < len(args) && (!valueMayFollow || !strings.HasPrefix(args[i+1], "-")):
			sorted.Kept, valueMayFollow = append(sorted.Kept, args[i], args[i+1]), false
			i++
		default:
			sorted.Kept, sorted.Headless = append(sorted.Kept, args[i]), sorted.Headless || printFlag.MatchString(name)
			valueMayFollow = strings.HasPrefix(name, "-") && !joined && !plainSwitch.MatchString(name)
		}
	}
	return sorted
}

// valuesAfter returns the first of rest that belong to the flag before them.
func valuesAfter(rest []string, takes arity, joined bool) []string {
	if joined || takes == noValue || len(rest) == 0 {
		return nil
	}
	n := 1
	for takes == manyValues && n < len(rest) && !strings.HasPrefix(rest[n], "-") {
		n++
	}
	return rest[:n]
}

// takeAppendedPrompt returns args without the flags that add to the system prompt, and
// the text that they add. A build takes only one of them.
func takeAppendedPrompt(args []string) (rest []string, text string, err error) {
	for i := 0; i < len(args); i++ {
		name, value, joined := strings.Cut(args[i], "=")
		if args[i] == "--" {
			// With a flag gone from before it, the "--" may have become a value, and what follows it flags.
			return SortArguments(append(rest, args[i:]...)).Kept, text, nil
		}
		if name != "--append-system-prompt" && name != "--append-system-prompt-file" || !joined && i+1 == len(args) {
			rest = append(rest, args[i])
			continue
		}
		if !joined {
			i++
			value = args[i]
		}
		if name == "--append-system-prompt-file" {
			data, err := os.ReadFile(value)
			if err != nil {
				return nil, "", err
			}
			value = string(data)
		}
		text += "\n\n" + value
	}
	return rest, text, nil
}
