package fleet

import (
	"slices"

	"github.com/hashicorp/go-multierror"

	"fleet/internal/denylog"
	"fleet/internal/manifest"
	"fleet/internal/state"
)

// Logs are the logs of refusals that are to be read.
type Logs struct {
	*denylog.Logs
	// Path is where they are.
	Path string

	config Config
	globs  []string
}

// OpenLogs returns the logs gathered below the path from or, if that is empty, this
// host's. It needs no sound manifest, and for gathered logs none at all.
func OpenLogs(c Config, from string, filter denylog.Filter) (*Logs, error) {
	if from != "" {
		return &Logs{denylog.Gathered(from, filter), from, c, filter.Roles}, nil
	}
	_, options, err := locate(c)
	if err != nil {
		return nil, err
	}
	path := state.Dir(options.StateDir).Logs()
	return &Logs{denylog.Local(path, filter), path, c, filter.Roles}, nil
}

// Err returns what went wrong, once the logs have been read.
func (l *Logs) Err() error {
	return multierror.Append(l.Failures.Err(), l.requireRoles()).ErrorOrNil()
}

// requireRoles catches a misspelt role, which would otherwise look like a quiet one.
func (l *Logs) requireRoles() error {
	place, names := manifest.Source{Name: l.Path}, l.Roles()
	if place.RequireMatches(l.globs, names) == nil {
		return nil
	}
	if f, err := Open(l.config, nil); err == nil {
		place, names = f.Manifest.Source, append(names, manifest.Names(f.Manifest.Roles)...)
		slices.Sort(names)
	}
	return place.RequireMatches(l.globs, slices.Compact(names))
}
