// Package fleet holds the operations behind the commands. The files whose names start with "run" hold the steps
// of one [Run]. An operation prints nothing: its results and its warnings come back as values.
package fleet

import (
	"cmp"
	"errors"
	"io/fs"
	"os"

	"github.com/hashicorp/go-multierror"
	"github.com/spf13/pflag"

	"fleet/internal/diag"
	"fleet/internal/manifest"
	"fleet/internal/parallel"
	"fleet/internal/policy"
	"fleet/internal/state"
)

// Config says where the fleet is, and whom to tell while an operation takes its time.
type Config struct {
	// Manifest is the path that the operator named. If it is empty, the nearest
	// manifest from the current folder upward is used.
	Manifest string
	// Staged is a folder whose files are read in place of those beside the manifest. It may be empty.
	Staged string
	// Flags override the manifest's options of the same names.
	Flags *pflag.FlagSet
	// Progress returns what to call as a step, such as "reading", gets done. It may be nil.
	Progress func(step string) parallel.Progress
	// Waiting is told which process holds the state directory's mutex. It may be nil.
	Waiting func(holder string)
	// Committed is called once the operation has begun work that it must be left to end
	// by itself, such as writing files. It may be nil.
	Committed func()

	// early is nil unless the config comes from [Config.ReadingAhead].
	early func() earlyRecord
}

func (c Config) source() (manifest.Source, error) {
	if c.Manifest != "" {
		return manifest.At(c.Manifest)
	}
	return manifest.Find()
}

func (c Config) commit() {
	if c.Committed != nil {
		c.Committed()
	}
}

func (c Config) progress(step string) parallel.Progress {
	if c.Progress == nil {
		return nil
	}
	return c.Progress(step)
}

// Fleet is a manifest, its options as resolved, and the roles that were asked for.
type Fleet struct {
	Manifest *manifest.Manifest
	Options  manifest.Options
	// Roles are those of this host that match the globs given to Open.
	Roles []*policy.Role

	config Config
	globs  []string
	// refusedSettings holds the mistakes that [OpenDespiteSettings] went past.
	refusedSettings diag.List
	// record is the state's record as it was when it was first asked for.
	record *state.Record
}

// Open reads the manifest and selects the roles of this host that match globs, or
// all of them if there are no globs.
func Open(c Config, globs []string) (*Fleet, error) {
	src, parsed, err := c.parse()
	if err != nil {
		return nil, err
	}
	if err := parsed.RefusedSettings.Err(); err != nil {
		return nil, err
	}
	return c.resolve(src, parsed, globs)
}

// OpenDespiteSettings is [Open] for an operation that writes nothing of the manifest's, such as a run.
// It goes on if the top file's only mistakes are refused settings, which an upgrade can bring.
func OpenDespiteSettings(c Config, globs []string) (*Fleet, error) {
	src, parsed, err := c.parse()
	if err != nil {
		return nil, err
	}
	return c.resolve(src, parsed, globs)
}

// parse finds the manifest and reads its files.
func (c Config) parse() (manifest.Source, *manifest.Parsed, error) {
	src, err := c.source()
	if err != nil {
		return src, nil, err
	}
	if c.Staged != "" {
		if src.Files, err = src.StagedIn(c.Staged); err != nil {
			return src, nil, err
		}
	}
	parsed, err := src.ParseFiles()
	return src, parsed, err
}

// resolve reads the state if the manifest depends on it, puts the files together and selects the roles.
func (c Config) resolve(src manifest.Source, parsed *manifest.Parsed, globs []string) (*Fleet, error) {
	options, err := src.ResolveOptions(parsed.Options, c.Flags)
	if err != nil {
		return nil, err
	}
	f := &Fleet{Options: options, config: c, globs: globs, refusedSettings: parsed.RefusedSettings}

	record := &state.Record{}
	if parsed.NeedsState() {
		// A record that cannot be read holds no role. The operations that need it report its error.
		if read, err := f.readRecord(); err == nil {
			record = read
		}
	}
	f.Manifest = parsed.Resolve(ownersIn(record))
	if len(f.Manifest.Broken) > 0 {
		holdBrokenRoles(f.Manifest, record)
	}
	if f.Roles, err = f.Manifest.Select(options.Host, globs); err != nil {
		return nil, multierror.Append(f.Manifest.Err(), err)
	}
	return f, nil
}

// readRecord reads the record without taking the mutex, and only once.
func (f *Fleet) readRecord() (record *state.Record, err error) {
	if f.record == nil {
		f.record, err = f.State().ReadRecord()
	}
	return f.record, err
}

// State returns the fleet's state directory.
func (f *Fleet) State() state.Dir { return state.Dir(f.Options.StateDir) }

// OnlyRole returns the selected role, for an operation that acts on exactly one.
// The fleet must have been opened with one glob.
func (f *Fleet) OnlyRole() (*policy.Role, error) {
	if len(f.Roles) > 1 {
		return nil, diag.Errorf("%q matches %d roles", f.globs[0], len(f.Roles)).
			Hintf("name one of %s", diag.Names(manifest.Names(f.Roles)))
	}
	return f.Roles[0], nil
}

// HostWarnings catches a misspelt host, which would otherwise look like a fleet in sync.
func (f *Fleet) HostWarnings() diag.List {
	if len(f.Roles) > 0 || len(f.Manifest.Roles) == 0 {
		return nil
	}
	warning := diag.Errorf("no role is for the host %q", f.Options.Host).Hintf("--host NAME acts as another host")
	return diag.List{warning}
}

// locate finds the state without needing a sound manifest or, if the state
// exists, any manifest at all.
func locate(c Config) (manifest.Source, manifest.Options, error) {
	src, notFound := c.source()
	err := notFound
	if errors.Is(err, manifest.ErrNotFound) {
		src, err = manifest.At(manifest.FileName)
	}
	if err != nil {
		return src, manifest.Options{}, err
	}
	file := src.SalvageOptions()
	o, err := src.ResolveOptions(file, c.Flags)
	if err != nil || exists(o.StateDir) {
		return src, o, err
	}
	// A fleet that was never synced has no state. But a misspelt path must not look like one.
	isManifestsOwn := exists(src.Name) && o.StateDir == cmp.Or(file.StateDir, src.DefaultStateDir())
	switch {
	case isManifestsOwn:
		return src, o, nil
	case notFound != nil:
		return src, o, notFound
	}
	return src, o, diag.Errorf("the state directory %s does not exist", o.StateDir).
		Hintf("check --manifest and --state-dir")
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// ShortPath gives a path below the manifest's folder as the manifest would.
func ShortPath(src manifest.Source, path string) string {
	if rel, below := src.Below(path); below {
		return rel
	}
	return path
}
