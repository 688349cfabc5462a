package fleet

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"fleet/internal/claude"
	"fleet/internal/confine"
	"fleet/internal/diag"
	"fleet/internal/policy"
	"fleet/internal/rule"
	"fleet/internal/system/realpath"
)

// gatherInstructions adds to the system prompt what the build would not load by itself, and tells a confined agent
// of its sandbox. The text goes in a file, since it may not fit on a command line.
func (r *Run) gatherInstructions(context.Context) error {
	text, err := r.instructionsElsewhere()
	if err != nil {
		return err
	}
	if briefing := confine.Briefing(r.Policy, claude.SandboxLaunch(r.Dir, r.User)); briefing != "" {
		text = strings.TrimLeft(text+"\n\n"+briefing, "\n")
	}
	if text == "" {
		return nil
	}
	if r.relay != nil {
		r.relay.Instructions = text
	}
	for _, flag := range claude.AppendFlags {
		theirs, err := r.Args.TakeAppended(flag)
		if err != nil {
			return err
		}
		path, err := r.fleet.State().WriteInstructionsOfRun(r.Role.Name, text+theirs)
		if err != nil {
			return diag.Errorf("cannot write the instructions, so %s was not started: %w", r.Role.Name, err).
				Hintf(logFolderHint)
		}
		r.InstructionFlags = append(r.InstructionFlags, flag+"-file", path)
	}
	return nil
}

// instructionsElsewhere returns, for a start in another folder, the role's instructions, and that folder's if the
// role was synced with checkout_instructions.
func (r *Run) instructionsElsewhere() (string, error) {
	if !r.Elsewhere {
		return "", nil
	}
	var instructions claude.Instructions
	if err := instructions.AddRole(r.Role.Dir, r.User.Home); err != nil {
		return "", err
	}
	if r.checkoutInstructions {
		if err := instructions.AddCheckout(r.Dir, r.isClosed); err != nil {
			return "", err
		}
	}
	r.Warnings = append(r.Warnings, instructions.Warnings...)
	return instructions.Text(), nil
}

// isClosed reports whether a checkout's instructions may not bring in a file of that checkout.
func (r *Run) isClosed(path string) bool {
	// Git's own files are not the checkout's text, and a CI job keeps its token there.
	isGitFolder := func(name string) bool { return strings.EqualFold(name, ".git") }
	if slices.ContainsFunc(strings.Split(strings.TrimPrefix(path, r.Dir), string(filepath.Separator)), isGitFolder) {
		return true
	}
	workspace := claude.SandboxLaunch(r.Dir, r.User)
	if r.Policy.Confine != nil {
		hides := func(hidden string) bool { return realpath.Within(workspace.Path(hidden), path) }
		if slices.ContainsFunc(r.Policy.Confine.List(policy.ConfineHide), hides) {
			return true
		}
	}
	denies := slices.Concat(r.Policy.Deny, r.Args.Denies, workspace.DeniesAbove(r.Policy.Deny))
	rules := rule.NewSet(nil, denies, nil, claude.PlaceAt(r.Dir, r.User.Home))
	denied, _ := rules.Matches(rule.Deny, rule.Call{Tool: "Read", Input: path})
	return denied != rule.No
}
