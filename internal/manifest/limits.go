package manifest

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"go.yaml.in/yaml/v4"

	"fleet/internal/policy"
)

// limitEntry is one limit with its origin.
type limitEntry = policy.Entry[policy.Limit]

// maxLimit is the highest amount that a limit may have. For time it counts seconds, which is over 31 years.
const maxLimit = 1_000_000_000

func limitKeyNames() []string {
	var names []string
	for _, key := range policy.LimitKeys {
		names = append(names, string(key))
	}
	return names
}

// limits reads the key limits of a layer, or of require.
func (r *reader) limits(n *yaml.Node, layerName string) []limitEntry {
	var entries []limitEntry
	fields := r.fields(n, "limits", limitKeyNames())
	for _, key := range policy.LimitKeys {
		value := fields[string(key)]
		if value == nil {
			continue
		}
		amount, expected := parseLimit(key, value)
		if amount <= 0 || amount > maxLimit || math.IsNaN(amount) {
			r.problem(value, "limits.%s must be %s", key, expected).
				Hintf("%s", numberHint(value, "for no limit, leave the key out of each layer that the role has"))
			continue
		}
		limit := policy.Limit{Key: key, Amount: amount}
		entries = append(entries, limitEntry{Value: limit, Origin: r.origin(value, layerName)})
	}
	return entries
}

// parseLimit returns the amount that n holds, or zero if it holds none. expected describes a valid value.
func parseLimit(key policy.LimitKey, n *yaml.Node) (amount float64, expected string) {
	if key == policy.TimeLimit {
		duration, _ := time.ParseDuration(n.Value) // It is zero after an error.
		return duration.Round(time.Millisecond).Seconds(), "a duration above zero with its unit, such as 90s, 30m or 2h"
	}
	if tag := n.ShortTag(); tag == "!!int" || tag == "!!float" {
		amount, _ = strconv.ParseFloat(n.Value, 64) // It is zero or infinite after an error.
	}
	if key == policy.USDLimit {
		return amount, fmt.Sprintf("a number above zero and at most %d, such as 5 or 0.25", maxLimit)
	}
	if amount != math.Trunc(amount) {
		amount = 0
	}
	return amount, fmt.Sprintf("a whole number from 1 to %d", maxLimit)
}

// addLimits lays the limits of upper over those of l, one by one.
func (l *layer) addLimits(upper *layer) {
	l.limits = override(l.limits, upper.limits, func(entry limitEntry) string { return string(entry.Value.Key) })
}

func limitsOf(entries []limitEntry) policy.Limits {
	var limits policy.Limits
	for _, entry := range entries {
		limits = limits.With(entry.Value)
	}
	return limits
}

// reportHighLimits reports to r each limit of a role's merged layers that is above the ceiling.
func (q Require) reportHighLimits(r *reader, merged *layer) {
	for _, entry := range merged.limits {
		if most := q.Limits.Get(entry.Value.Key); entry.Value.Exceeds(most) {
			r.problems.Add(entry.Origin.Pos, "limits.%s goes past require.limits.%s", entry.Value, most).
				Hintf("lower it, or ask for the ceiling in %s to be raised", q.file)
		}
	}
}

// raises reports whether limit is above the one in given, with no ceiling to say how far it may go.
func (q Require) raises(given policy.Limits, limit policy.Limit) bool {
	return limit.Exceeds(given.Get(limit.Key)) && !q.Limits.Get(limit.Key).IsSet()
}

func (g *guard) raisedLimits(_, l *layer) (found []guardedValue) {
	given := limitsOf(g.limitsByTop)
	for _, entry := range l.limits {
		if g.raises(given, entry.Value) {
			why := fmt.Sprintf("%s is more than the %s that %s gives",
				entry.Value, given.Get(entry.Value.Key).Value(), g.file)
			found = append(found, guardedValue{pos: entry.Origin.Pos, key: "limits", why: why})
		}
	}
	return found
}

// limitsNotAbove returns the limits of l that raise none of those of below.
func (l *layer) limitsNotAbove(below *layer) []limitEntry {
	given := limitsOf(below.limits)
	return slices.DeleteFunc(slices.Clone(l.limits), func(entry limitEntry) bool {
		return entry.Value.Exceeds(given.Get(entry.Value.Key))
	})
}

// narrowLimits lowers a held role's limits to the top file's, except for those that its team set and still may.
func (h heldRole) narrowLimits() {
	given := limitsOf(h.top.limits)
	for _, fromTop := range given.All() {
		synced := h.Limits.Get(fromTop.Key)
		isOwn := synced.IsSet() && h.wrote("limits", string(synced.Key))
		mayKeep := h.require.opens("limits") || !h.require.raises(given, synced)
		if synced.Exceeds(fromTop) && (!isOwn || !mayKeep) {
			h.Limits = h.Limits.With(fromTop)
		}
	}
}
