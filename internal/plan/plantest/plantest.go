// Package plantest gives the tests of plan and apply a real fleet in a temporary folder.
package plantest

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"fleet/internal/apply"
	"fleet/internal/manifest"
	"fleet/internal/plan"
	"fleet/internal/policy"
	"fleet/internal/state"
)

// Fleet is a manifest, its roles' folders and its state. Its methods fail the test on an unexpected error.
type Fleet struct {
	// Dir is the manifest's folder.
	Dir     string
	Options manifest.Options
	// Files are what each role is to have besides its settings. If it is nil, the manifest says.
	Files []plan.WantedFile

	t *testing.T
}

// File is what a file holds, and its mode.
type File struct {
	Text string
	Mode fs.FileMode
}

// New returns a fleet that was never synced, with text as its manifest.
func New(t *testing.T, text string) *Fleet {
	t.Helper()
	t.Setenv("HOME", t.TempDir())
	t.Setenv("CLAUDE_CONFIG_DIR", "")
	f := &Fleet{t: t}
	dir, err := filepath.EvalSymlinks(t.TempDir())
	f.Must(err)
	f.Dir = dir
	f.Options = manifest.Options{
		Hook:       manifest.DefaultHook(),
		StateDir:   filepath.Join(dir, manifest.StateDirName),
		ManagedDir: t.TempDir(),
	}
	f.Write(manifest.FileName, text)
	return f
}

// Must fails the test if err is not nil.
func (f *Fleet) Must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

// Write writes the file at path, which starts at the manifest's folder.
func (f *Fleet) Write(path, text string) {
	f.t.Helper()
	path = filepath.Join(f.Dir, path)
	f.Must(os.MkdirAll(filepath.Dir(path), 0o750))
	f.Must(os.WriteFile(path, []byte(text), 0o600))
}

// Snapshot returns every file below folder, by its path from there.
func (f *Fleet) Snapshot(folder string) map[string]File {
	f.t.Helper()
	files := map[string]File{}
	root := os.DirFS(filepath.Join(f.Dir, folder))
	f.Must(fs.WalkDir(root, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		data, err := fs.ReadFile(root, path)
		files[path] = File{Text: string(data), Mode: info.Mode()}
		return err
	}))
	return files
}

// Manifest reads the manifest as it is now.
func (f *Fleet) Manifest() *manifest.Manifest {
	f.t.Helper()
	m, err := manifest.Source{Name: filepath.Join(f.Dir, manifest.FileName), Dir: f.Dir}.Load()
	f.Must(err)
	return m
}

// State returns the fleet's state directory.
func (f *Fleet) State() state.Dir { return state.Dir(f.Options.StateDir) }

// Record reads the record as it is now.
func (f *Fleet) Record() *state.Record {
	f.t.Helper()
	record, err := f.State().ReadRecord()
	f.Must(err)
	return record
}

// Plan plans a sync of every role. Of s, the caller sets only the switches, such as Force.
func (f *Fleet) Plan(s plan.Sync) *plan.Plan {
	f.t.Helper()
	s.Manifest = f.Manifest()
	s.Roles = s.Manifest.Roles
	s.Options = f.Options
	s.Record = f.Record()
	if f.Files != nil {
		listed := func(*policy.Role) []plan.WantedFile { return f.Files }
		s.Kinds = []plan.KindRow{{Name: "skill", Files: listed}}
	}
	p, err := s.Plan(f.t.Context())
	f.Must(err)
	return p
}

// PlanRollback plans to undo the newest entry of the history.
func (f *Fleet) PlanRollback(force bool) *plan.Plan {
	f.t.Helper()
	entry, err := f.State().Entry(0)
	f.Must(err)
	return plan.Rollback(entry, f.Record(), nil, force)
}

// Begin takes the mutex, recovers the state, and returns p ready to be applied. The caller closes its store.
func (f *Fleet) Begin(p *plan.Plan) apply.Run {
	f.t.Helper()
	store, err := f.State().Acquire(f.t.Context(), state.Wait{})
	f.Must(err)
	record, err := store.Recover()
	f.Must(err)
	return apply.Run{Plan: p, Store: store, Record: record, Header: state.Header{Command: "sync"}}
}

// Apply carries out p, and fails the test if any of it fails.
func (f *Fleet) Apply(p *plan.Plan) {
	f.t.Helper()
	run := f.Begin(p)
	defer run.Store.Close()
	_, err := run.Apply(f.t.Context())
	f.Must(err)
	f.Must(p.Err())
}

// Sync plans and applies a plain sync.
func (f *Fleet) Sync() {
	f.t.Helper()
	f.Apply(f.Plan(plan.Sync{}))
}
