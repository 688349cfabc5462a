package fleet

import (
	"context"
	"slices"

	"github.com/hashicorp/go-multierror"

	"fleet/internal/diag"
	"fleet/internal/hook/denylog"
	"fleet/internal/manifest"
	"fleet/internal/state"
)

// Logs are the logs of refusals that are to be read.
type Logs struct {
	*denylog.Logs
	// Path is where they are.
	Path string

	config Config
	filter denylog.Filter
	// gathered means that the logs are not this host's.
	gathered bool
}

// OpenLogs returns the logs gathered below the path from or, if that is empty, this
// host's. It needs no sound manifest, and for gathered logs none at all.
func OpenLogs(c Config, from string, filter denylog.Filter) (*Logs, error) {
	if from != "" {
		return &Logs{Logs: denylog.Gathered(from, filter), Path: from, config: c, filter: filter, gathered: true}, nil
	}
	_, options, err := locate(c)
	if err != nil {
		return nil, err
	}
	dir := state.Dir(options.StateDir)
	logs := denylog.Local(dir.Logs(), filter)
	// A record that cannot be read must not keep an operator from the log.
	if record, err := dir.ReadRecord(); err == nil {
		logs.Gaps = append(logs.Gaps, denylog.HookGaps(dir, record.Hooks(), filter)...)
	}
	return &Logs{Logs: logs, Path: dir.Logs(), config: c, filter: filter}, nil
}

// Follow gives visit each record of this host's logs, and then each new one, until ctx
// ends. It calls pause whenever it has caught up, with the problems that are new.
func (l *Logs) Follow(ctx context.Context, visit func(*denylog.Entry) error, pause func(diag.List) error) error {
	if err := l.requireRoles(); err != nil {
		return err
	}
	if err := l.RequireRun(); err != nil {
		return err
	}
	err := denylog.Follower{Dir: l.Path, Filter: l.filter, Known: l.Gaps, Visit: visit, Pause: pause}.Follow(ctx)
	if ctx.Err() != nil {
		return nil //nolint:nilerr // A signal is the usual way to end it.
	}
	return err
}

// RequireWhole returns an error if a refusal may be missing from the logs, so that
// having found none proves nothing.
func (l *Logs) RequireWhole() error {
	if len(l.Gaps) == 0 {
		return nil
	}
	return diag.Errorf("no refusal was found, but the logs may not hold them all").Hintf("mend what the warnings name")
}

// Err returns what went wrong, once the logs have been read.
func (l *Logs) Err() error {
	return multierror.Append(l.Failures.Err(), l.requireRoles()).ErrorOrNil()
}

// RequireRun catches a mistyped ID of a run, which would otherwise look like a run without refusals.
func (l *Logs) RequireRun() error {
	if l.filter.Run == "" || l.gathered {
		return nil
	}
	_, _, err := findRecord(l.config, l.filter.Roles, l.filter.Run)
	return err
}

func (l *Logs) requireRoles() error {
	return requireKnownRoles(l.config, l.Path, l.filter.Roles, l.Roles())
}

// requireKnownRoles catches a misspelt role, which would otherwise look like a quiet one.
// Each glob has to match a role of the manifest, or one of the names that were found at path.
func requireKnownRoles(c Config, path string, globs, names []string) error {
	place := manifest.Source{Name: path}
	if place.RequireMatches(globs, names) == nil {
		return nil
	}
	if f, err := Open(c, nil); err == nil {
		place = f.Manifest.Source
		names = slices.Concat(names, manifest.Names(f.Manifest.Roles))
		slices.Sort(names)
	}
	return place.RequireMatches(globs, slices.Compact(names))
}
