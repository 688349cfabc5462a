// Package check finds, without starting Claude Code, what keeps a role from being
// locked down as the manifest says. It writes nothing, and the only programs that
// it runs are git and the configured hook.
package check

import (
	"context"
	"runtime"
	"sync"

	"fleet/internal/diag"
	"fleet/internal/hookcmd"
	"fleet/internal/manifest"
	"fleet/internal/parallel"
	"fleet/internal/plan"
	"fleet/internal/policy"
)

// Fleet is what a check starts from.
type Fleet struct {
	Manifest *manifest.Manifest
	// Options are the resolved ones.
	Options manifest.Options
	// Roles are those to check, and Plan is what a sync would do to the same roles.
	Roles []*policy.Role
	Plan  *plan.Plan
	// Whole adds the findings that are no one role's.
	Whole    bool
	Progress parallel.Progress
}

// Check looks at every role. It fails only if the manifest accepts a code that it
// cannot, or ctx ends; a file that cannot be read is a finding.
func (f Fleet) Check(ctx context.Context) (*Report, error) {
	if err := validateAccepts(f.Manifest.Roles); err != nil {
		return nil, err
	}
	c := newChecker(f.Manifest, f.Options)
	var hookErr error
	var trying sync.WaitGroup
	trying.Go(func() { hookErr = hookcmd.Try(ctx, f.Options.Hook) })

	subjects := make([]*subject, len(f.Roles))
	parallel.Each(ctx, len(f.Roles), runtime.GOMAXPROCS(0), f.Progress, func(i int) {
		s := c.subject(f.Roles[i])
		s.surroundings(ctx)
		s.rules()
		s.startUp()
		s.inSync(f.Plan.Roles[i])
		s.linkedWorktrees()
		s.layers, subjects[i] = nil, s
	})
	if ctx.Err() == nil {
		inGit(ctx, subjects)
	}
	if trying.Wait(); ctx.Err() != nil {
		return nil, errInterrupted
	}

	found := folder{}
	for i, s := range subjects {
		s.ownHook(hookErr, f.Plan.Roles[i])
		s.foldInto(found)
	}
	if f.Whole {
		for _, cause := range c.unlistedFolders(f.Plan.Left) {
			found.addForFleet(cause, f.Manifest.Roles)
		}
	}
	return found.report(), nil
}

var errInterrupted = diag.Errorf("interrupted before every role was checked")

// Outside returns what widens or disarms role from outside its rules, and the files
// that might and cannot be read. It runs no program.
func Outside(ctx context.Context, role *policy.Role, m *manifest.Manifest, options manifest.Options) (*Report, error) {
	s := newChecker(m, options).subject(role)
	if s.surroundings(ctx); ctx.Err() != nil {
		return nil, errInterrupted
	}
	s.ownFile()
	found := folder{}
	for _, c := range s.found {
		if t := codes[c.Code]; t.widens || t.final || c.Code == UnknownUser || c.Code == OutOfSync {
			found.add(c, role)
		}
	}
	return found.report(), nil
}

// surroundings looks at every file that Claude Code loads beside the role's rules.
func (s *subject) surroundings(ctx context.Context) {
	if s.userErr != nil {
		s.add(cause(UnknownUser, s.role.Pos, "its user's settings, agents and trust were not checked: %s", rootCause(s.userErr)).
			hint("%s", diag.HintOf(s.userErr)))
	}
	s.loadLayers()
	s.otherSettings()
	s.otherHooks()
	s.plugins()
	s.agentsAndSkills(ctx)
}

func (s *subject) foldInto(found folder) {
	for _, c := range s.found {
		found.add(c, s.role)
	}
}
