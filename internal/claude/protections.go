package claude

import (
	"slices"
	"strings"

	"fleet/internal/diag"
	"fleet/internal/rule"
)

// restrictedTools are those that restricted mode takes away.
var restrictedTools = rule.ParseAll("Bash", "PowerShell", "REPL", "Monitor", "Workflow", "WebFetch")

// protectingVariables are the variables that a launch leaves out, and that may have protected the user.
var protectingVariables = []string{scrubVar, ShellPrefixVar, restrictedVar}

// planModeHint is the way out for a launcher that asks for the mode plan.
const planModeHint = "leave it out, and use a role that may only read"

// KeepProtections looks at the flags and variables that the launch leaves out. Where one of them
// protected the user, it adds denies that do the same, or fails if none would.
func (l *Launch) KeepProtections(getenv func(string) string) error {
	for _, name := range protectingVariables {
		if err := l.keepVariable(name, getenv(name)); err != nil {
			return err
		}
	}
	for _, option := range l.Args.Removed {
		if err := l.keepOption(option); err != nil {
			return err
		}
	}
	return nil
}

func (l *Launch) keepVariable(name, value string) error {
	const confineHint = "give the role confine: true, or start fleet without the variable"
	isConfined := l.Policy.Confine != nil
	switch {
	case name == scrubVar && isOnText(value) && !isConfined:
		return l.lostProtection(name, "hides credentials from commands").Hintf(confineHint)
	case name == ShellPrefixVar && value != "" && !isConfined:
		return l.lostProtection(name, "may confine commands").Hintf(confineHint)
	case name == restrictedVar && isOnText(value):
		return l.keepRestricted(name)
	}
	return nil
}

func isOnText(value string) bool {
	return !slices.Contains([]string{"", "0", "false", "no", "off"}, strings.ToLower(strings.TrimSpace(value)))
}

func (l *Launch) keepOption(option Option) error {
	switch {
	case option.Name == "--restricted":
		return l.keepRestricted(option.Name)
	case len(option.Values) == 0:
		return nil
	case option.Name == "--permission-mode" && option.Values[0] == "plan":
		return l.lostProtection("--permission-mode plan", "keeps the agent from making changes").
			Hintf(planModeHint)
	case option.Name == "--settings", option.Name == "--managed-settings":
		return l.KeepSettings(option.Name, option.Values[0])
	}
	return nil
}

func (l *Launch) lostProtection(source, protection string) *diag.Problem {
	return diag.Errorf("%s %s, and fleet cannot pass it on, so %s was not started", source, protection, l.Role.Name)
}

func (l *Launch) keepRestricted(source string) error {
	for _, r := range l.Policy.Allow {
		anchor, _, hasPath := r.Anchor()
		isInside := hasPath && (anchor == rule.ProjectAnchor || anchor == rule.NoAnchor)
		if r.IsPath() && !isInside {
			return l.lostProtection(source, "keeps the file tools in the working folders").
				Hintf("leave it out, or use a role that does not allow %s", r)
		}
	}
	l.Args.Denies = append(l.Args.Denies, restrictedTools...)
	return nil
}
