package runs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"fleet/internal/jsonedit"
	"fleet/internal/system/flock"
)

const (
	// admissionTimeout is how long a run waits for others that are starting.
	admissionTimeout = time.Minute
	// restoreAttempts is how many polls in a row may fail to put a deleted file back.
	restoreAttempts = 3
)

// ErrTooMany means that the role already has as many live runs as its limit allows.
var ErrTooMany = errors.New("the role is at its limit of concurrent runs")

// Live is a run that this process has begun. It is safe for concurrent use.
type Live struct {
	folder Folder
	run    registration

	mutex sync.Mutex
	// file holds the lock. It is nil once the run is over.
	file           *os.File
	failedRestores int
	actions        []Action
}

// Begin registers a run, which is alive until it finishes or this process ends. It returns [ErrTooMany] if
// the role has that many concurrent runs already. A limit of 0 is none.
func (f Folder) Begin(ctx context.Context, start Start, concurrent int) (*Live, error) {
	if err := f.makeFolders(); err != nil {
		return nil, err
	}
	if concurrent > 0 {
		admission, err := f.lockAdmission(ctx)
		if err != nil {
			return nil, err
		}
		defer admission.Close()
	}
	files, err := f.liveFiles()
	if err != nil && concurrent > 0 {
		return nil, err
	}
	alive := 0
	for _, file := range files {
		if file.alive {
			alive++
		} else {
			f.recordLost(file)
		}
	}
	if concurrent > 0 && alive >= concurrent {
		return nil, ErrTooMany
	}
	live := &Live{folder: f, run: registration{Start: start, PID: os.Getpid(), Started: time.Now().UTC()}}
	if err := live.publish(); err != nil {
		return nil, err
	}
	return live, nil
}

func (f Folder) makeFolders() error {
	if err := os.MkdirAll(f.Path(), 0o700); err != nil {
		return err
	}
	return os.MkdirAll(filepath.Join(f.logs, recordsFolder), 0o700)
}

// lockAdmission lets one run at a time count the others and join them. To close the file unlocks it.
func (f Folder) lockAdmission(ctx context.Context) (*os.File, error) {
	dir, err := os.OpenFile(f.Path(), os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, admissionTimeout)
	defer cancel()
	if err := flock.Await(ctx, dir); err != nil {
		dir.Close()
		return nil, fmt.Errorf("cannot lock %s to count the role's runs: %w", f.Path(), err)
	}
	return dir, nil
}

// publish writes the run's file. It is whole and locked before it has the name by which others find it.
func (l *Live) publish() error {
	file, err := os.CreateTemp(l.folder.Path(), ".starting-")
	if err != nil {
		return err
	}
	err = flock.Lock(file, flock.TryExclusive)
	if err == nil {
		_, err = file.Write(jsonedit.Encode(l.run))
	}
	if err == nil {
		err = os.Rename(file.Name(), l.Path())
	}
	if err != nil {
		return errors.Join(err, file.Close(), os.Remove(file.Name()))
	}
	if l.file != nil {
		l.file.Close()
	}
	l.file = file
	return nil
}

// Path returns the run's file. A request to end the run adds a dot and more to its name.
func (l *Live) Path() string { return l.folder.place(liveFolder, l.run.ID+fileSuffix).Path() }

// EndRequested reports whether the run has been asked to end. It usually costs two system calls.
//
// If the run's file was deleted, as with the role's log folder, it puts the file back. A run whose file
// cannot be put back has to end, because no stop or sync could reach it.
func (l *Live) EndRequested() (Ending, bool) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.file == nil || l.isPublished() {
		return Ending{}, false
	}
	if name, found := l.folder.requestName(l.run.ID); found {
		return parseRequest(name), true
	}
	err := l.folder.makeFolders()
	if err == nil {
		err = l.publish()
	}
	if err == nil {
		l.failedRestores = 0
		return Ending{}, false
	}
	l.failedRestores++
	if l.failedRestores < restoreAttempts {
		return Ending{}, false
	}
	reason := "the run's file was deleted and cannot be put back, so no stop could reach the run: " + err.Error()
	return Ending{Outcome: Revoked, Reason: reason}, true
}

// isPublished reports whether the file at the run's path is the one that this process has locked.
func (l *Live) isPublished() bool {
	locked, lockedErr := l.file.Stat()
	atPath, pathErr := os.Lstat(l.Path())
	return lockedErr == nil && pathErr == nil && os.SameFile(locked, atPath)
}

// Finish writes the run's record, and releases its lock. If that fails, the run counts as lost.
func (l *Live) Finish(ending Ending, exitCode int, usage Usage) error {
	record := l.folder.recordOf(l.run.ID, &l.run, ending.Outcome)
	record.Reason = ending.Reason
	record.Ended = new(time.Now().UTC())
	record.ExitCode = &exitCode
	record.Usage = usage
	record.Actions = l.actionsSoFar()
	err := l.folder.makeFolders()
	if err == nil {
		err = l.folder.writeRecord(record)
	}
	if err != nil {
		l.release()
		return err
	}
	l.Abandon()
	l.folder.prune(l.run.ID)
	return nil
}

// Started returns when the run began.
func (l *Live) Started() time.Time { return l.run.Started }

// Abandon takes the run's file away and writes no record. It is for a run that was not started after all.
func (l *Live) Abandon() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.folder.remove(liveFolder, l.run.ID+fileSuffix)
	l.folder.removeActionFiles(l.run.ID)
	if name, found := l.folder.requestName(l.run.ID); found {
		l.folder.remove(liveFolder, name)
	}
	l.unlock()
}

func (l *Live) release() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.unlock()
}

// unlock closes the run's file. The caller holds the mutex.
func (l *Live) unlock() {
	if l.file != nil {
		l.file.Close()
		l.file = nil
	}
}
