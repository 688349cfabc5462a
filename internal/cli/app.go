package cli

import (
	"cmp"
	"os"

	"github.com/spf13/pflag"

	"fleet/internal/fleet"
	"fleet/internal/policy"
)

// app is what every command works with. A command is a function that takes it, not a method.
type app struct {
	*output
	// flags are those of the running command, the global ones included.
	flags *pflag.FlagSet
}

// config returns what the global flags say about where the fleet is.
func (a *app) config() fleet.Config {
	path, _ := a.flags.GetString("manifest")
	return fleet.Config{
		Manifest: cmp.Or(path, os.Getenv("FLEET_MANIFEST")),
		Flags:    a.flags,
		Progress: a.progress,
		Waiting:  func(holder string) { a.notef("waiting: %s", holder) },
	}
}

// open is fleet.Open, with the manifest's warnings printed.
func (a *app) open(globs []string) (*fleet.Fleet, error) {
	f, err := fleet.Open(a.config(), globs)
	if err == nil {
		a.warn(f.Manifest.Warnings...)
	}
	return f, err
}

// openOne is open for a command that acts on exactly one role.
func (a *app) openOne(glob string) (*fleet.Fleet, *policy.Role, error) {
	f, err := a.open([]string{glob})
	if err != nil {
		return nil, nil, err
	}
	role, err := f.OnlyRole()
	return f, role, err
}
