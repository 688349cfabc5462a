package claude

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"fleet/internal/jsonedit"
	"fleet/internal/parallel"
	"fleet/internal/policy"
	"fleet/internal/system/git"
	"fleet/internal/system/realpath"
)

// Reader reads what a build would load for a role: settings, agents, skills and MCP
// servers. It reads a file that roles share once, and is safe for many goroutines.
type Reader struct {
	managedDir  string
	managed     func() Layers
	layers      parallel.Memo[layerFile, *Layer]
	states      parallel.Memo[User, userState]
	definitions parallel.Memo[string, *Definitions]
	mcpFiles    parallel.Memo[string, []MCPFile]
	imports     parallel.Memo[string, []Import]
	realPaths   realpath.Cache
	roots       git.Roots
	projects    parallel.Memo[string, string]
}

type layerFile struct {
	scope Scope
	path  string
}

type userState struct {
	state State
	err   error
	// env is nil if the state sets no variable.
	env *Layer
}

// NewReader returns a reader that finds managed settings in managedDir.
func NewReader(managedDir string) *Reader {
	r := &Reader{managedDir: managedDir}
	r.managed = sync.OnceValue(r.readManaged)
	return r
}

// Layers returns the settings that a plain start in dir loads for user. A file that is
// missing or empty is left out, and so are the files of a user with no home.
func (r *Reader) Layers(dir string, user User) Layers {
	var layers Layers
	if user.Home != "" {
		layers = append(layers, r.userState(user).env)
		// For a role in its user's home, the two are one file.
		if r.RealPath(user.Dir()) != filepath.Join(r.RealPath(dir), ".claude") {
			layers = append(layers, r.layers.Get(layerFile{UserScope, user.SettingsPath()}, layerFile.read))
		}
	}
	layers = append(layers, ReadLayer(ProjectScope, filepath.Join(dir, policy.SettingsFile)))
	for _, path := range localFilesIn(r.RealPath(dir), r.Project(dir)) {
		layers = append(layers, r.layers.Get(layerFile{LocalScope, path}, layerFile.read))
	}
	return append(withoutMissing(layers), r.Managed()...)
}

// Managed returns the managed settings, which every start loads.
func (r *Reader) Managed() Layers { return r.managed() }

func (r *Reader) readManaged() Layers {
	var layers Layers
	paths, err := ManagedFiles(r.managedDir)
	if err != nil && !Absent(err) {
		layers = append(layers, unreadableLayer(ManagedScope, r.managedDir, err))
	}
	for _, path := range paths {
		layers = append(layers, ReadLayer(ManagedScope, path))
	}
	return slices.Clip(withoutMissing(layers))
}

func withoutMissing(layers Layers) Layers {
	return slices.DeleteFunc(layers, func(l *Layer) bool { return l == nil })
}

// State returns the user's .claude.json.
func (r *Reader) State(user User) (State, error) {
	read := r.userState(user)
	return read.state, read.err
}

func (r *Reader) userState(user User) userState {
	return r.states.Get(user, func(user User) userState {
		state, err := user.ReadState()
		read := userState{state: state, err: err}
		switch {
		case err != nil:
			read.env = unreadableLayer(StateScope, user.StatePath(), err)
		case state.Env != nil:
			onlyEnv := jsonedit.Encode(map[string]json.RawMessage{"env": state.Env})
			read.env = NewLayer(StateScope, user.StatePath(), onlyEnv)
		}
		return read
	})
}

// Project is [Project], remembered for each repository.
func (r *Reader) Project(dir string) string {
	dir = r.RealPath(dir)
	if root := r.roots.Of(dir); root != "" {
		return r.projects.Get(root, Project)
	}
	return dir
}

// Repository is [git.Root], with the folders on the way remembered.
func (r *Reader) Repository(dir string) string { return r.roots.Of(dir) }

// RealPath is [realpath.Of], with the folders on the way remembered.
func (r *Reader) RealPath(path string) string { return r.realPaths.Of(path) }

func (f layerFile) read() *Layer { return ReadLayer(f.scope, f.path) }

// ReadLayer reads one settings file. It returns nil for a file that is missing or empty.
func ReadLayer(scope Scope, path string) *Layer {
	switch data, err := ReadSmallFile(path); {
	case err != nil:
		return unreadableLayer(scope, path, err)
	case len(data) == 0:
		return nil
	default:
		return NewLayer(scope, path, data)
	}
}

// Absent reports whether err means that there is nothing for a build to load.
func Absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ELOOP)
}

// ReadSmallFile reads a file of at most [MaxSettingsSize]. It returns nothing for a file
// that is absent, and never opens a FIFO.
func ReadSmallFile(path string) ([]byte, error) {
	switch info, err := os.Stat(path); {
	case Absent(err):
		return nil, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file")
	case info.Size() > MaxSettingsSize:
		return nil, fmt.Errorf("it is over the limit of %d MiB", MaxSettingsSize>>20)
	}
	return ReadFile(path)
}

// readDoc reads a small JSON file. One that is absent holds an empty object.
func readDoc(path string) (*jsonedit.Doc, error) {
	data, err := ReadSmallFile(path)
	if err != nil {
		return nil, err
	}
	return jsonedit.Parse(path, data)
}

// Ancestors returns dir and the folders above it, as far as top or else the root.
func Ancestors(dir, top string) []string {
	dirs := []string{dir}
	for dir != top && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
		dirs = append(dirs, dir)
	}
	return dirs
}
