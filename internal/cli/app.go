package cli

import (
	"cmp"
	"os"
	"slices"
	"sync/atomic"

	"github.com/spf13/pflag"

	"fleet/internal/diag"
	"fleet/internal/fleet"
	"fleet/internal/policy"
)

// app is what every command works with. A command is a function that takes it, not a method.
type app struct {
	*output
	// flags are those of the running command, the global ones included.
	flags *pflag.FlagSet
	// mistakes are the errors in included files. The command still runs, and fails once it is done.
	mistakes error
	// committed is set once the command has begun work that a signal must not cut off, such as writing files.
	committed atomic.Bool
}

// config returns what the global flags say about where the fleet is.
func (a *app) config() fleet.Config {
	path, _ := a.flags.GetString("manifest")
	staged, _ := a.flags.GetString("staged") // Only diff has this flag.
	return fleet.Config{
		Staged:    staged,
		Manifest:  cmp.Or(path, os.Getenv("FLEET_MANIFEST")),
		Flags:     a.flags,
		Progress:  a.progress,
		Committed: func() { a.committed.Store(true) },
		Waiting:   func(holder string) { a.notef("waiting: %s", holder) },
	}
}

// open is fleet.Open, with the manifest's warnings printed.
func (a *app) open(globs []string) (*fleet.Fleet, error) { return a.openWith(a.config(), globs) }

func (a *app) openWith(config fleet.Config, globs []string) (*fleet.Fleet, error) {
	f, err := fleet.Open(config, globs)
	if err != nil {
		return nil, err
	}
	a.warn(f.Manifest.Warnings...)
	a.mistakes = f.Manifest.Err()
	return f, nil
}

// openOne is open for a command that acts on exactly one role. It only warns of a mistake in an
// included file or of a refused setting, since the role goes on as it was last synced.
func (a *app) openOne(glob string) (*fleet.Fleet, *policy.Role, error) {
	return a.openOneWith(a.config(), glob)
}

func (a *app) openOneWith(config fleet.Config, glob string) (*fleet.Fleet, *policy.Role, error) {
	f, err := fleet.OpenDespiteSettings(config, []string{glob})
	if err != nil {
		return nil, nil, err
	}
	a.warn(f.Manifest.Warnings...)
	role, err := f.OnlyRole()
	if err != nil {
		return nil, nil, err
	}
	a.warn(f.HeldWarnings(role)...)
	return f, role, nil
}

// manifestFlag is --manifest. Like any flag it takes the last value, but it remembers the others.
type manifestFlag []string

func (m *manifestFlag) Type() string { return "string" }

func (m *manifestFlag) Set(path string) error {
	*m = append(*m, path)
	return nil
}

func (m *manifestFlag) String() string {
	if len(*m) == 0 {
		return ""
	}
	return (*m)[len(*m)-1]
}

// warnIfRepeated warns if the flag named several files, since all but the last are ignored.
func (m *manifestFlag) warnIfRepeated(a *app) {
	if len(slices.Compact(slices.Clone(*m))) > 1 {
		a.warn(diag.Errorf("--manifest is given more than once, and only %s is used", m).
			Hintf("to join files, list the others under include in the top one"))
	}
}
