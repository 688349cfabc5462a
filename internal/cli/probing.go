package cli

import (
	"context"
	"errors"
	"io/fs"
	"runtime"
	"slices"
	"time"

	"github.com/hashicorp/go-multierror"
	"github.com/spf13/cobra"

	"fleet/internal/claude"
	"fleet/internal/diag"
	"fleet/internal/parallel"
	"fleet/internal/policy"
	"fleet/internal/probe"
	"fleet/internal/verify"
)

// addClaudeFlag adds the flag that the manifest's options resolve by its name.
func addClaudeFlag(cmd *cobra.Command) {
	cmd.Flags().String("claude", "", "the `PATH` of Claude Code (default: claude, on PATH)")
}

// probeFlags are those of every command that questions a build.
type probeFlags struct {
	jobs    int
	timeout time.Duration
	json    bool
}

func (p *probeFlags) addTo(cmd *cobra.Command) {
	const most = 8 // Each job is two builds, of some hundred megabytes each.
	addClaudeFlag(cmd)
	cmd.Flags().IntVarP(&p.jobs, "jobs", "j", min(runtime.GOMAXPROCS(0), most), "probe `N` roles at once")
	cmd.Flags().DurationVar(&p.timeout, "timeout", probe.DefaultTimeout, "how long Claude Code gets for each answer")
	cmd.Flags().BoolVar(&p.json, "json", false, "print JSON")
}

// probed is what came of probing one role.
type probed[T any] struct {
	role   *policy.Role
	result T
	err    error
}

// probeRoles calls ask for each selected role, side by side. A role's own failure
// is in its result.
func probeRoles[T any](ctx context.Context, a *app, f *fleet, flags probeFlags, ask func(verify.Prober, *policy.Role) (T, error)) ([]probed[T], error) {
	if flags.jobs < 1 || flags.timeout <= 0 {
		return nil, errors.New("--jobs and --timeout must be more than 0")
	}
	if len(f.roles) == 0 {
		return nil, diag.Errorf("there is no role to probe on the host %q", f.options.Host).Hintf("--host NAME acts as another host")
	}
	path, err := claude.Find(f.options.Claude)
	if err != nil {
		return nil, err
	}
	prober := verify.Prober{Claude: path, Hook: f.options.Hook, ManagedDir: f.options.ManagedDir, Timeout: flags.timeout}
	all := make([]probed[T], len(f.roles))
	parallel.Each(ctx, len(all), flags.jobs, a.progress("probing"), func(i int) {
		result, err := ask(prober, f.roles[i])
		all[i] = probed[T]{f.roles[i], result, err}
	})
	if ctx.Err() != nil {
		return nil, errors.New("interrupted; nothing was left running")
	}
	return all, nil
}

// probeErrors gathers the roles' failures, and gives one that several share once.
func probeErrors[T any](all []probed[T]) error {
	var distinct []error
	names := map[string][]string{}
	for _, p := range all {
		if p.err == nil {
			continue
		}
		if names[p.err.Error()] == nil {
			distinct = append(distinct, p.err)
		}
		names[p.err.Error()] = append(names[p.err.Error()], p.role.Name)
	}
	var gathered *multierror.Error
	for _, err := range distinct {
		// It is not wrapped, or its parts would be shown one by one, without the names.
		gathered = multierror.Append(gathered, diag.Errorf("%s: %v", diag.Names(names[err.Error()]), err).Hintf("%s", probeHint(err)))
	}
	return gathered.ErrorOrNil()
}

func probeHint(err error) string {
	if hint := diag.HintOf(err); hint != "" {
		return hint
	}
	is := func(target error) bool { return errors.Is(err, target) }
	switch {
	case is(probe.ErrTimeout):
		return "check that --claude names Claude Code; on a busy machine, lower --jobs or raise --timeout"
	case slices.ContainsFunc([]error{probe.ErrExited, probe.ErrProtocol}, is):
		return "check that --claude names Claude Code 2.1.282 or later; if it does, that build needs a newer fleet"
	case is(fs.ErrPermission):
		return "the role's user must be able to run Claude Code, and to enter the role's folder and TMPDIR"
	}
	return ""
}

func errorText(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}
