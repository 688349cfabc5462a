package fleet

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"fleet/internal/diag"
	"fleet/internal/manifest"
	"fleet/internal/system/git"
)

// revisionFiles gives a manifest its included files and its sources from git.
type revisionFiles struct {
	paths []string
	modes map[string]fs.FileMode
	read  func(path string) (map[string][]byte, error)
}

// filesAt returns the files of a revision of the repository that holds dir.
func filesAt(ctx context.Context, dir, name string) (revisionFiles, error) {
	revision, err := git.Resolve(ctx, dir, name)
	if err != nil {
		return revisionFiles{}, err
	}
	modes, err := revision.Modes(ctx)
	read := func(path string) (map[string][]byte, error) { return revision.Read(ctx, path) }
	return revisionFiles{paths: slices.Sorted(maps.Keys(modes)), modes: modes, read: read}, err
}

func (r revisionFiles) Glob(pattern string) ([]string, error) {
	return manifest.Matching(pattern, r.paths), nil
}

func (r revisionFiles) Read(path string) ([]byte, error) {
	contents, err := r.read(path)
	if err != nil {
		return nil, err
	}
	return manifest.Snapshot(contents).Read(path)
}

func (r revisionFiles) Lookup(dir, name string) (manifest.Node, error) {
	path := filepath.Join(dir, name)
	mode, isFile := r.modes[path]
	if !isFile {
		return manifest.FolderAmong(path, r.paths)
	}
	if mode == fs.ModeIrregular {
		return manifest.Node{}, errors.New(name + " is a submodule, whose files are not in the revision")
	}
	data, err := r.Read(path)
	return manifest.Node{Mode: mode, Data: data}, err
}

// loadBase reads an older manifest from the file base or, if there is no such file, from that git revision.
func loadBase(ctx context.Context, m *manifest.Manifest, base string) (*manifest.Manifest, error) {
	if info, err := os.Stat(base); err == nil && !info.IsDir() {
		// A pull request could add a file with the name of its base, and so choose what it is compared with.
		if _, err := git.Resolve(ctx, m.Dir, base); err == nil {
			return nil, diag.At(diag.Pos{File: base}, "this is the name of both a file and a git revision").
				Hintf("write ./%s for the file, or remove the file to compare with the revision", base)
		}
		// The old text is usually a temporary file, but its paths started from the same folder.
		old, err := manifest.Source{Name: base, Dir: m.Dir}.Load()
		if err == nil && len(old.Include) > 0 {
			return nil, diag.At(diag.Pos{File: base}, "it includes other files, whose older texts it does not hold").
				Hintf("give --base a git revision")
		}
		if err == nil && len(old.Sources) > 0 {
			return nil, diag.At(diag.Pos{File: base}, "it names sources, whose older texts it does not hold").
				Hintf("give --base a git revision")
		}
		return old, err
	}
	files, err := filesAt(ctx, m.Dir, base)
	if err != nil {
		return nil, diag.At(diag.Pos{File: base}, "no such file or git revision: %w", err).
			Hintf("name the older manifest, or a revision such as main")
	}
	text, err := files.Read(m.Path())
	if errors.Is(err, fs.ErrNotExist) {
		text = []byte("roles: []") // Every role is new in the change that adds the manifest.
	} else if err != nil {
		return nil, err
	}
	name := filepath.Join(base+":", filepath.Base(m.Name))
	return manifest.Source{Name: name, Dir: m.Dir, Files: files}.Parse(text)
}

// commitOf returns the commit that the manifest's repository is at, if it has one, and
// whether any file of the manifest differs from it.
func commitOf(ctx context.Context, m *manifest.Manifest) (commit string, dirty bool) {
	revision, err := git.Resolve(ctx, m.Dir, "HEAD")
	if err != nil {
		return "", false
	}
	texts := maps.Clone(m.Sources)
	for name, text := range m.Texts {
		texts[m.PathOf(name)] = text
	}
	paths := slices.Collect(maps.Keys(texts))
	if len(m.Include) > 0 {
		all, _ := revision.Paths(ctx) // What git cannot list or read counts as different.
		for _, pattern := range m.Include {
			paths = append(paths, manifest.Matching(pattern, all)...)
		}
	}
	committed, _ := revision.Read(ctx, paths...)
	return revision.Commit, !maps.EqualFunc(texts, committed, bytes.Equal)
}
