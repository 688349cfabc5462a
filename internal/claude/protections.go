package claude

import (
	"path/filepath"
	"slices"
	"strings"

	"fleet/internal/diag"
	"fleet/internal/rule"
)

// restrictedTools are those that restricted mode takes away.
var restrictedTools = rule.ParseAll("Bash", "PowerShell", "REPL", "Monitor", "Workflow", "WebFetch")

// sandboxLimits are the keys of a launcher's sandbox that may be tighter than a confined role's own.
var sandboxLimits = [][]string{
	{"sandbox", "credentials"},
	{"sandbox", "filesystem", "deny"},
	{"sandbox", "filesystem", "denyRead"},
	{"sandbox", "filesystem", "denyWrite"},
	{"sandbox", "network", "deny"},
	{"sandbox", "network", "deniedDomains"},
}

// KeepProtections looks at the flags and variables that the launch leaves out. Where one of them
// protected the user, it adds denies that do the same, or fails if none would.
func (l *Launch) KeepProtections(getenv func(string) string) error {
	if err := l.keepVariables(getenv); err != nil {
		return err
	}
	for _, option := range l.Args.Removed {
		if err := l.keepOption(option); err != nil {
			return err
		}
	}
	return nil
}

func (l *Launch) keepVariables(getenv func(string) string) error {
	const confineHint = "give the role confine: true, or start fleet without the variable"
	if l.Policy.Confine == nil && isOnText(getenv(scrubVar)) {
		return l.lostProtection(scrubVar, "hides credentials from commands").Hintf(confineHint)
	}
	if l.Policy.Confine == nil && getenv(ShellPrefixVar) != "" {
		return l.lostProtection(ShellPrefixVar, "may confine commands").Hintf(confineHint)
	}
	if isOnText(getenv(restrictedVar)) {
		return l.keepRestricted(restrictedVar)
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
			Hintf("leave it out, and use a role that may only read")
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

// KeepSettings takes the denies from a launcher's settings, which are JSON or the path of a file.
func (l *Launch) KeepSettings(source, value string) error {
	if value == "" {
		return nil
	}
	theirs, err := l.readLauncherSettings(source, value)
	if err != nil {
		return diag.Errorf("cannot tell what %s denies, so %s was not started: %w", source, l.Role.Name, err).
			Hintf("mend those settings, or leave them out")
	}
	if l.Policy.Confine == nil && IsTrue(theirs.Get("sandbox", "enabled")) {
		return l.lostProtection(source, "turns the sandbox on").Hintf("give the role confine: true")
	}
	for _, path := range sandboxLimits {
		if theirs.Get(path...).Exists() {
			return l.lostProtection(source, "sets "+strings.Join(path, ".")).
				Hintf("move that limit to the role's confine in the manifest")
		}
	}
	if theirs.Get("hooks", PreToolUse).Len() > 0 {
		return l.lostProtection(source, "has a PreToolUse hook that may refuse calls").
			Hintf("move the hook to the role's own settings file")
	}
	// Nobody is asked in a role, so a rule to ask is a deny.
	for _, list := range []string{"deny", "ask"} {
		for _, item := range theirs.Get("permissions", list).Items() {
			l.Args.Denies = append(l.Args.Denies, rule.Parse(item.Text()))
		}
	}
	return nil
}

func (l *Launch) readLauncherSettings(source, value string) (Settings, error) {
	data := []byte(value)
	if !strings.HasPrefix(strings.TrimSpace(value), "{") {
		source = value
		if !filepath.IsAbs(source) {
			source = filepath.Join(l.Dir, source)
		}
		content, err := ReadSmallFile(source)
		if err != nil {
			return Settings{}, err
		}
		data = content
	}
	return ParseSettings(source, data)
}
