package fleet

import (
	"context"
	"errors"
	"io/fs"
	"time"

	"github.com/hashicorp/go-multierror"

	"fleet/internal/claude"
	"fleet/internal/diag"
	"fleet/internal/parallel"
	"fleet/internal/plan"
	"fleet/internal/policy"
	"fleet/internal/verify"
	"fleet/internal/verify/probe"
)

// ProbeOptions are the options of every operation that asks a real Claude Code.
type ProbeOptions struct {
	// Jobs is how many roles are probed at once.
	Jobs int
	// Timeout is how long the build gets for each answer.
	Timeout time.Duration
	// Dir is the folder in which to probe each role, if that is not its own.
	Dir string
	// AsRun probes each role as fleet run starts it. Dir implies it.
	AsRun bool
}

// probed is what came of probing one role.
type probed[T any] struct {
	role   *policy.Role
	result T
	err    error
}

// probeRoles calls ask for each selected role, side by side. A role's own failure
// is in its result.
func probeRoles[T any](
	ctx context.Context, f *Fleet, o ProbeOptions, ask func(verify.Prober, *policy.Role) (T, error),
) ([]probed[T], error) {
	if o.Jobs < 1 || o.Timeout <= 0 {
		return nil, errors.New("--jobs and --timeout must be more than 0")
	}
	if len(f.Roles) == 0 {
		return nil, diag.Errorf("there is no role to probe on the host %q", f.Options.Host).
			Hintf("--host NAME acts as another host")
	}
	if _, err := otherFolder(f.Roles[0], o.Dir); err != nil {
		return nil, err
	}
	path, err := claude.Find(f.Options.Claude)
	if err != nil {
		return nil, err
	}
	shared := verify.Prober{
		Claude:     path,
		Hook:       f.Options.Hook,
		ManagedDir: f.Options.ManagedDir,
		Timeout:    o.Timeout,
		AsRun:      o.AsRun,
		Site:       plan.Sites(f.Manifest, f.Options),
		Actions:    f.Manifest.ActionNames(),
	}
	f.config.commit()
	all := make([]probed[T], len(f.Roles))
	parallel.Each(ctx, len(all), o.Jobs, f.config.progress("probing"), func(i int) {
		p := probed[T]{role: f.Roles[i]}
		prober := shared
		prober.Dir, p.err = otherFolder(p.role, o.Dir)
		if p.err == nil {
			p.result, p.err = ask(prober, p.role)
		}
		all[i] = p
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
		named := diag.Errorf("%s: %v", diag.Names(names[err.Error()]), err)
		gathered = multierror.Append(gathered, named.Hintf("%s", probeHint(err)))
	}
	return gathered.ErrorOrNil()
}

func probeHint(err error) string {
	if hint := diag.HintOf(err); hint != "" {
		return hint
	}
	switch {
	case errors.Is(err, probe.ErrTimeout):
		return "check that --claude names Claude Code; on a busy machine, lower --jobs or raise --timeout"
	case errors.Is(err, probe.ErrExited), errors.Is(err, probe.ErrProtocol):
		return "check that --claude names Claude Code 2.1.282 or later; if it does, that build needs a newer fleet"
	case errors.Is(err, fs.ErrPermission):
		return "the role's user must be able to run Claude Code, and to enter the role's folder and TMPDIR"
	}
	return ""
}
