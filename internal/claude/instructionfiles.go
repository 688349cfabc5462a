package claude

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"fleet/internal/confine"
	"fleet/internal/system/realpath"
)

// ImportedFiles returns the files that the instructions in dir import, at any depth, and those that they are
// symlinks to. A path in the home starts with [confine.Home], and is not followed, since the home is not known.
func ImportedFiles(dir string) []string {
	var found []string
	seen := map[string]bool{}
	queue := instructionFilesIn(dir)
	for len(queue) > 0 {
		file := queue[0]
		queue = queue[1:]
		info, err := os.Lstat(file)
		if err != nil {
			continue
		}
		if info.Mode()&fs.ModeSymlink != 0 {
			file = realpath.Of(file)
			found = append(found, file)
		}
		if seen[file] || !filepath.IsAbs(file) {
			continue
		}
		seen[file] = true
		for _, written := range importsOfFile(file) {
			name, _, _ := strings.Cut(written.Path, "#")
			if path := (confine.Workspace{Dir: filepath.Dir(file)}).Path(name); isImportable(path) {
				found = append(found, path)
				queue = append(queue, path)
			}
		}
	}
	slices.Sort(found)
	return slices.DeleteFunc(slices.Compact(found), confine.HasWildcard)
}

// instructionFilesIn returns the files that a start in dir loads from there without an import.
func instructionFilesIn(dir string) []string {
	var files []string
	for _, name := range confine.InstructionFiles {
		files = append(files, dir+"/"+name, dir+"/.claude/"+name)
	}
	files = slices.DeleteFunc(files, isMissing)
	rules := dir + "/.claude/rules"
	if isMissing(rules) {
		return files
	}
	// Claude Code cannot load what cannot be listed.
	_ = filepath.WalkDir(rules, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, path)
		}
		return nil
	})
	return files
}

// isMissing reports whether nothing stands at path. Most roles lack most of these files, and os.Lstat
// would take as long to describe the failure as to find it.
func isMissing(path string) bool {
	var info syscall.Stat_t
	return errors.Is(syscall.Lstat(path, &info), syscall.ENOENT)
}

// isImportable tells a file from a word such as @someone. A Markdown file counts even if it is
// missing, since a command could make it.
func isImportable(path string) bool {
	info, err := os.Stat(path)
	if err != nil {
		return filepath.Ext(path) == ".md"
	}
	return !info.IsDir()
}
