package transcript

import (
	"context"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"time"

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

// Cost returns the dollars that the build has reported for a session since a time. They are not known if it
// reported none, or if the model answered again afterwards, as in a run that was killed. The build's total goes on
// from that of the conversation which was resumed, so they are also not known if that total is missing, as in a fork.
func (r *Reader) Cost(ctx context.Context, s Session, since time.Time) (usd float64, known bool) {
	earlier := total{known: true}
	var latest total
	// current is the total to which the lines belong.
	current := &earlier
	err := withFile(s.Path(), func(from io.Reader) error {
		r.lines.reset(from)
		for {
			line, err := r.lines.next(ctx)
			if err != nil && !errors.Is(err, errLongLine) {
				return err
			}
			f, _ := parseLine(line) // A damaged line has no kind.
			if (f.kind == "user" || f.kind == "assistant") && !isBefore(f.time, since) {
				current = &latest
			}
			switch f.kind {
			case "assistant":
				current.known = false
			case "cost-state":
				*current = parseTotal(line)
			}
		}
	})
	known = errors.Is(err, io.EOF) && earlier.known && latest.known && latest.usd >= earlier.usd
	return latest.usd - earlier.usd, known
}

// total is what a conversation has cost up to some line of its transcript.
type total struct {
	usd   float64
	known bool
}

func parseTotal(line []byte) total {
	value := gjson.GetBytes(line, "totalCostUSD")
	// JSON cannot hold the infinity that too large a number is read as.
	known := value.Type == gjson.Number && value.Num >= 0 && !math.IsInf(value.Num, 0)
	return total{usd: value.Num, known: known}
}

// isBefore reports whether a line has a time, which is cut to milliseconds, that lies before another.
func isBefore(lineTime string, other time.Time) bool {
	at, err := time.Parse(time.RFC3339, lineTime)
	return err == nil && at.Before(other.Truncate(time.Millisecond))
}
