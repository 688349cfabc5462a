package state

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"

	"fleet/internal/system/safefile"
)

// sessionsName is not that of a log, so that no reader of logs takes it for one.
const sessionsName = "sessions"

// maxSessions is the size at which the file is set aside: some ten thousand sessions.
const maxSessions = 4 << 20

// SessionsFile returns the file to which a run in another folder appends what Claude Code
// says as a session starts. Nothing else ties such a session's transcript to its role.
func (d Dir) SessionsFile(role string) string { return filepath.Join(d.Logs(), role, sessionsName) }

// Sessions returns, by its ID, the folder of each session that the role had elsewhere.
// The role's user writes the file, so whatever is not a session is passed over.
func (d Dir) Sessions(role string) map[string]string {
	folders := map[string]string{}
	for _, name := range []string{sessionsName + ".old", sessionsName} {
		found, _ := safefile.Place{Dir: filepath.Join(d.Logs(), role), Name: name}.Read(2 * maxSessions)
		for line := range bytes.Lines(found.Data) {
			var session struct {
				ID  string `json:"session_id"`
				Dir string `json:"cwd"`
			}
			for decoder := json.NewDecoder(bytes.NewReader(line)); decoder.Decode(&session) == nil; {
				folders[session.ID] = session.Dir
			}
		}
	}
	return folders
}

// RotateSessions keeps the role's list of sessions from growing without end.
func (d Dir) RotateSessions(role string) error {
	path := d.SessionsFile(role)
	info, err := os.Lstat(path)
	if err != nil || (info.Mode().IsRegular() && info.Size() < maxSessions) {
		return nil //nolint:nilerr // The first session makes the file.
	}
	return os.Rename(path, path+".old")
}
