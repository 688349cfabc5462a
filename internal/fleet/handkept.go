package fleet

import (
	"context"
	"os"
	"path/filepath"

	"fleet/internal/claude"
	"fleet/internal/manifest"
	"fleet/internal/plan"
	"fleet/internal/policy"
	"fleet/internal/settings"
	"fleet/internal/system/git"
)

// handKeptPlaces holds the paths at which a build finds each kind of file, in a role's folder or above it.
var handKeptPlaces = []struct {
	kind policy.FileKind
	path string
}{
	{kind: plan.ServersKind, path: settings.ServersFile},
	{kind: policy.Agent, path: ".claude/agents"},
	{kind: policy.Command, path: ".claude/commands"},
	{kind: policy.Skill, path: ".claude/skills"},
}

// handKeptSince returns what the repository holds for the roles of m, at the revision base and now.
// If base is a file, there is no older version of them, and it returns nothing.
func handKeptSince(ctx context.Context, m *manifest.Manifest, base string) (kept plan.HandKept, err error) {
	if info, err := os.Stat(base); err == nil && !info.IsDir() {
		return kept, nil
	}
	revision, err := git.Resolve(ctx, m.Dir, base)
	if err != nil {
		return kept, err
	}
	older, err := revision.Tree(ctx)
	if err != nil {
		return kept, err
	}
	working, err := revision.WorkingTree(ctx)
	if err != nil {
		return kept, err
	}
	if kept.Before, err = handKeptIn(older, m); err != nil {
		return kept, err
	}
	kept.After, err = handKeptIn(working, m)
	return kept, err
}

// handKeptIn returns the files of a tree that each role loads, by the role's folder.
func handKeptIn(tree *git.Tree, m *manifest.Manifest) (map[string][]policy.File, error) {
	byDir := map[string][]policy.File{}
	sources := map[string]bool{}
	var paths []string
	root := git.Root(m.Dir)
	for _, role := range m.Roles {
		files, err := findHandKept(tree, root, role.Dir)
		if err != nil {
			return nil, err
		}
		byDir[role.Dir] = files
		for _, file := range files {
			if !sources[file.Source] {
				sources[file.Source] = true
				paths = append(paths, file.Source)
			}
		}
	}
	contents, err := tree.Read(paths...)
	for _, files := range byDir {
		for i := range files {
			files[i].Data = contents[files[i].Source]
		}
	}
	return byDir, err
}

// findHandKept lists the files that a start in dir loads. Their Source is absolute, and they have no Data yet.
func findHandKept(tree *git.Tree, root, dir string) ([]policy.File, error) {
	var files []policy.File
	for _, folder := range claude.Ancestors(dir, root) {
		for _, place := range handKeptPlaces {
			all, err := tree.Find(filepath.Join(folder, place.path))
			if err != nil {
				return nil, err
			}
			for _, found := range all {
				path, _ := filepath.Rel(dir, found.Path) // Both are absolute.
				file := policy.File{Kind: place.kind, Path: path, Source: found.RealPath}
				if found.Mode.IsRegular() {
					file.Executable = found.Mode&0o100 != 0
				} else {
					file.Grants = "leads to files that this repository does not hold"
				}
				files = append(files, file)
			}
		}
	}
	return files, nil
}
