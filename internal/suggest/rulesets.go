package suggest

import (
	"context"
	"runtime"
	"slices"
	"sync"

	"fleet/internal/parallel"
	"fleet/internal/policy"
	"fleet/internal/rule"
)

// ruleSets holds one policy's rules as they apply in each project.
type ruleSets struct {
	policy    policy.Policy
	place     func(project string) rule.Place
	mu        sync.Mutex
	byProject map[string]*rule.Set
}

func newRuleSets(p policy.Policy, place func(string) rule.Place) *ruleSets {
	return &ruleSets{policy: p, place: place, byProject: map[string]*rule.Set{}}
}

func (s *ruleSets) at(project string) *rule.Set {
	const maxProjects = 256
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byProject[project] == nil {
		if len(s.byProject) == maxProjects {
			clear(s.byProject)
		}
		s.byProject[project] = rule.NewSet(s.policy.Allow, s.policy.Deny, s.policy.Directories, s.place(project))
	}
	return s.byProject[project]
}

func (s *ruleSets) judge(c RecordedCall) rule.Verdict { return s.at(c.Project).Judge(c.Call) }

// chunkSize is how many calls are worked on at once.
const chunkSize = 1024

// inOrder works on calls side by side, and visits the results one by one.
func inOrder[T any](
	ctx context.Context, calls []RecordedCall, work func(RecordedCall) T, visit func(RecordedCall, T),
) {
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
