package suggest

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"time"

	"fleet/internal/hook"
	"fleet/internal/rule"
	"fleet/internal/suggest/transcript"
	"fleet/internal/system/realpath"
)

// Period says how much was looked at.
type Period struct {
	Calls       int       `json:"calls"`
	Transcripts int       `json:"transcripts"`
	From        time.Time `json:"from,omitzero"`
	To          time.Time `json:"to,omitzero"`
}

// String gives the dates of the first and the last call.
func (p Period) String() string {
	from := p.From.UTC().Format(time.DateOnly)
	to := p.To.UTC().Format(time.DateOnly)
	switch {
	case p.From.IsZero():
		return "at unknown times"
	case from == to:
		return "on " + from
	}
	return fmt.Sprintf("from %s to %s", from, to)
}

const (
	// maxBatch bounds the memory of the calls that wait to be visited.
	maxBatch = 4 << 20
	// entryOverhead is about how many bytes a waiting call takes besides its text.
	entryOverhead = 256
	// maxRemembered is the least number of hashes that are kept. Each call has two.
	maxRemembered = 800_000
)

// Tally counts records in bounded memory. A resumed conversation repeats its calls in a
// new transcript, and the log repeats those that were refused; each counts once.
type Tally struct {
	// Since leaves out earlier calls.
	Since time.Time
	// Dir is the role's folder.
	Dir string
	// Visit is given the calls in batches, so it may meet one call several times, each with part of its count.
	Visit func(RecordedCall, Use)

	Period Period

	batch map[transcript.Entry]Use
	size  int
	seed  maphash.Seed
	// seen and older hold the hashes of the latest calls.
	seen, older map[uint64]struct{}
	// projects holds the folder that each session started in.
	projects map[string]string
	// lastCalls holds the time of the last call in each session's transcripts.
	lastCalls map[string]time.Time
}

// AddEntry counts a transcript's call. All of these must come before the log's records.
func (t *Tally) AddEntry(e transcript.Entry) {
	project := t.projectOf(e.Session, e.Start, e.Dir)
	if e.At.After(t.lastCalls[e.Session]) {
		t.lastCalls[e.Session] = e.At
	}
	t.remember(t.idHash(e.Session, e.ID))
	if !t.inPeriod(e.At) || (e.ID != "" && t.repeats(e)) {
		return
	}
	t.note(e.At)
	key := transcript.Entry{Tool: e.Tool, Input: e.Input, Dir: e.Dir, Start: project}
	if _, met := t.batch[key]; !met {
		t.size += entryOverhead + len(e.Input) + len(e.Dir)
	}
	t.batch[key] = t.batch[key].plus(Use{Count: 1, Refused: e.Refused})
	if t.size > maxBatch {
		t.Flush()
	}
}

// AddRecord counts a refusal from the log, which was made at a time in project.
func (t *Tally) AddRecord(r hook.Record, at time.Time, project string) {
	c, use := Logged(r, project, 1)
	inTranscript := t.isInTranscript(r, at)
	// A transcript has the call, but does not show that something other than a rule refused it.
	if !t.inPeriod(at) || (inTranscript && isRefusalByRule(r)) {
		return
	}
	if !inTranscript {
		t.note(at)
	}
	t.Visit(c, use)
}

// isInTranscript reports whether a logged call was among the transcripts' calls. The transcript of a run that was
// killed may lack its last calls, which only the log has then.
func (t *Tally) isInTranscript(r hook.Record, at time.Time) bool {
	if _, hasTranscript := t.projects[r.Session]; !hasTranscript {
		return false
	}
	if r.ID == "" || !isRefusalByRule(r) || !at.After(t.lastCalls[r.Session]) {
		return true
	}
	return t.remembers(t.idHash(r.Session, r.ID))
}

func isRefusalByRule(r hook.Record) bool {
	return r.Reason == hook.Unlisted || r.Reason == hook.DenyRule
}

// Flush visits the calls that are waiting.
func (t *Tally) Flush() {
	for e, use := range t.batch {
		c := RecordedCall{rule.DecodeCall(e.Tool, []byte(e.Input)), e.Start}
		c.Dir = e.Dir
		t.Visit(c, use)
	}
	clear(t.batch)
	t.size = 0
}

// inPeriod counts a call with no time as part of any period.
func (t *Tally) inPeriod(at time.Time) bool { return at.IsZero() || !at.Before(t.Since) }

func (t *Tally) note(at time.Time) {
	t.Period.Calls++
	if !at.IsZero() && (t.Period.From.IsZero() || at.Before(t.Period.From)) {
		t.Period.From = at.UTC()
	}
	if at.After(t.Period.To) {
		t.Period.To = at.UTC()
	}
}

// projectOf falls back on the folder of the session's first call, where a transcript has no prompt.
func (t *Tally) projectOf(session, start, dir string) string {
	if t.projects == nil {
		t.projects = map[string]string{}
		t.lastCalls = map[string]time.Time{}
		t.batch = map[transcript.Entry]Use{}
		t.seed = maphash.MakeSeed()
	}
	if dir == "" || realpath.Within(t.Dir, dir) {
		dir = t.Dir
	}
	project := cmp.Or(start, t.projects[session], dir)
	if session != "" {
		t.projects[session] = project
	}
	return project
}

func (t *Tally) repeats(e transcript.Entry) bool {
	// An ID alone would do, if every gateway made its IDs unique.
	hash := maphash.Comparable(t.seed, [2]string{e.ID, e.Input})
	hash ^= uint64(e.At.UnixNano()) //nolint:gosec // Only the bits matter.
	isRepeat := t.remembers(hash)
	t.remember(hash)
	return isRepeat
}

func (t *Tally) idHash(session, id string) uint64 {
	return maphash.Comparable(t.seed, [2]string{session, id})
}

func (t *Tally) remembers(hash uint64) bool {
	_, recent := t.seen[hash]
	_, old := t.older[hash]
	return recent || old
}

func (t *Tally) remember(hash uint64) {
	if t.seen == nil || len(t.seen) == maxRemembered {
		t.older = t.seen
		t.seen = map[uint64]struct{}{}
	}
	t.seen[hash] = struct{}{}
}
