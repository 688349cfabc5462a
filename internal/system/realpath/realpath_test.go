package realpath_test

import (
	"os"
	"path/filepath"
	"sync"
	"testing"

	"fleet/internal/system/realpath"
)

func TestTheCacheAgreesWithOf(t *testing.T) {
	top := t.TempDir()
	if err := os.MkdirAll(filepath.Join(top, "dir", "dir"), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(top, "file"), nil, 0o644); err != nil {
		t.Fatal(err)
	}
	for link, target := range map[string]string{
		"link": "dir/dir", "chain": "link", "absolute": filepath.Join(top, "chain"), "tofile": "file",
		"dangling": "missing/x", "self": "self", "loop": "dir/loop", "dir/loop": "../loop",
		"dir/link": "..", "dir/dangling": "../dangling", "dir/dir/chain": "../../chain/..",
	} {
		if err := os.Symlink(target, filepath.Join(top, link)); err != nil {
			t.Fatal(err)
		}
	}
	names := []string{
		"dir", "file", "link", "chain", "absolute", "tofile", "dangling", "self", "loop", "missing", "..", "",
	}
	var cache realpath.Cache
	var running sync.WaitGroup
	for _, first := range names {
		running.Go(func() {
			for _, second := range names {
				for _, rest := range []string{"", "/dir", "/chain/link", "/dangling/x", "/loop", "/../file"} {
					path := top + "/" + first + "/" + second + rest
					want := realpath.Of(path)
					if got := cache.Of(path); got != want {
						t.Errorf("%s leads to %s, want %s", path, got, want)
					}
				}
			}
		})
	}
	running.Wait()
	want := realpath.Of(top) + "/dir/dir/new"
	if got := cache.Of(top + "/absolute/new"); got != want {
		t.Errorf("a chain of links leads to %s, want %s", got, want)
	}
}
