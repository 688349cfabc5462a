package hook

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

const (
	// LogName is the current log in a role's log folder.
	LogName = "denials.jsonl"
	// LostSuffix ends the name of an empty file beside the log. Its time is that of the
	// last refusal that could not be logged.
	LostSuffix = ".lost"

	rotateAt    = 8 << 20
	keepRotated = 9
	stampLayout = "20060102T150405.000000000Z"
)

// appendLog adds each record in one write, which O_APPEND keeps whole among
// other hooks' writes.
func appendLog(f flags, records []Record) error {
	log, err := openLog(f.log)
	if err != nil {
		return err
	}
	defer log.Close()
	info, err := log.Stat()
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return errors.New("the log is not a regular file")
	}
	host, _ := os.Hostname()
	for _, r := range records {
		r.Host = host
		r.Role = f.role
		r.Event = f.event
		r.Run = cmp.Or(r.Run, os.Getenv(RunVar))
		if _, err := log.Write(r.line(time.Now())); err != nil {
			return err
		}
	}
	if info.Size() >= rotateAt {
		_ = rotate(log, info) // The records are written, and the next hook tries again.
	}
	return nil
}

// markLost notes that a refusal went unlogged. An empty file needs no room for data,
// so this mostly works on a full disk.
func markLost(log string) error {
	mark, err := os.OpenFile(log+LostSuffix, os.O_WRONLY|os.O_CREATE|syscall.O_NONBLOCK|syscall.O_NOFOLLOW, 0o600)
	if err != nil {
		return err
	}
	now := time.Now()
	return errors.Join(mark.Close(), os.Chtimes(mark.Name(), now, now))
}

func openLog(path string) (*os.File, error) {
	// O_NONBLOCK keeps a FIFO from holding the open.
	const mode = os.O_WRONLY | os.O_APPEND | os.O_CREATE | syscall.O_NONBLOCK | syscall.O_NOFOLLOW
	log, err := os.OpenFile(path, mode, 0o600)
	if os.IsNotExist(err) && os.MkdirAll(filepath.Dir(path), 0o700) == nil {
		return os.OpenFile(path, mode, 0o600)
	}
	return log, err
}

// rotate renames a full log and drops the oldest. A hook that still has the file
// open writes on into the renamed one, so no line is lost.
func rotate(log *os.File, info os.FileInfo) error {
	if err := syscall.Flock(int(log.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		return err
	}
	path := log.Name()
	if current, err := os.Lstat(path); err != nil || !os.SameFile(info, current) {
		return err // Another hook was first.
	}
	stamps, err := rotatedStamps(path)
	if err != nil {
		return err
	}
	// A clock may have been set back, and the names must still sort by age.
	stamp := time.Now()
	if n := len(stamps); n > 0 && !stamp.After(stamps[n-1]) {
		stamp = stamps[n-1].Add(time.Nanosecond)
	}
	if err := os.Rename(path, RotatedName(path, stamp)); err != nil {
		return err
	}
	for _, old := range stamps[:max(0, len(stamps)+1-keepRotated)] {
		err = errors.Join(err, os.Remove(RotatedName(path, old)))
	}
	return err
}

// RotatedName is the name that the log at path gets when it is rotated.
func RotatedName(path string, now time.Time) string {
	return strings.TrimSuffix(path, ".jsonl") + "-" + now.UTC().Format(stampLayout) + ".jsonl"
}

// rotatedStamps returns the times in the names of the rotated logs, oldest first.
func rotatedStamps(path string) ([]time.Time, error) {
	entries, err := os.ReadDir(filepath.Dir(path))
	var stamps []time.Time
	for _, e := range entries {
		text, ours := strings.CutPrefix(e.Name(), strings.TrimSuffix(filepath.Base(path), ".jsonl")+"-")
		if stamp, err := time.Parse(stampLayout+".jsonl", text); ours && err == nil {
			stamps = append(stamps, stamp)
		}
	}
	return stamps, err
}
