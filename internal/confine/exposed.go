package confine

import (
	"path/filepath"
	"slices"

	"fleet/internal/system/realpath"
)

// Source is a file of the manifest, with a folder in which it can be replaced.
type Source struct {
	Path    string
	RealDir string
}

// SourcesOf locates the files of a manifest. A symlink can be replaced both where it stands and where it leads.
func SourcesOf(files []string) []Source {
	var sources []Source
	for _, file := range files {
		sources = append(sources,
			Source{Path: file, RealDir: realpath.Of(filepath.Dir(file))},
			Source{Path: file, RealDir: filepath.Dir(realpath.Of(file))},
		)
	}
	return slices.Compact(sources)
}

// Exposure is a part of the manifest that commands could come to write.
type Exposure struct {
	// Source is a file of the manifest.
	Source string
	// Folder is the writable folder that holds it.
	Folder string
}

// ExposedHint is the way out of an [Exposure].
const ExposedHint = "keep the manifest outside the launch folder, confine.write and directories"

// Exposed finds a file of the manifest that a sandbox cannot keep commands from writing. The guard on a
// file ends when an editor saves it by rename, so only a guard on a folder around it counts.
func Exposed(files Filesystem, launchDir string, sources []Source) (Exposure, bool) {
	for _, folder := range append([]string{launchDir}, files.AllowWrite...) {
		open := realpath.Of(folder)
		for _, source := range sources {
			if realpath.Within(open, source.RealDir) && !isGuarded(files, source.RealDir) {
				return Exposure{Source: source.Path, Folder: folder}, true
			}
		}
	}
	return Exposure{}, false
}

func isGuarded(files Filesystem, dir string) bool {
	return slices.ContainsFunc(files.DenyWrite, func(guarded string) bool {
		return realpath.Within(realpath.Of(guarded), dir)
	})
}
