package state

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func TestAStampHoldsOnlyWhileTheRecordWouldReadTheSame(t *testing.T) {
	const line = `{"role":"a","dir":"/a","policy":{"deny":["%s"]}}` + "\n"
	for name, change := range map[string]struct{ file, text string }{
		"a sync":         {recordName, fmt.Sprintf(line, "Read")},
		"damage":         {recordName, ""},
		"a killed sync":  {historyName + "/2" + pendingSuffix, ""},
		"a later format": {versionName, fmt.Sprint(Version + 1)},
		"an old format":  {versionName, fmt.Sprint(Version - 1)},
	} {
		dir := Dir(t.TempDir())
		stamp := readBack(t, dir, fmt.Appendf(nil, line, "Bash")).Stamp()
		if !dir.StillHolds(stamp) || dir.StillHolds(RecordStamp{}) {
			t.Fatal("an unchanged record must match its own stamp, and no other")
		}
		path := dir.path(change.file)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(change.text), 0o600); err != nil {
			t.Fatal(err)
		}
		if dir.StillHolds(stamp) {
			t.Errorf("the stamp holds after %s", name)
		}
		if record, err := dir.ReadRecord(); err == nil && record.Stamp() == stamp {
			t.Errorf("the record has the same stamp after %s", name)
		}
	}
}

func TestARecordThatWasReadBeforeTheMutexCountsOnlyIfNoSyncCameBetween(t *testing.T) {
	const line = `{"role":"%s","dir":"/a","policy":{}}` + "\n"
	dir := Dir(t.TempDir())
	early := readBack(t, dir, fmt.Appendf(nil, line, "old"))
	store, err := dir.Acquire(t.Context(), Wait{})
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	if record, err := store.RecoverFrom(early); err != nil || record != early {
		t.Errorf("an unchanged record was read again: %v", err)
	}
	readBack(t, dir, fmt.Appendf(nil, line, "new"))
	record, err := store.RecoverFrom(early)
	if err != nil {
		t.Fatal(err)
	}
	if role := record.Targets()[0].Role; role != "new" {
		t.Errorf("the record names the role %s", role)
	}
}
