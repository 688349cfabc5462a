package manifest

import (
	"path/filepath"
	"strings"
)

// staged reads the files below a manifest's folder from another folder, where a rollout has put
// the new ones. Their paths stay those that they will have once they are installed.
type staged struct {
	installed string
	staging   string
}

// StagedIn returns the files of src as they would be if those in dir were installed beside it.
func (src Source) StagedIn(dir string) (Files, error) {
	staging, err := filepath.Abs(dir)
	return staged{installed: src.Dir, staging: staging}, err
}

func (s staged) Glob(pattern string) ([]string, error) {
	paths, err := disk{}.Glob(rebase(pattern, escapeGlob(s.installed), escapeGlob(s.staging)))
	for i, path := range paths {
		paths[i] = rebase(path, s.staging, s.installed)
	}
	return paths, err
}

func (s staged) Read(path string) ([]byte, error) {
	return disk{}.Read(rebase(path, s.installed, s.staging))
}

func (s staged) Lookup(_, name string) (Node, error) { return disk{}.Lookup(s.staging, name) }

// rebase moves a path that lies below the folder from to the same place below the folder to.
func rebase(path, from, to string) string {
	if rest, below := strings.CutPrefix(path, from+"/"); below {
		return to + "/" + rest
	}
	return path
}

func escapeGlob(path string) string { return globSpecial().ReplaceAllString(path, `\$0`) }
