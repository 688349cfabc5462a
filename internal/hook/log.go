package hook

import (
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
		r.Host, r.Role, r.Event = host, f.role, f.event
		if _, err := log.Write(r.line(time.Now())); err != nil {
			return err
		}
	}
	if info.Size() < rotateAt {
		return nil
	}
	return rotate(log, info)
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
	if err := os.Rename(path, RotatedName(path, time.Now())); err != nil {
		return err
	}
	return dropOldest(path)
}

// RotatedName is the name that the log at path takes when it is set aside.
func RotatedName(path string, now time.Time) string {
	return strings.TrimSuffix(path, ".jsonl") + "-" + now.UTC().Format(stampLayout) + ".jsonl"
}

func dropOldest(path string) error {
	dir, name := filepath.Split(path)
	entries, err := os.ReadDir(filepath.Clean(dir))
	if err != nil {
		return err
	}
	var rotated []string
	for _, e := range entries {
		stamp, ours := strings.CutPrefix(e.Name(), strings.TrimSuffix(name, ".jsonl")+"-")
		if _, err := time.Parse(stampLayout+".jsonl", stamp); ours && err == nil {
			rotated = append(rotated, dir+e.Name())
		}
	}
	for _, old := range rotated[:max(0, len(rotated)-keepRotated)] {
		err = errors.Join(err, os.Remove(old))
	}
	return err
}
