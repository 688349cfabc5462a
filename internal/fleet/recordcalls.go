package fleet

import (
	"cmp"
	"context"
	"slices"
	"time"

	"fleet/internal/diag"
	"fleet/internal/hook"
	"fleet/internal/hook/denylog"
	"fleet/internal/state/runs"
	"fleet/internal/suggest/transcript"
)

// CallVerdict says what became of a call that a run made.
type CallVerdict string

// The verdicts on a run's calls.
const (
	// CallAllowed means that neither the transcript nor the log holds a refusal of the call.
	CallAllowed CallVerdict = "allowed"
	// CallRefused means that one of them does.
	CallRefused CallVerdict = "refused"
)

// RunCall is one call of a run, with its credentials masked. Programs rely on every JSON field.
type RunCall struct {
	Time      time.Time   `json:"time"`
	Tool      string      `json:"tool"`
	Input     string      `json:"input"`
	Truncated bool        `json:"truncated"`
	Verdict   CallVerdict `json:"verdict"`
	// Reason is that of the log. It is empty if the log does not hold the call.
	Reason hook.Reason `json:"reason"`
}

// RunDetail is one run with its calls, oldest first.
type RunDetail struct {
	Record runs.Record
	Calls  []RunCall
	// Warnings says why calls may be missing.
	Warnings diag.List
}

// ShowRun returns the run with an ID. Its calls come from its transcripts and its role's log, while those last.
func ShowRun(ctx context.Context, c Config, globs []string, id string) (*RunDetail, error) {
	dir, record, err := findRecord(c, globs, id)
	if err != nil {
		return nil, err
	}
	found := readConversations(ctx, dir, record)
	byRun, warnings := refusalsByRun(ctx, dir, record.Role, id)
	refusals := byRun[id]
	if record.Ended == nil {
		record.Usage = unrecordedUsage(found, refusals)
	}
	if found.skipped != nil {
		warnings = append(warnings, found.skipped)
	}
	calls := mergeCalls(found.calls, refusals)
	if held := countToolCalls(calls); held < record.Calls {
		const message = "the run made %s, of which its transcripts and the log now hold %d"
		warnings.Add(diag.Pos{}, message, diag.Count(record.Calls, "call"), held)
	}
	if len(refusals) < record.Refusals {
		const message = "the run had %s, of which the log now holds %d"
		warnings.Add(diag.Pos{}, message, diag.Count(record.Refusals, "refusal"), len(refusals))
	}
	return &RunDetail{Record: record, Calls: calls, Warnings: warnings}, context.Cause(ctx)
}

// mergeCalls gives each call of the transcripts its verdict, and adds the refusals that only the log holds.
func mergeCalls(made []transcript.Entry, refusals []denylog.Entry) []RunCall {
	// A refused host has the ID of the command that asked for it, and another tool, so it stays a call of its own.
	type callKey struct{ id, tool string }
	calls := []RunCall{}
	positions := map[callKey]int{}
	for _, entry := range made {
		call := RunCall{Time: entry.At, Tool: entry.Tool, Verdict: CallAllowed}
		call.Input, call.Truncated = hook.Subject([]byte(entry.Input))
		if entry.Refused {
			call.Verdict = CallRefused
		}
		positions[callKey{entry.ID, entry.Tool}] = len(calls)
		calls = append(calls, call)
	}
	for _, refusal := range refusals {
		i, found := positions[callKey{refusal.ID, refusal.Tool}]
		if refusal.ID == "" {
			i = lastCallLike(calls[:len(made)], refusal)
			found = i >= 0
		}
		if !found {
			i = len(calls)
			call := RunCall{Time: refusal.At, Tool: refusal.Tool, Input: refusal.Input, Truncated: refusal.Truncated}
			calls = append(calls, call)
		}
		calls[i].Verdict = CallRefused
		calls[i].Reason = refusal.Reason
		// A call of an action shows no input, and the log says why it was refused.
		calls[i].Input = cmp.Or(calls[i].Input, refusal.Input)
	}
	slices.SortStableFunc(calls, func(a, b RunCall) int { return a.Time.Compare(b.Time) })
	return calls
}

// countToolCalls leaves out the lines about what a call met while it ran, such as a refused host.
func countToolCalls(calls []RunCall) int {
	count := 0
	for _, call := range calls {
		if !call.Reason.IsWithinACall() {
			count++
		}
	}
	return count
}

// lastCallLike returns the position of the call to which a refusal without an ID belongs, or -1.
func lastCallLike(calls []RunCall, refusal denylog.Entry) int {
	for i, call := range slices.Backward(calls) {
		isAlike := call.Tool == refusal.Tool && call.Input == refusal.Input
		if isAlike && call.Reason == "" && !call.Time.After(refusal.At) {
			return i
		}
	}
	return -1
}
