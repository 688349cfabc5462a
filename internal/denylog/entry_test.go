package denylog

import (
	"encoding/json"
	"testing"

	"fleet/internal/hook"
)

// The decoder is not the standard library's, and its input is a role's to write.
func FuzzWhatDecodesIsWhatTheStandardLibraryReads(f *testing.F) {
	f.Add(`{"time":"2026-03-01T00:00:00Z","role":"a","input":"\u001b\ud83d\ude00\"\\ é","truncated":true}`)
	f.Add(`{"time":"2026-03-01T00:00:00.5+01:00","role":"a","later":[{"a":1e3},null],"cwd":"` + "\xff" + `"}`)
	f.Fuzz(func(t *testing.T, text string) {
		var got Entry
		var want hook.Record
		if !got.decode([]byte(text)) {
			return
		}
		if err := json.Unmarshal([]byte(text), &want); err != nil || got.Record != want {
			t.Errorf("got %+v, want %+v, %v", got.Record, want, err)
		}
	})
}
