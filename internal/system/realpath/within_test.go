package realpath_test

import (
	"testing"

	"fleet/internal/system/realpath"
)

func TestWithinComparesWholeNames(t *testing.T) {
	tests := []struct {
		dir, path string
		want      bool
	}{
		{dir: "/a", path: "/a", want: true},
		{dir: "/a/", path: "/a/b", want: true},
		{dir: "/", path: "/a", want: true},
		{dir: "/a", path: "/a/..b", want: true},
		{dir: "/a", path: "/ab"},
		{dir: "/a", path: "/"},
		{dir: "/a", path: "/a/../b"},
		{dir: "/a", path: "a"},
		{dir: "", path: "a"},
	}
	for _, test := range tests {
		if got := realpath.Within(test.dir, test.path); got != test.want {
			t.Errorf("Within(%q, %q) = %t", test.dir, test.path, got)
		}
	}
}
