package denylog

import (
	"strconv"
	"time"

	"fleet/internal/diag"
	"fleet/internal/rule/lazyregexp"
)

// longDuration matches a duration that starts with days or weeks, which package time does not read.
var longDuration = lazyregexp.New(`^(\d{1,4})([dw])(\d.*)?$`)

var hoursPerUnit = map[string]int{"d": 24, "w": 7 * 24}

var dateLayouts = []string{
	time.RFC3339, time.DateOnly, time.DateTime, "2006-01-02T15:04:05", "2006-01-02 15:04", "2006-01-02T15:04",
}

// ParseSince reads a duration before now, or a date. A date with no zone is in
// UTC, as the log is.
func ParseSince(text string, now time.Time) (time.Time, error) {
	for _, layout := range dateLayouts {
		if t, err := time.Parse(layout, text); err == nil {
			return t, nil
		}
	}
	duration := text
	if m := longDuration().FindStringSubmatch(text); m != nil {
		n, _ := strconv.Atoi(m[1]) // At most four digits.
		duration = strconv.Itoa(n*hoursPerUnit[m[2]]) + "h" + m[3]
	}
	if d, err := time.ParseDuration(duration); err == nil && d >= 0 {
		return now.Add(-d), nil
	}
	return time.Time{}, diag.Errorf("--since %q is neither a duration nor a date", text).
		Hintf("write one like 90m, 12h, 7d, 2w, 2026-03-01 or 2026-03-01T09:00:00+01:00")
}
