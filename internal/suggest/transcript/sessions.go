package transcript

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"strings"
	"unicode/utf16"

	"fleet/internal/diag"
)

// Session is one conversation's transcript.
type Session struct {
	ID string
	// Folder holds the sessions that started in one project.
	Folder string
}

// Path returns the file that holds the transcript.
func (s Session) Path() string { return filepath.Join(s.Folder, s.ID+extension) }

// Sessions lists the transcripts in a user's Claude Code folder, and opens none.
func Sessions(configDir string) ([]Session, error) {
	projects := filepath.Join(configDir, "projects")
	folders, err := list(projects)
	var sessions []Session
	for _, folder := range folders {
		if !folder.IsDir() {
			continue
		}
		dir := filepath.Join(projects, folder.Name())
		files, listErr := list(dir)
		if err == nil {
			err = listErr
		}
		for _, file := range files {
			if id, ok := strings.CutSuffix(file.Name(), extension); ok && !strings.HasPrefix(id, ".") && id != "" {
				sessions = append(sessions, Session{id, dir})
			}
		}
	}
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		return sessions, nil
	}
	return sessions, diag.At(diag.Pos{File: projects}, "cannot list all the transcripts: %w", withoutPath(err)).
		Hintf("run as the role's user or as root, or name a copy with --transcripts")
}

// MayHaveStartedIn reports whether the session is filed under the name that
// Claude Code gives dir. Different folders can have one name.
func (s Session) MayHaveStartedIn(dir string) bool {
	const longest = 200 // A longer name is cut here, and given a hash.
	units := utf16.Encode([]rune(dir))
	name := make([]byte, len(units))
	for i, c := range units {
		name[i] = '-'
		if ('a' <= c && c <= 'z') || ('A' <= c && c <= 'Z') || ('0' <= c && c <= '9') {
			name[i] = byte(c)
		}
	}
	if len(name) > longest {
		return strings.HasPrefix(filepath.Base(s.Folder), string(name[:longest])+"-")
	}
	return filepath.Base(s.Folder) == string(name)
}

// Start returns the folder that the session was launched in, even if it then moved to a worktree.
// It returns "" if the transcript does not say, or cannot be read.
func (r *Reader) Start(ctx context.Context, s Session) (dir string) {
	// A failure is reported when the session is read.
	_ = withFile(s.Path(), func(from io.Reader) error {
		r.lines.reset(from)
		for {
			line, err := r.lines.next(ctx)
			if err != nil {
				return err
			}
			f, _ := parseLine(line)
			isPrompt := f.kind == "user" && f.mode != ""
			if f.origin != "" || isPrompt || f.kind == "assistant" {
				dir = strings.Clone(cmp.Or(f.origin, f.dir))
				return nil
			}
		}
	})
	return dir
}
