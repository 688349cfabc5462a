package hookcmd

import (
	"path/filepath"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"fleet/internal/hook"
)

// Parse reports whether command is a registration of fleet's hook, and with what
// arguments. It is one if it runs a program called fleet-hook or the configured
// program, or is Line's own text for a program that has since been renamed.
// Claude Code drops unknown keys from handlers, so a marker key would not last.
func Parse(command, configured string) (Hook, bool) {
	words := firstCall(command)
	if len(words) == 0 {
		return Hook{}, false
	}
	flags := map[string]string{}
	for i := 1; i+1 < len(words); i += 2 {
		flags[words[i]] = words[i+1]
	}
	h := Hook{
		Program: words[0],
		Role:    flags["--role"],
		Log:     flags["--log"],
		Message: flags["--message"],
		Denies:  flags["--denies"],
	}
	named := filepath.Base(h.Program) == ProgramName || (configured != "" && h.Program == configured)
	return h, named || h.Line(hook.Event(flags["--event"])) == command
}

// ParseLine reports whether command is the very text that [Hook.Line] gives for
// event, unedited, and for which hook.
func ParseLine(command string, event hook.Event) (Hook, bool) {
	h, _ := Parse(command, "")
	return h, h.Line(event) == command
}

// firstCall returns the words of PROGRAM ARG…, where that is the whole command or
// the command begins a=$(PROGRAM ARG…). Anything else is somebody's own script.
func firstCall(command string) []string {
	// No system runs a longer command, and the parser recurses without limit.
	const longest = 128 << 10
	if len(command) > longest {
		return nil
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil || len(file.Stmts) == 0 {
		return nil
	}
	stmts := file.Stmts
	if inner := captured(stmts[0]); inner != nil {
		stmts = inner
	}
	call, ok := stmts[0].Cmd.(*syntax.CallExpr)
	if !ok || len(stmts) != 1 {
		return nil
	}
	// With no configuration, nothing is read or run, and variables are empty.
	config := &expand.Config{}
	words := make([]string, len(call.Args))
	for i, arg := range call.Args {
		fields, err := expand.Fields(config, arg)
		if err != nil {
			return words[:i]
		}
		words[i] = strings.Join(fields, " ")
	}
	return words
}

// captured returns the statements in a leading NAME=$(…), if there are any.
func captured(stmt *syntax.Stmt) []*syntax.Stmt {
	switch cmd := stmt.Cmd.(type) {
	case *syntax.BinaryCmd:
		return captured(cmd.X)
	case *syntax.CallExpr:
		if len(cmd.Args) > 0 || len(cmd.Assigns) != 1 || cmd.Assigns[0].Value == nil {
			return nil
		}
		if subst, ok := cmd.Assigns[0].Value.Parts[0].(*syntax.CmdSubst); ok && len(subst.Stmts) > 0 {
			return subst.Stmts
		}
	}
	return nil
}
