package transcript

import (
	"context"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"
)

// Locate returns the session whose transcript began at path. A conversation that
// enters a worktree moves to another project's folder, so it looks there too.
func Locate(path string) Session {
	session := Session{ID: strings.TrimSuffix(filepath.Base(path), extension), Folder: filepath.Dir(path)}
	if _, err := os.Lstat(path); err == nil {
		return session
	}
	projects := filepath.Dir(session.Folder)
	folders, _ := list(projects) // The transcript is then reported as missing where it began.
	for _, folder := range folders {
		moved := Session{ID: session.ID, Folder: filepath.Join(projects, folder.Name())}
		if _, err := os.Lstat(moved.Path()); err == nil {
			return moved
		}
	}
	return session
}

// Cost returns the dollars that the build last reported for a session. They are not known
// if it reported none, or if the model answered again afterwards, as in a run that was killed.
func (r *Reader) Cost(ctx context.Context, s Session) (usd float64, known bool) {
	err := withFile(s.Path(), func(from io.Reader) error {
		r.lines.reset(from)
		for {
			line, err := r.lines.next(ctx)
			if err != nil && !errors.Is(err, errLongLine) {
				return err
			}
			f, _ := parseLine(line) // A damaged line has no kind.
			switch f.kind {
			case "assistant":
				known = false
			case "cost-state":
				total := gjson.GetBytes(line, "totalCostUSD")
				// JSON cannot hold the infinity that too large a number is read as.
				known = total.Type == gjson.Number && total.Num >= 0 && !math.IsInf(total.Num, 0)
				usd = total.Num
			}
		}
	})
	return usd, known && errors.Is(err, io.EOF)
}
