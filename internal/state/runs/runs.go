// Package runs keeps track of the agents that fleet run has started.
//
// While a run goes on, it has a file in its role's log folder, and fleet run holds the kernel's lock on that file.
// The lock proves that the run is alive, in whichever container it is. To ask a run to end is to rename its file, so no
// process is ever signalled from here. A run that has ended has a record in place of that file.
//
// The role's user owns the folder, so nothing in it is taken on trust.
package runs

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"fleet/internal/policy"
	"fleet/internal/rule/lazyregexp"
	"fleet/internal/state"
	"fleet/internal/system/flock"
	"fleet/internal/system/safefile"
)

const (
	liveFolder    = "runs"
	recordsFolder = "records"
	fileSuffix    = ".json"
	// maxSize is above the size of a run that holds the largest policy.
	maxSize = 8 << 20
	// maxFiles bounds the work on a folder that the role's user has filled.
	maxFiles = 10_000
)

var validID = lazyregexp.New(`^[A-Za-z0-9_-]{1,64}$`)

// Start is what is known of a run as it starts.
type Start struct {
	ID string `json:"id"`
	// Build is the version of Claude Code.
	Build string `json:"build"`
	Dir   string `json:"dir"`
	// Pinned is what the run was given on its command line, and so cannot lose by a reload.
	Pinned policy.Policy `json:"pinned"`
	// Grants identifies the servers and the granting files that the run loaded as it started.
	Grants []string `json:"grants,omitempty"`
	// Variables names those that Claude Code inherited. One of them may later be declared a secret.
	Variables []string `json:"variables,omitempty"`
}

// registration is the content of a live run's file.
type registration struct {
	Start
	PID     int       `json:"pid"`
	Started time.Time `json:"started"`
	// Process is set only for a run that an earlier release started, which holds no lock. It tells the
	// process apart from a later one with the same ID.
	Process string `json:"process,omitempty"`
}

// Agent is what status shows of a run. Programs rely on its fields.
type Agent struct {
	ID      string    `json:"id"`
	PID     int       `json:"pid"`
	Dir     string    `json:"dir"`
	Started time.Time `json:"started"`
}

// liveFile is one file in the folder of live runs.
type liveFile struct {
	name string
	id   string
	// run is nil if the file cannot be read.
	run   *registration
	alive bool
}

// wasAskedToEnd reports whether the file has been renamed by a request.
func (l liveFile) wasAskedToEnd() bool { return l.name != l.id+fileSuffix }

// Folder is where one role's runs are kept.
type Folder struct {
	role string
	logs string
}

// Of returns the runs of a role.
func Of(dir state.Dir, role string) Folder {
	return Folder{role: role, logs: filepath.Join(dir.Logs(), role)}
}

// Path returns the folder that holds a file for each live run.
func (f Folder) Path() string { return filepath.Join(f.logs, liveFolder) }

func (f Folder) place(folder, name string) safefile.Place {
	return safefile.Place{Dir: f.logs, Name: folder + "/" + name}
}

// names lists one of the role's folders. It fails if there may be files that it cannot list.
func (f Folder) names(folder string) ([]string, error) {
	path := filepath.Join(f.logs, folder)
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	}
	dir, err := os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(maxFiles + 1) // An empty folder gives an error, and no names.
	if len(names) > maxFiles {
		return names, fmt.Errorf("%s is over the limit of %d files", path, maxFiles)
	}
	return names, nil
}

// liveFiles returns the files of the runs that have not finished.
func (f Folder) liveFiles() ([]liveFile, error) {
	names, err := f.names(liveFolder)
	var files []liveFile
	for _, name := range names {
		id, _, found := strings.Cut(name, fileSuffix)
		if found && validID().MatchString(id) {
			files = append(files, f.readLive(id, name))
		}
	}
	return files, err
}

func (f Folder) readLive(id, name string) liveFile {
	live := liveFile{id: id, name: name}
	file, err := f.place(liveFolder, name).Open()
	if err != nil {
		// A request may have renamed the file since it was listed.
		if renamed, found := f.requestName(id); found && !live.wasAskedToEnd() {
			return f.readLive(id, renamed)
		}
		return live
	}
	defer file.Close()
	live.alive = flock.IsHeld(file)
	var run registration
	if json.NewDecoder(io.LimitReader(file, maxSize)).Decode(&run) != nil {
		return live
	}
	live.run = &run
	if run.Process != "" && run.Process == identify(run.PID) {
		live.alive = true
	}
	return live
}

// Agents returns the runs that are alive, oldest first.
func (f Folder) Agents() ([]Agent, error) {
	agents := []Agent{}
	files, err := f.liveFiles()
	for _, file := range files {
		if file.alive && file.run != nil {
			agents = append(agents, Agent{ID: file.id, PID: file.run.PID, Dir: file.run.Dir, Started: file.run.Started})
		}
	}
	slices.SortFunc(agents, func(a, b Agent) int { return a.Started.Compare(b.Started) })
	return agents, err
}

// inLogs calls do with the role's log folder open. No path that do names can lead out of that folder.
func (f Folder) inLogs(do func(*os.Root) error) error {
	root, err := safefile.OpenDir(f.logs)
	if err != nil {
		return err
	}
	defer root.Close()
	return do(root)
}

// remove deletes a file. One that stays is tried again by a later run.
func (f Folder) remove(folder, name string) {
	_ = f.inLogs(func(root *os.Root) error { return root.Remove(folder + "/" + name) })
}
