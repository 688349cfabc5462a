package fleet

import (
	"context"
	"os"
	"slices"

	"fleet/internal/claude"
	"fleet/internal/diag"
)

// sortArguments sorts the caller's arguments into those that pass and those that would override the policy.
func (r *Run) sortArguments(context.Context) (err error) {
	r.Args, err = claude.SortArguments(r.options.Args, r.options.PassFlags)
	return err
}

// requireNoOverrides refuses the arguments that would override the policy or, if so asked, leaves them out.
func (r *Run) requireNoOverrides(context.Context) error {
	if overrides := r.Args.Overrides; len(overrides) > 0 {
		if !r.options.DropOverrides {
			return r.overrideError(overrides[0])
		}
		r.Warnings.Add(diag.Pos{}, "left out %s, which would override the policy of role %s",
			diag.Names(overrides), r.Role.Name)
	}
	// A wrapper that prints a line spoils the hook's answer.
	if os.Getenv(claude.ShellPrefixVar) != "" {
		r.Warnings.Add(diag.Pos{}, "left out the variable %s, which could keep fleet's hook from answering",
			claude.ShellPrefixVar)
	}
	return nil
}

func (r *Run) overrideError(flag string) error {
	problem := diag.Errorf("%s would override the policy of role %s", flag, r.Role.Name)
	if claude.CanPass(flag) {
		return problem.Hintf("--pass-flag=%s lets it through, and --drop-overrides leaves it out", flag)
	}
	return problem.Hintf("put what the role needs in the manifest, and run fleet sync; " +
		"--drop-overrides leaves such arguments out")
}

// keepProtections keeps whatever protected the user among the arguments, variables and files that are left out.
func (r *Run) keepProtections(context.Context) error {
	if err := r.KeepProtections(os.Getenv); err != nil {
		return err
	}
	warnings, err := r.KeepUserProtections(r.reader.Layers(r.Role.Dir, r.User))
	r.Warnings = append(r.Warnings, warnings...)
	r.UserLimits.AddDenies(r.Args.Denies, r.bareWorkspace())
	return err
}

// requireValidCommand builds the command line once, so that its errors come before the run is registered.
func (r *Run) requireValidCommand(context.Context) error {
	_, err := r.Command()
	return err
}

// Command returns the program and its arguments.
func (r *Run) Command() ([]string, error) {
	serverFlags, err := r.serverFlags()
	if err != nil {
		return nil, err
	}
	args, err := r.Arguments()
	return slices.Concat([]string{r.Program}, r.DenyFlags(), serverFlags, args), err
}
