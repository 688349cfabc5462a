package claude

import (
	"os"
	"slices"
	"strings"

	"fleet/internal/diag"
	"fleet/internal/rule"
)

// Option is a flag with its values, or an argument that is no flag.
type Option struct {
	// Name is the flag's long name, or "" for an argument that is no flag.
	Name   string
	Values []string
	// words are the arguments that pass the option on.
	words []string
}

// Arguments are the operator's or a launcher's arguments for a build, sorted out.
type Arguments struct {
	// Kept are the arguments to pass on.
	Kept []string
	// Options are the same arguments, flag by flag.
	Options []Option
	// Removed are the options that are not passed on.
	Removed []Option
	// Overrides names the removed flags that could have widened the role.
	Overrides []string
	// Denies are the rules that keep up what a removed option denied.
	Denies []rule.Rule
	// Headless means that the launch shows no dialogs.
	Headless bool
}

// SortArguments takes out what would override a role's policy, and fails on a flag that fleet does
// not know. The operator lets the flags in passed through.
func SortArguments(args, passed []string) (Arguments, error) {
	if err := CheckPassedFlags(passed); err != nil {
		return Arguments{}, err
	}
	options, err := parseOptions(args)
	if err != nil {
		return Arguments{}, err
	}
	var sorted Arguments
	for _, option := range options {
		effect := knownFlags[option.Name].effect
		switch {
		case option.Name == "", effect == harmless, slices.Contains(passed, option.Name):
			sorted.Kept = append(sorted.Kept, option.words...)
			sorted.Options = append(sorted.Options, option)
		case effect == unknownEffect:
			return Arguments{}, diag.Errorf("fleet does not know the flag %s, which could widen the role", option.Name).
				Hintf("if it is safe, give fleet run or fleet shim --pass-flag=%s", option.Name)
		default:
			sorted.remove(option)
		}
	}
	// With an override gone from between them, a flag and a "--" may have become neighbours.
	if _, err := parseOptions(sorted.Kept); err != nil {
		return Arguments{}, err
	}
	// A launcher that speaks stream-json need not pass --print.
	sorted.Headless = sorted.Has("--print") || sorted.Has("--input-format")
	return sorted, nil
}

// CheckPassedFlags fails unless the operator may let each of the flags through.
func CheckPassedFlags(passed []string) error {
	for _, name := range passed {
		if !strings.HasPrefix(name, "--") || name == "--" || strings.Contains(name, "=") {
			return diag.Errorf("--pass-flag takes the long name of a flag, not %q", name).
				Hintf("write it as in --pass-flag=--mcp-config")
		}
		if knownFlags[name].effect == replacesPolicy {
			return diag.Errorf("%s would override a role's policy, so --pass-flag cannot let it through", name).
				Hintf("put what the role needs in the manifest, and run fleet sync")
		}
	}
	return nil
}

// CanPass reports whether the operator may let an override through.
func CanPass(name string) bool { return knownFlags[name].effect == reachesOutside }

func (a *Arguments) remove(option Option) {
	a.Removed = append(a.Removed, option)
	if accepted, ok := acceptedValues[option.Name]; ok && slices.Equal(option.Values, []string{accepted}) {
		return
	}
	if !slices.Contains(a.Overrides, option.Name) {
		a.Overrides = append(a.Overrides, option.Name)
	}
}

// Has reports whether the flag with this long name is passed on.
func (a Arguments) Has(name string) bool {
	return slices.ContainsFunc(a.Options, func(option Option) bool { return option.Name == name })
}

// parseOptions divides arguments as a build does.
func parseOptions(args []string) ([]Option, error) {
	var options []Option
	for len(args) > 0 {
		switch {
		case args[0] == "--":
			return append(options, Option{words: args}), nil
		case !looksLikeFlag(args[0]):
			options = append(options, Option{words: args[:1]})
			args = args[1:]
		default:
			option, rest, err := parseFlag(splitShortFlags(args))
			if err != nil {
				return nil, err
			}
			options = append(options, option)
			args = rest
		}
	}
	return options, nil
}

func looksLikeFlag(arg string) bool { return len(arg) > 1 && arg[0] == '-' }

// splitShortFlags rewrites a first argument that holds more than one short flag, such as -cp, or a
// short flag and its value, such as -rID.
func splitShortFlags(args []string) []string {
	first := args[0]
	long, isShort := shortFlags[first[1]]
	if _, isKnown := knownFlags[first]; isKnown || !isShort || len(first) == 2 {
		return args
	}
	if knownFlags[long].takes == noValue {
		return append([]string{first[:2], "-" + first[2:]}, args[1:]...)
	}
	return append([]string{long + "=" + first[2:]}, args[1:]...)
}

// parseFlag takes a flag and its values from the start of args.
func parseFlag(args []string) (option Option, rest []string, err error) {
	name, value, joined := strings.Cut(args[0], "=")
	if len(name) == 2 && !joined && shortFlags[name[1]] != "" {
		name = shortFlags[name[1]]
	}
	rest = args[1:]
	if joined {
		return Option{Name: name, Values: []string{value}, words: args[:1]}, rest, nil
	}
	known, isKnown := knownFlags[name]
	if !isKnown {
		// If the flag took the "--" for its value, the build would read what follows as flags.
		if len(rest) > 0 && rest[0] == "--" {
			return Option{}, nil, diag.Errorf("fleet cannot tell whether %s takes the -- after it as a value", name).
				Hintf("put another flag between them")
		}
		known.takes = optionalValue
	}
	count := known.takes.countValues(rest)
	option = Option{Name: name, Values: rest[:count], words: args[:1+count]}
	if count > 0 && looksLikeFlag(rest[0]) {
		// Joined to its flag, a value cannot be read as a flag, whatever comes before it.
		option.words = nil
		for _, value := range option.Values {
			option.words = append(option.words, name+"="+value)
		}
	}
	return option, rest[count:], nil
}

// countValues returns how many of the arguments after a flag belong to it.
func (takes arity) countValues(rest []string) int {
	if takes == noValue || len(rest) == 0 || (takes == optionalValue && looksLikeFlag(rest[0])) {
		return 0
	}
	count := 1
	for takes == manyValues && count < len(rest) && !looksLikeFlag(rest[count]) {
		count++
	}
	return count
}

// AppendFlags add text to the system prompt of the main agent, and to that of subagents.
// Each has a twin that ends in -file.
var AppendFlags = []string{"--append-system-prompt", "--append-subagent-system-prompt"}

// TakeAppended takes one of [AppendFlags] and its twin out of the arguments, and returns the text that they add.
// A build takes only one of them.
func (a *Arguments) TakeAppended(flag string) (text string, err error) {
	var kept []string
	var options []Option
	for _, option := range a.Options {
		switch {
		case option.Name == flag && len(option.Values) == 1:
			text += "\n\n" + option.Values[0]
		case option.Name == flag+"-file" && len(option.Values) == 1:
			data, err := os.ReadFile(option.Values[0])
			if err != nil {
				return "", err
			}
			text += "\n\n" + string(data)
		default:
			kept = append(kept, option.words...)
			options = append(options, option)
		}
	}
	a.Kept = kept
	a.Options = options
	return text, nil
}
