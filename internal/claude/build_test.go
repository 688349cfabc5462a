package claude_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"fleet/internal/claude"
	"fleet/internal/diag"
)

func TestThePlaceholderThatNpmLeavesIsCalledUnfinished(t *testing.T) {
	path := filepath.Join(t.TempDir(), "claude")
	if err := os.WriteFile(path, []byte("echo not installed >&2\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	_, err := claude.Version(t.Context(), path)
	if !strings.Contains(diag.HintOf(err), "installation may be unfinished") {
		t.Errorf("got %v, with the hint %q", err, diag.HintOf(err))
	}
}
