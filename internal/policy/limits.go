package policy

import (
	"strconv"
	"strings"
	"time"
)

// LimitKey is the name that the manifest has for one of a role's limits.
type LimitKey string

// The limits.
const (
	TimeLimit       LimitKey = "time"
	TurnsLimit      LimitKey = "turns"
	USDLimit        LimitKey = "usd"
	RefusalsLimit   LimitKey = "refusals"
	ConcurrentLimit LimitKey = "concurrent"
)

// LimitKeys lists the limits in the order in which they are shown.
var LimitKeys = []LimitKey{TimeLimit, TurnsLimit, USDLimit, RefusalsLimit, ConcurrentLimit}

// Limits bound the runs of a role. A field that is zero sets no limit.
type Limits struct {
	Seconds    float64 `json:"time_seconds,omitempty"`
	Turns      int     `json:"turns,omitempty"`
	USD        float64 `json:"usd,omitempty"`
	Refusals   int     `json:"refusals,omitempty"`
	Concurrent int     `json:"concurrent,omitempty"`
}

// Limit is one of a role's limits. Its amount is in seconds for time, and is zero if there is no limit.
type Limit struct {
	Key    LimitKey
	Amount float64
}

// Get returns one of the limits.
func (l Limits) Get(key LimitKey) Limit {
	limit := Limit{Key: key}
	switch key {
	case TimeLimit:
		limit.Amount = l.Seconds
	case TurnsLimit:
		limit.Amount = float64(l.Turns)
	case USDLimit:
		limit.Amount = l.USD
	case RefusalsLimit:
		limit.Amount = float64(l.Refusals)
	case ConcurrentLimit:
		limit.Amount = float64(l.Concurrent)
	}
	return limit
}

// With returns l with one limit replaced.
func (l Limits) With(limit Limit) Limits {
	switch limit.Key {
	case TimeLimit:
		l.Seconds = limit.Amount
	case TurnsLimit:
		l.Turns = int(limit.Amount)
	case USDLimit:
		l.USD = limit.Amount
	case RefusalsLimit:
		l.Refusals = int(limit.Amount)
	case ConcurrentLimit:
		l.Concurrent = int(limit.Amount)
	}
	return l
}

// All returns the limits that are set.
func (l Limits) All() []Limit {
	var all []Limit
	for _, key := range LimitKeys {
		if limit := l.Get(key); limit.IsSet() {
			all = append(all, limit)
		}
	}
	return all
}

// Within returns the lower of l and ceiling for each limit.
func (l Limits) Within(ceiling Limits) Limits {
	for _, most := range ceiling.All() {
		if l.Get(most.Key).Exceeds(most) {
			l = l.With(most)
		}
	}
	return l
}

// String writes the limits as the manifest does, without the braces.
func (l Limits) String() string {
	var texts []string
	for _, limit := range l.All() {
		texts = append(texts, limit.String())
	}
	return strings.Join(texts, ", ")
}

// IsSet reports whether there is a limit.
func (l Limit) IsSet() bool { return l.Amount > 0 }

// Exceeds reports whether l lets a run do more than other does. A limit that is not set exceeds any that is.
func (l Limit) Exceeds(other Limit) bool {
	return other.IsSet() && (!l.IsSet() || l.Amount > other.Amount)
}

// Duration returns the amount of a limit on time.
func (l Limit) Duration() time.Duration {
	return time.Duration(l.Amount * float64(time.Second)).Round(time.Millisecond)
}

// Value writes the amount as the manifest does.
func (l Limit) Value() string {
	if l.Key != TimeLimit {
		return strconv.FormatFloat(l.Amount, 'f', -1, 64)
	}
	text := strings.Replace(l.Duration().String(), "m0s", "m", 1)
	return strings.Replace(text, "h0m", "h", 1)
}

func (l Limit) String() string { return string(l.Key) + ": " + l.Value() }
