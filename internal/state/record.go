package state

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"runtime"
	"slices"

	"fleet/internal/confine"
	"fleet/internal/diag"
	"fleet/internal/hook/hookcmd"
	"fleet/internal/parallel"
	"fleet/internal/policy"
	"fleet/internal/system/safefile"
)

// maxRecord is some two hundred times the record of 10,000 roles.
const maxRecord = 1 << 30

// Target is a role's settings file. The state knows a role by its folder, so a
// role keeps its past when it is renamed.
type Target struct {
	Role   string `json:"role"`
	Dir    string `json:"dir"`
	Follow bool   `json:"follow_symlinks,omitempty"`
}

// TargetOf returns the role's settings file.
func TargetOf(r *policy.Role) Target { return Target{r.Name, r.Dir, r.FollowSymlinks} }

// Place returns where the file is.
func (t Target) Place() safefile.Place {
	return safefile.Place{Dir: t.Dir, Name: policy.SettingsFile, Follow: t.Follow}
}

// Written is what fleet last wrote to one file.
type Written struct {
	Policy policy.Policy `json:"policy"`
	Hook   hookcmd.Hook  `json:"hook"`
	// Site is what the sandbox of a confined role was made from, besides the policy.
	Site *confine.Site `json:"site,omitempty"`
	// Origin says where the role was written.
	Origin Origin `json:"origin,omitzero"`
	// Fingerprint is that of bytes that are known to hold all of this.
	Fingerprint string `json:"seal,omitempty"`
}

// Origin is the manifest that a role was synced from. For a role of an included file it
// also holds what it takes to go on with the role while that file has a mistake.
type Origin struct {
	// Manifest is the top file, as [Dir.Shorten] gives it, and File the included one, from the top file's folder.
	Manifest string `json:"manifest"`
	File     string `json:"file,omitempty"`
	// Profiles holds the names that File defines, with spaces between them.
	Profiles  string `json:"profiles,omitempty"`
	User      string `json:"user,omitempty"`
	ConfigDir string `json:"config_dir,omitempty"`
	Retired   bool   `json:"retired,omitempty"`
	// Own has a line for each entry that File itself gave the role.
	Own string `json:"own,omitempty"`
}

// Holds reports whether w is of the same policy, hook, site and origin as other.
func (w *Written) Holds(other *Written) bool {
	return w.Hook == other.Hook && w.Origin == other.Origin && w.Policy.Equal(other.Policy) && w.Site.Equal(other.Site)
}

type recordLine struct {
	Target
	*Written
}

// Record is what fleet last wrote to every file.
type Record struct {
	// Warnings says what could not be read, and was done without.
	Warnings diag.List

	byDir map[string]recordLine
	dirty bool
	// killed is the entry of a process that never finished, less the files in unreached.
	killed    *Entry
	unreached []File
	// damaged holds the files that could not be decoded, and why.
	damaged map[string]error
}

// Get returns what was last written to the role in dir, or nil.
func (r *Record) Get(dir string) *Written { return r.byDir[dir].Written }

// Set records what t holds now; nil forgets it.
func (r *Record) Set(t Target, w *Written) {
	old := r.byDir[t.Dir]
	switch {
	case w == nil:
		r.dirty = r.dirty || old.Written != nil
		delete(r.byDir, t.Dir)
	case old.Target != t || old.Fingerprint != w.Fingerprint || !old.Holds(w):
		r.byDir[t.Dir], r.dirty = recordLine{t, w}, true
	}
}

// KilledEarly reports whether the last command was killed before it changed a file.
func (r *Record) KilledEarly() bool { return r.killed != nil && len(r.killed.Files) == 0 }

// Targets returns every recorded file, in order of path.
func (r *Record) Targets() []Target {
	targets := make([]Target, 0, len(r.byDir))
	for _, dir := range slices.Sorted(maps.Keys(r.byDir)) {
		targets = append(targets, r.byDir[dir].Target)
	}
	return targets
}

// Hooks returns the hook of every recorded file.
func (r *Record) Hooks() []hookcmd.Hook {
	hooks := make([]hookcmd.Hook, 0, len(r.byDir))
	for _, line := range r.byDir {
		hooks = append(hooks, line.Hook)
	}
	return hooks
}

// ReadRecord returns the record, with what a killed sync got done added to it.
func (d Dir) ReadRecord() (*Record, error) { return d.readRecord(nil) }

