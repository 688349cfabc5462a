package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// A page is listed in docs/README.md, or on the page of fleet itself if it is that of a command.
func TestTheManualsIndexListsEveryPage(t *testing.T) {
	t.Parallel()
	const top = "../../docs/README.md"
	const commands = "../../docs/reference/commands/"
	for _, path := range manualPages(t) {
		if path == top || path == "../../README.md" {
			continue
		}
		index := top
		if strings.HasPrefix(path, commands+"fleet-") {
			index = commands + "fleet.md"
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
