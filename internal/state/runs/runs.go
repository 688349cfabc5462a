// Package runs keeps track of the agents that fleet run has started.
//
// Each run has a file in its role's log folder. The run's hook ends it as soon as that
// file is gone, so to revoke a run is to rename its file, and no process is ever signalled.
// The role's user owns the folder, so nothing in it is taken on trust.
package runs

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"fleet/internal/jsonedit"
	"fleet/internal/policy"
	"fleet/internal/policy/change"
	"fleet/internal/state"
	"fleet/internal/system/safefile"
)

const (
	folderName    = "runs"
	liveSuffix    = ".json"
	revokedSuffix = ".revoked"
	// maxSize is above the size of a run that holds the largest policy.
	maxSize = 8 << 20
	// maxRuns bounds the work on a folder that the role's user has filled.
	maxRuns = 10_000
	// startingTime is how long a run's file is kept whatever its process looks like. While
	// fleet replaces itself with the build, the process passes for one that has ended.
	startingTime = time.Minute
)

// Run is one start of a role. Programs rely on the fields of [Agent].
type Run struct {
	Agent
	// Process tells the process apart from a later one with the same ID.
	Process string `json:"process"`
	// Pinned is what the run was given on its command line, and so cannot lose by a reload.
	Pinned policy.Policy `json:"pinned"`
	// Grants identifies the servers and the granting files that the run loaded as it started.
	Grants []string `json:"grants,omitempty"`
}

// Agent is what status shows of a run.
type Agent struct {
	PID     int       `json:"pid"`
	Dir     string    `json:"dir"`
	Started time.Time `json:"started"`
}

func (r Run) alive() bool { return r.Process != "" && r.Process == identify(r.PID) }

// Folder is where one role's runs are kept.
type Folder struct{ logs string }

// Of returns the runs of a role.
func Of(dir state.Dir, role string) Folder { return Folder{logs: filepath.Join(dir.Logs(), role)} }

// Path returns the folder that holds a file for each run.
func (f Folder) Path() string { return filepath.Join(f.logs, folderName) }

func (f Folder) place(name string) safefile.Place {
	return safefile.Place{Dir: f.logs, Name: folderName + "/" + name}
}

// Register records this process as the run called id, and returns the path of its file.
// It also removes the files of runs that have ended.
func (f Folder) Register(id, dir string, pinned policy.Policy, grants []string) (path string, err error) {
	if err := os.MkdirAll(f.Path(), 0o700); err != nil {
		return "", err
	}
	earlier, _ := f.all() // Those that cannot be listed only stay longer.
	for name, run := range earlier {
		if run != nil && time.Since(run.Started) > startingTime && !run.alive() {
			_ = os.Remove(f.place(name).Path()) // The next run tries again.
		}
	}
	run := Run{
		Agent:   Agent{PID: os.Getpid(), Dir: dir, Started: time.Now().UTC()},
		Process: identify(os.Getpid()),
		Pinned:  pinned,
		Grants:  grants,
	}
	place := f.place(id + liveSuffix)
	return place.Path(), place.Write(jsonedit.Encode(run), 0o600)
}

// all returns each run by the name of its file. One that cannot be read is nil. It fails if
// there may be runs that it cannot list.
func (f Folder) all() (map[string]*Run, error) {
	path := f.Path()
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return map[string]*Run{}, nil
	}
	dir, err := os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(maxRuns + 1) // An empty folder gives an error, and no names.
	if len(names) > maxRuns {
		err = fmt.Errorf("%s is over the limit of %d files", dir.Name(), maxRuns)
	}
	runs := map[string]*Run{}
	for _, name := range names {
		if suffix := filepath.Ext(name); suffix == liveSuffix || suffix == revokedSuffix {
			runs[name] = f.read(name)
		}
	}
	return runs, err
}

func (f Folder) read(name string) (run *Run) {
	if found, err := f.place(name).Read(maxSize); err != nil || json.Unmarshal(found.Data, &run) != nil {
		return nil
	}
	return run
}

// Agents returns the runs whose processes are alive, oldest first.
func (f Folder) Agents() ([]Agent, error) {
	agents := []Agent{}
	all, err := f.all()
	for _, run := range all {
		if run != nil && run.alive() {
			agents = append(agents, run.Agent)
		}
	}
	slices.SortFunc(agents, func(a, b Agent) int { return a.Started.Compare(b.Started) })
	return agents, err
}

// needsRevoking reports whether the run in the file called name is not revoked yet, and
// either cannot be read or holds something which the policy and the grants no longer give.
func needsRevoking(name string, run *Run, now policy.Policy, grants []string) bool {
	if filepath.Ext(name) != liveSuffix {
		return false
	}
	isLost := func(grant string) bool { return !slices.Contains(grants, grant) }
	return run == nil || change.Withdraws(run.Pinned, now) || slices.ContainsFunc(run.Grants, isLost)
}

// CountOutdated returns how many live runs [Folder.Revoke] would end.
func (f Folder) CountOutdated(now policy.Policy, grants []string) (count int, err error) {
	all, err := f.all()
	for name, run := range all {
		if run != nil && run.alive() && needsRevoking(name, run, now, grants) {
			count++
		}
	}
	return count, err
}

// Revoke ends each run that holds something which the policy and the grants no longer give, and each
// that cannot be read. It returns how many of those are alive.
func (f Folder) Revoke(now policy.Policy, grants []string) (ended int, err error) {
	all, err := f.all()
	for name, run := range all {
		if !needsRevoking(name, run, now, grants) {
			continue
		}
		// A run that starts meanwhile removes the files of those that have ended.
		if failure := f.rename(name, name+revokedSuffix); !errors.Is(failure, fs.ErrNotExist) {
			err = errors.Join(err, failure)
		}
		if run != nil && run.alive() {
			ended++
		}
	}
	return ended, err
}

// rename moves an entry itself, even if it is a symlink. It needs no room on the disk.
func (f Folder) rename(from, to string) error {
	root, err := safefile.OpenDir(f.logs)
	if err != nil {
		return err
	}
	defer root.Close()
	return root.Rename(folderName+"/"+from, folderName+"/"+to)
}
