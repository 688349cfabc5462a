package check

import (
	"path/filepath"

	"fleet/internal/claude"
	"fleet/internal/diag"
)

// sourceOf moves a position in a file that fleet generated to the file's source, where a fix will last.
// A copy that was edited keeps its position, because the fault may not be in the source.
func sourceOf(rc *roleChecker, pos diag.Pos) diag.Pos {
	for _, entry := range rc.role.Files {
		file := entry.Value
		if pos.File != filepath.Join(rc.dir, file.Path) {
			continue
		}
		if claude.HasContent(pos.File, file.Data) {
			pos.File = filepath.Join(rc.manifest.Dir, file.Source)
		}
		break
	}
	return pos
}
