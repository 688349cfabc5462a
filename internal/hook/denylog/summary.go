package denylog

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"fleet/internal/hook"
)

// summaryBytes bounds the memory of a summary: some 70,000 ordinary calls.
const summaryBytes = 16 << 20

// RefusedCall holds the fields that make two refusals in a role the same.
type RefusedCall struct {
	Tool      string      `json:"tool"`
	Input     string      `json:"input"`
	Truncated bool        `json:"truncated"`
	Reason    hook.Reason `json:"reason"`
}

// Tally is how often one call was refused.
type Tally struct {
	RefusedCall
	Count int `json:"count"`
	// AtLeast means that more refusals of this call may be among the folded ones.
	AtLeast bool      `json:"at_least"`
	Last    time.Time `json:"last"`
	// Cwd is where the agent was, the last time.
	Cwd string `json:"-"`
}

// size is about the memory that the tally takes, with its entry in a map.
func (t *Tally) size() int { return 192 + len(t.Tool) + len(t.Input) + len(t.Reason) + len(t.Cwd) }

// Summary is what one role was refused. Count is exact: it is Folded plus the
// counts of Calls.
type Summary struct {
	Role  string
	Count int
	Last  time.Time
	// Calls has the most frequent first.
	Calls []*Tally
	// Folded counts the refusals of rare calls that were dropped to save memory.
	Folded int

	byCall map[RefusedCall]*Tally
}

// Summarize sums the wanted records up, with the most refused role first.
func (l *Logs) Summarize(ctx context.Context) ([]*Summary, error) {
	c := counter{roles: map[string]*Summary{}}
	err := l.scan(ctx, func(e *Entry, _ place) { c.add(e) })
	return c.sorted(), err
}

// counter builds the summaries within a budget of memory.
type counter struct {
	roles map[string]*Summary
	size  int
}

func (c *counter) add(e *Entry) {
	s := c.roles[e.Role]
	if s == nil {
		s = &Summary{Role: e.Role, byCall: map[RefusedCall]*Tally{}}
		c.roles[e.Role] = s
	}
	call := RefusedCall{Tool: e.Tool, Input: e.Input, Truncated: e.Truncated, Reason: e.Reason}
	t := s.byCall[call]
	if t == nil {
		t = &Tally{RefusedCall: call, AtLeast: s.Folded > 0}
		s.byCall[call] = t
		s.Calls = append(s.Calls, t)
		c.size += t.size()
	}
	s.Count++
	t.Count++
	if e.At.After(t.Last) {
		c.size += len(e.Cwd) - len(t.Cwd)
		t.Last = e.At.UTC()
		t.Cwd = e.Cwd
	}
	if t.Last.After(s.Last) {
		s.Last = t.Last
	}
	if c.size > summaryBytes {
		c.fold()
	}
}

// fold frees half the memory. It keeps every role's most frequent call, then
// every role's second, and so on, so that a flood in one role hides nothing in
// another.
func (c *counter) fold() {
	c.size = 0
	roles := c.sorted()
	kept := make(map[*Summary]int, len(roles))
	for waiting := slices.Clone(roles); len(waiting) > 0; {
		waiting = slices.DeleteFunc(waiting, func(s *Summary) bool {
			if kept[s] == len(s.Calls) || c.size >= summaryBytes/2 {
				return true
			}
			c.size += s.Calls[kept[s]].size()
			kept[s]++
			return false
		})
	}
	for _, s := range roles {
		s.keep(kept[s])
	}
}

func (s *Summary) keep(n int) {
	if n == len(s.Calls) {
		return
	}
	for _, t := range s.Calls[n:] {
		s.Folded += t.Count
	}
	// Both are made anew, since neither gives memory back as it shrinks.
	s.Calls = slices.Clone(s.Calls[:n])
	s.byCall = make(map[RefusedCall]*Tally, n)
	for _, t := range s.Calls {
		s.byCall[t.RefusedCall] = t
	}
}

func (c *counter) sorted() []*Summary {
	for _, s := range c.roles {
		slices.SortFunc(s.Calls, func(a, b *Tally) int {
			if order := cmp.Or(cmp.Compare(b.Count, a.Count), b.Last.Compare(a.Last)); order != 0 {
				return order
			}
			return cmp.Or(cmp.Compare(a.Tool, b.Tool), cmp.Compare(a.Input, b.Input), cmp.Compare(a.Reason, b.Reason))
		})
	}
	return slices.SortedFunc(maps.Values(c.roles), func(a, b *Summary) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Role, b.Role))
	})
}
