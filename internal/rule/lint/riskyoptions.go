package lint

import (
	"path"
	"slices"
	"strings"

	"fleet/internal/rule"
)

// RiskyOption is an option that a wildcard takes in, and with which the command runs another program or publishes.
type RiskyOption struct {
	// Example is a call that uses the option, and that the wildcard allows.
	Example rule.Call
	// Publishes is true if the option publishes or deploys, and false if it runs another program.
	Publishes bool
	// InBuild is true for a command that builds or tests, and so runs the project's code even without the option.
	InBuild bool
	// Deny refuses the option in each spelling that the program takes. It is zero if no one deny can.
	Deny rule.Rule
}

// RiskyOptions returns the known options that an allow takes in, and that no deny of the set refuses.
func RiskyOptions(set *rule.Set, allow rule.Rule) []RiskyOption {
	words, wildcard := allow.Words()
	if !wildcard {
		return nil
	}
	var found []RiskyOption
	for at, word := range words {
		// The words after "--" are no longer the program's own options.
		if !standsAsProgram(words, at) || slices.Contains(words[at:], "--") {
			continue
		}
		for _, command := range riskyCommands {
			if slices.Contains(command.programs, path.Base(word)) {
				found = append(found, openOptions(set, allow, command, words, at)...)
			}
		}
	}
	return found
}

// standsAsProgram reports whether the word at an index may name a program, as it does first or behind a runner.
func standsAsProgram(words []string, at int) bool {
	first := slices.IndexFunc(words, func(word string) bool { return !strings.Contains(word, "=") })
	if first < 0 || at <= first {
		return at == first
	}
	isToolManager := slices.Contains(toolManagers, path.Base(words[first]))
	if isToolManager && at == first+1 && words[at] == "install" {
		// This is the tool manager's own subcommand, and not the program of that name.
		return false
	}
	return isToolManager || rule.Launches(words[first:])
}

// optionSlot is a command line with a place for an option.
type optionSlot struct {
	before, after string
}

// openOptions returns the options of one command that allow leaves open. words[at] is the command's program.
func openOptions(set *rule.Set, allow rule.Rule, command riskyCommand, words []string, at int) []RiskyOption {
	missing, reached := command.missingSubcommand(words[at+1:])
	if !reached {
		return nil
	}
	start := strings.Join(slices.Concat(words, missing), " ")
	slots := []optionSlot{{before: start}}
	if len(missing) == 0 {
		// The rule may go on after its last whole word, as Bash(mvn test -*) does.
		before, after, _ := strings.Cut(allow.Content(), "*")
		slots = append(slots, optionSlot{before: before + "x", after: strings.ReplaceAll(after, "*", "x")})
	}
	// One deny serves all the subcommands that share an option.
	scope := strings.Join(words[:at+1], " ")
	if len(command.subcommands) == 1 {
		scope = start
	}
	var open []RiskyOption
	for _, option := range command.options {
		example, isOpen := openExample(set, allow, slots, option)
		if !isOpen {
			continue
		}
		risky := RiskyOption{Example: example, Publishes: command.publishes, InBuild: command.inBuild}
		if option.stem != "" {
			risky.Deny = rule.ForArgument(scope, option.stem).WithTool(allow.Tool())
		}
		open = append(open, risky)
	}
	return open
}

// openExample returns a call with the option that allow matches and that no deny does.
func openExample(set *rule.Set, allow rule.Rule, slots []optionSlot, option riskyOption) (rule.Call, bool) {
	for _, slot := range slots {
		for _, spelling := range option.spellings {
			call := rule.Call{Tool: allow.Tool(), Input: slot.before + " " + spelling + slot.after}
			if allow.Matches(rule.Allow, call, set.Place()) != rule.Yes {
				continue
			}
			if denied, _ := set.Matches(rule.Deny, call); denied != rule.Yes {
				return call, true
			}
		}
	}
	return rule.Call{}, false
}

// missingSubcommand returns the words that must follow args to reach one of the command's subcommands.
func (c riskyCommand) missingSubcommand(args []string) (missing []string, reached bool) {
	if len(c.subcommands) == 0 {
		return nil, true
	}
	// Options may stand before the subcommand, and a word after an option may be its value.
	for from := 0; from <= len(args); from++ {
		rest := args[from:]
		for _, subcommand := range c.subcommands {
			want := strings.Fields(subcommand)
			if shared := min(len(want), len(rest)); slices.Equal(want[:shared], rest[:shared]) {
				isSafe := len(rest) > shared && slices.Contains(c.safeAfter, rest[shared])
				return want[shared:], !isSafe
			}
		}
		mayBeValue := from > 0 && strings.HasPrefix(args[from-1], "-")
		if len(rest) > 0 && !strings.ContainsAny(rest[0][:1], "-+") && !mayBeValue {
			break
		}
	}
	return nil, false
}
