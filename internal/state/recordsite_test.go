package state

import (
	"strings"
	"testing"

	"fleet/internal/confine"
)

func TestThePathsOfTheFleetAreStoredOnceAndReadBackWhole(t *testing.T) {
	dir := Dir(t.TempDir())
	siteAt := func(folder string, hidden ...string) *confine.Site {
		return &confine.Site{Dir: folder, Manifest: "/top.yaml", StateDir: "/state", Hidden: hidden}
	}
	sites := map[string]*confine.Site{
		"/a": siteAt("/a", "/roles"),
		"/b": siteAt("/b", "/roles"),
		"/c": siteAt("/c", "/roles"),
		"/d": siteAt("/d", "/other"),
		"/e": nil,
	}
	record := newRecord()
	for folder, site := range sites {
		record.Set(Target{Role: folder[1:], Dir: folder}, &Written{Site: site})
	}
	data, err := dir.encodeRecord(record)
	if err != nil {
		t.Fatal(err)
	}
	if count := strings.Count(string(data), "/roles"); count != 1 {
		t.Errorf("the shared path is stored %d times", count)
	}
	read := readBack(t, dir, data)
	for folder, want := range sites {
		if got := read.Get(folder); got == nil || !got.Site.Equal(want) {
			t.Errorf("%s is read back as %+v, want the site %+v", folder, got, want)
		}
	}
	const lacksSite = `{"role":"a","dir":"/a","policy":{}}` + "\n" +
		`{"role":"b","dir":"/b","policy":{},"site":{},"shares_fleet":true}`
	if len(readBack(t, dir, []byte(lacksSite)).Warnings) == 0 {
		t.Error("a line that shares a site which no line holds was taken for a sound one")
	}
}
