package safefile_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"fleet/internal/system/safefile"
)

func TestReadingFilesTogetherFollowsNoSymlinkOutOfTheFolder(t *testing.T) {
	top := t.TempDir()
	outside := t.TempDir()
	err := errors.Join(
		os.MkdirAll(filepath.Join(top, "a/b"), 0o755),
		os.WriteFile(filepath.Join(top, "a/b/file"), []byte("inside"), 0o644),
		os.WriteFile(filepath.Join(outside, "file"), []byte("outside"), 0o644),
		os.Symlink("b", filepath.Join(top, "a/near")),
		os.Symlink(outside, filepath.Join(top, "a/far")),
		os.Symlink(filepath.Join(outside, "file"), filepath.Join(top, "a/link")),
	)
	if err != nil {
		t.Fatal(err)
	}
	place := safefile.Place{Dir: top}
	found, err := place.ReadAll([]string{"a/b/file", "a/near/file", "a/b/missing", "missing/file"}, 100)
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []string{"inside", "inside", "", ""} {
		if string(found[i].Data) != want || found[i].Exists != (want != "") {
			t.Errorf("file %d holds %q, want %q", i, found[i].Data, want)
		}
	}
	for _, name := range []string{"a/far/file", "a/link"} {
		if _, err := place.ReadAll([]string{"a/b/file", name}, 100); err == nil {
			t.Errorf("%s was read", name)
		}
	}
}
