package suggest

import (
	"maps"
	"slices"

	"fleet/internal/policy"
	"fleet/internal/rule"
)

// Replay is what a change of policy does to the recorded calls.
type Replay struct {
	Calls int `json:"calls"`
	// Unknown counts the calls that cannot be judged under one policy or both.
	Unknown int `json:"unknown"`
	// Changed has the most frequent call first.
	Changed []Changed `json:"changed"`
	// Skipped counts the changed calls that there was no room to list.
	Skipped int `json:"skipped"`
}

// Changed is a call whose verdict changes.
type Changed struct {
	Call   rule.Call `json:"call"`
	Count  int       `json:"count"`
	Before Outcome   `json:"before"`
	After  Outcome   `json:"after"`
}

// Outcome is what becomes of a call.
type Outcome string

// The outcomes of a call that can be judged.
const (
	Allow Outcome = "allow"
	Deny  Outcome = "deny"
)

var outcomes = map[rule.Answer]Outcome{rule.Yes: Allow, rule.No: Deny}

// Replayer judges calls under two policies.
type Replayer struct {
	before, after *ruleSets
	totals        Replay
	changed       map[RecordedCall]Changed
	size          int
}

// NewReplayer returns a replayer that has seen no call. place describes the folder that a session started in.
func NewReplayer(before, after policy.Policy, place func(project string) rule.Place) *Replayer {
	return &Replayer{
		before:  newRuleSets(before, place),
		after:   newRuleSets(after, place),
		changed: map[RecordedCall]Changed{},
	}
}

// Add judges a call.
func (r *Replayer) Add(c RecordedCall, use Use) {
	r.totals.Calls += use.Count
	before := r.before.judge(c).Allowed
	after := r.after.judge(c).Allowed
	kept, met := r.changed[c]
	switch {
	case before == rule.Unknown, after == rule.Unknown, use.Blocked != Obstacle{}:
		r.totals.Unknown += use.Count
	case before == after:
	case met:
		kept.Count += use.Count
		r.changed[c] = kept
	case r.size+c.size() > maxKept:
		r.totals.Skipped += use.Count
	default:
		r.changed[c] = Changed{Call: c.Call, Count: use.Count, Before: outcomes[before], After: outcomes[after]}
		r.size += c.size()
	}
}

// Result sums up the calls so far.
func (r *Replayer) Result() *Replay {
	result := r.totals
	for _, c := range slices.SortedFunc(maps.Keys(r.changed), compareCalls) {
		changed := r.changed[c]
		changed.Call = shown(changed.Call)
		result.Changed = append(result.Changed, changed)
	}
	result.Changed = mergeAlike(result.Changed, func(c *Changed) (string, *int) {
		return c.Call.String() + string(c.After), &c.Count
	})
	return &result
}
