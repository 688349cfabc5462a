package suggest

import (
	"cmp"
	"context"
	"fmt"
	"hash/maphash"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"fleet/internal/hook"
	"fleet/internal/parallel"
	"fleet/internal/policy"
	"fleet/internal/rule"
	"fleet/internal/suggest/transcript"
)

// RecordedCall is a recorded call.
type RecordedCall struct {
	rule.Call
	// Project is the folder that the call's session started in, from which rules count their paths.
	Project string
}

// size is about the memory that a call takes, with its entry in a map.
func (c RecordedCall) size() int { return 256 + len(c.Input) + len(c.Dir) + len(c.Project) }

func compareCalls(a, b RecordedCall) int {
	return cmp.Or(cmp.Compare(a.Tool, b.Tool), cmp.Compare(a.Input, b.Input), cmp.Compare(a.Project, b.Project), cmp.Compare(a.Dir, b.Dir))
}

// Use is what the records say of a call.
type Use struct {
	Count int
	// Refused is whether a record says that it was refused.
	Refused bool
	// Blocked is set if no rule can help, whatever the call is.
	Blocked Obstacle
}

func (u Use) plus(other Use) Use {
	return Use{u.Count + other.Count, u.Refused || other.Refused, cmp.Or(u.Blocked, other.Blocked)}
}

// Logged returns the call that a line of the log stands for, made count times in project.
func Logged(r hook.Record, project string, count int) (RecordedCall, Use) {
	c := RecordedCall{rule.Call{Tool: r.Tool, Input: r.Input, Dir: r.Cwd}, project}
	use := Use{Count: count, Refused: true}
	switch r.Reason {
	case hook.Unlisted, hook.DenyRule:
		if r.Truncated {
			use.Blocked = Obstacle{"the log holds only part of the call", "read the whole call in the role's transcripts"}
		}
	case hook.Network:
		use.Blocked = Obstacle{"the sandbox kept a command from this host", "list the host under confine.domains if the role is meant to reach it"}
	case hook.Declined:
		use.Blocked = Obstacle{"it needs a person's answer", "set the MCP server up so that it asks nothing"}
	default:
		use.Blocked = Obstacle{"a hook or a setting refused it, and no rule outranks those", "see the role's hooks and settings"}
	}
	return c, use
}

// Period says how much was looked at.
type Period struct {
	Calls       int       `json:"calls"`
	Transcripts int       `json:"transcripts"`
	From        time.Time `json:"from,omitzero"`
	To          time.Time `json:"to,omitzero"`
}

// String gives the dates of the first and the last call.
func (p Period) String() string {
	from, to := p.From.UTC().Format(time.DateOnly), p.To.UTC().Format(time.DateOnly)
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
	// maxRemembered is the least number of calls among which a repeat is recognised.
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
}

// AddEntry counts a transcript's call. All of these must come before the log's records.
func (t *Tally) AddEntry(e transcript.Entry) {
	project := t.projectOf(e.Session, e.Start, e.Dir)
	if !t.inPeriod(e.At) || e.ID != "" && t.repeats(e) {
		return
	}
	t.note(e.At)
	key := transcript.Entry{Tool: e.Tool, Input: e.Input, Dir: e.Dir, Start: project}
	if _, met := t.batch[key]; !met {
		t.size += 256 + len(e.Input) + len(e.Dir)
	}
	t.batch[key] = t.batch[key].plus(Use{Count: 1, Refused: e.Refused})
	if t.size > maxBatch {
		t.Flush()
	}
}

// AddRecord counts a refusal from the log, which was made at a time in project.
func (t *Tally) AddRecord(r hook.Record, at time.Time, project string) {
	c, use := Logged(r, project, 1)
	_, inTranscript := t.projects[r.Session]
	// A transcript has the call, but does not show that something other than a rule refused it.
	byRule := r.Reason == hook.Unlisted || r.Reason == hook.DenyRule
	if !t.inPeriod(at) || inTranscript && byRule {
		return
	}
	if !inTranscript {
		t.note(at)
	}
	t.Visit(c, use)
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
		t.projects, t.batch, t.seed = map[string]string{}, map[transcript.Entry]Use{}, maphash.MakeSeed()
	}
	if dir == "" || strings.HasPrefix(dir, t.Dir+"/") {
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
	hash := maphash.Comparable(t.seed, [2]string{e.ID, e.Input}) ^ uint64(e.At.UnixNano()) //nolint:gosec // Only the bits matter.
	_, recent := t.seen[hash]
	_, old := t.older[hash]
	if t.seen == nil || len(t.seen) == maxRemembered {
		t.seen, t.older = map[uint64]struct{}{}, t.seen
	}
	t.seen[hash] = struct{}{}
	return recent || old
}

// sets holds one policy's rules as they apply in each project.
type sets struct {
	policy    policy.Policy
	place     func(project string) rule.Place
	mu        sync.Mutex
	byProject map[string]*rule.Set
}

func newSets(p policy.Policy, place func(string) rule.Place) *sets {
	return &sets{policy: p, place: place, byProject: map[string]*rule.Set{}}
}

func (s *sets) at(project string) *rule.Set {
	const mostProjects = 256
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byProject[project] == nil {
		if len(s.byProject) == mostProjects {
			clear(s.byProject)
		}
		s.byProject[project] = rule.NewSet(s.policy.Allow, s.policy.Deny, s.policy.Directories, s.place(project))
	}
	return s.byProject[project]
}

func (s *sets) judge(c RecordedCall) rule.Verdict { return s.at(c.Project).Judge(c.Call) }

// chunkSize is how many calls are worked on at once.
const chunkSize = 1024

// inOrder works on calls side by side, and visits the results one by one.
func inOrder[T any](ctx context.Context, calls []RecordedCall, work func(RecordedCall) T, visit func(RecordedCall, T)) {
	for chunk := range slices.Chunk(calls, chunkSize) {
		results := make([]T, len(chunk))
		parallel.Each(ctx, len(chunk), runtime.GOMAXPROCS(0), nil, func(i int) { results[i] = work(chunk[i]) })
		if ctx.Err() != nil {
			return
		}
		for i, c := range chunk {
			visit(c, results[i])
		}
	}
}