// ReadRecordOf is [Dir.ReadRecord] for the role in dir. It may leave out any other role,
// so that one role's start does not wait for the lines of all.
func (d Dir) ReadRecordOf(dir string) (*Record, error) {
	var quoted bytes.Buffer
	if err := newEncoder(&quoted).Encode(d.Shorten(dir)); err != nil {
		return nil, err
	}
	return d.readRecord(bytes.Trim(quoted.Bytes(), "\"\n"))
}

// readRecord decodes only the lines that hold text.
func (d Dir) readRecord(text []byte) (*Record, error) {
	if _, err := d.checkVersion(); err != nil {
		return nil, err
	}
	r := &Record{byDir: map[string]recordLine{}, damaged: map[string]error{}}
	if err := d.decodeRecord(recordName, text, r); err != nil {
		clear(r.byDir)
		r.doWithout(d, recordName, err)
		if errors.Is(err, fs.ErrPermission) {
			_ = d.decodeRecord(heldName, text, r) // Without it, a held role cannot be found.
		}
	}
	if name := d.pendingName(); name != "" {
		if entry, err := d.readEntry(name); err != nil {
			r.doWithout(d, name, err)
		} else {
			r.killed, r.unreached = entry, entry.settle(r, nil)
		}
	}
	return r, nil
}

func (r *Record) doWithout(d Dir, name string, err error) {
	if errors.Is(err, fs.ErrNotExist) {
		return
	}
	r.damaged[name] = err
	r.Warnings.Add(diag.Pos{File: d.path(name)}, "the state is corrupt or cannot be read: %w", err).
		Hintf("going on without it; hand edits will not be told from changes to the manifest")
}

func (d Dir) decodeRecord(name string, text []byte, r *Record) error {
	found, err := d.place(name).Read(maxRecord)
	if err != nil {
		return err
	}
	texts := slices.Collect(bytes.Lines(found.Data))
	lines := make([]recordLine, len(texts))
	parallel.Each(context.Background(), len(texts), runtime.GOMAXPROCS(0), nil, func(i int) {
		if bytes.Contains(texts[i], text) && json.Unmarshal(texts[i], &lines[i]) != nil {
			lines[i] = recordLine{}
		}
	})
	for i, line := range lines {
		if !bytes.Contains(texts[i], text) {
			continue
		}
		if line.Dir == "" || !line.valid() {
			return fmt.Errorf("line %d is not a role's record", i+1)
		}
		line.Dir = d.Expand(line.Dir)
		r.byDir[line.Dir] = line
	}
	return nil
}

func (w *Written) valid() bool {
	return w != nil && !slices.ContainsFunc(w.Policy.Settings, func(s policy.Setting) bool { return len(s.Path) == 0 || s.Value == nil }) &&
		!slices.ContainsFunc(w.Policy.Handlers, func(h policy.Handler) bool { return h.Body == nil })
}

// SaveRecord writes the record, if it has changed.
func (s *Store) SaveRecord(r *Record) error {
	if !r.dirty {
		return nil
	}
	err := s.writeRecord(recordName, r, 0o600)
	r.dirty = err != nil
	return err
}

// SaveHeld lets every user read the record of the roles whose files have a mistake, so that
// a role's own user can still run it. It leaves out settings and hooks, which can hold secrets.
func (s *Store) SaveHeld(r *Record, held func(*Written) bool) error {
	public := &Record{byDir: map[string]recordLine{}}
	for _, line := range r.byDir {
		if held(line.Written) {
			w := *line.Written
			w.Policy.Settings, w.Policy.Handlers = nil, nil
			public.Set(line.Target, &w)
		}
	}
	if len(public.byDir) == 0 {
		return s.root.RemoveAll(heldName)
	}
	return s.writeRecord(heldName, public, 0o644)
}

func (s *Store) writeRecord(name string, r *Record, mode fs.FileMode) error {
	const usualLine = 1024 // A buffer that grows by doubling would set a large sync's peak of memory.
	buf := bytes.NewBuffer(make([]byte, 0, usualLine*len(r.byDir)))
	enc := newEncoder(buf)
	for _, t := range r.Targets() {
		line := r.byDir[t.Dir]
		line.Dir = s.Shorten(line.Dir)
		if err := enc.Encode(line); err != nil {
			return err
		}
	}
	return s.place(name).Write(buf.Bytes(), mode)
}

func newEncoder(w io.Writer) *json.Encoder {
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	return enc
}
