package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// A page is listed in docs/README.md, or in the README.md of its own folder if that has one.
func TestTheManualsIndexListsEveryPage(t *testing.T) {
	t.Parallel()
	const top = "../../docs/README.md"
	for _, path := range manualPages(t) {
		if path == top || path == "../../README.md" {
			continue
		}
		index := filepath.Join(filepath.Dir(path), "README.md")
		if _, err := os.Stat(index); err != nil || index == path {
			index = top
		}
		text, err := os.ReadFile(index)
		if err != nil {
			t.Fatal(err)
		}
		target := strings.TrimPrefix(path, filepath.Dir(index)+"/")
		if !strings.Contains(string(text), "]("+target+")") {
			t.Errorf("%s has no link to %s", index, target)
		}
	}
}
