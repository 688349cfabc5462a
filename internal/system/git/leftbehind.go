package git

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Mark is where the HEAD of a repository stood at some time.
type Mark struct {
	repo Repository
	// tree names the files that HEAD had.
	tree string
	// moves counts the entries that HEAD's reflog had.
	moves int
}

// LeftBehind is a file that git could not write when HEAD moved, so that it still has the content of an earlier HEAD.
type LeftBehind struct {
	Path string
	// Commit is the commit that put the earlier content back, or "" if the next one would.
	Commit string
}

// Mark notes where HEAD stands now.
func (r Repository) Mark(ctx context.Context) (Mark, error) {
	moves, err := r.moves(ctx)
	if err != nil {
		return Mark{}, err
	}
	tree, err := r.headTree(ctx)
	return Mark{repo: r, tree: tree, moves: len(moves)}, err
}

// LeftBehind returns those of the read-only files that have not followed HEAD since the mark. Git only warns of a
// file that it cannot replace, and then takes the old content for a change that somebody made.
func (m Mark) LeftBehind(ctx context.Context, isReadOnly func(path string) bool) ([]LeftBehind, error) {
	moves, err := m.repo.moves(ctx)
	if err != nil {
		return nil, err
	}
	var found []LeftBehind
	for i := max(m.moves, 1); i < len(moves); i++ {
		if !moves[i].isCommit {
			continue
		}
		reverted, err := m.reverted(ctx, moves[i-1].to, moves[i].to, isReadOnly)
		if err != nil {
			return nil, err
		}
		found = append(found, reverted...)
	}
	tree, err := m.repo.headTree(ctx)
	if err != nil || tree == m.tree {
		return found, err
	}
	changes, err := m.repo.changes(ctx, m.tree, tree, isReadOnly)
	for _, change := range changes {
		if !m.repo.isOnDisk(ctx, change) {
			found = append(found, LeftBehind{Path: change.path})
		}
	}
	return found, err
}

// reverted returns the read-only files that a commit changed back to what they were at the mark.
func (m Mark) reverted(ctx context.Context, before, commit string, isReadOnly func(string) bool) ([]LeftBehind, error) {
	changes, err := m.repo.changes(ctx, before, commit, isReadOnly)
	if err != nil || len(changes) == 0 {
		return nil, err
	}
	sinceMark, err := m.repo.changes(ctx, m.tree, commit, isReadOnly)
	differs := map[string]bool{}
	for _, change := range sinceMark {
		differs[change.path] = true
	}
	var found []LeftBehind
	for _, change := range changes {
		if !differs[change.path] {
			found = append(found, LeftBehind{Path: change.path, Commit: commit})
		}
	}
	return found, err
}

// move is an entry of HEAD's reflog.
type move struct {
	to       string
	isCommit bool
}

// moves returns HEAD's reflog, oldest first.
func (r Repository) moves(ctx context.Context) ([]move, error) {
	listing, err := r.read(ctx, "log", "--walk-reflogs", "--ignore-missing", "--no-show-signature",
		"--format=%H %gs", "HEAD", "--")
	var moves []move
	for line := range strings.Lines(listing) {
		to, action, _ := strings.Cut(line, " ")
		moves = append(moves, move{to: to, isCommit: strings.HasPrefix(action, "commit")})
	}
	slices.Reverse(moves)
	return moves, err
}

// headTree returns the tree of HEAD, which is the empty one before the first commit.
func (r Repository) headTree(ctx context.Context) (string, error) {
	tree, err := r.read(ctx, "rev-parse", "--verify", "--quiet", "HEAD^{tree}")
	if err != nil {
		tree, err = r.read(ctx, "hash-object", "-t", "tree", "--stdin")
	}
	return strings.TrimSpace(tree), err
}

// fileChange is a file that differs between two trees.
type fileChange struct {
	path string
	// blob is the later content, or "" if the file is gone.
	blob string
}

// changes compares two trees, and keeps the files whose absolute paths are wanted.
func (r Repository) changes(ctx context.Context, from, to string, isWanted func(string) bool) ([]fileChange, error) {
	listing, err := r.read(ctx, "diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules", from, to)
	var changes []fileChange
	for fields := strings.Split(listing, "\x00"); len(fields) >= 2; fields = fields[2:] {
		// The words are both modes, both blobs and a status.
		words := strings.Fields(fields[0])
		change := fileChange{path: filepath.Join(r.Top, fields[1])}
		if words[4] != "D" {
			change.blob = words[3]
		}
		if isWanted(change.path) {
			changes = append(changes, change)
		}
	}
	return changes, err
}

// isOnDisk reports whether the working tree has the later side of a change.
func (r Repository) isOnDisk(ctx context.Context, change fileChange) bool {
	if target, err := os.Readlink(change.path); err == nil && change.blob != "" {
		recorded, err := r.read(ctx, "cat-file", "blob", change.blob)
		return err == nil && recorded == target
	}
	info, err := os.Lstat(change.path)
	if err != nil || !info.Mode().IsRegular() {
		return err != nil && change.blob == ""
	}
	blob, err := r.read(ctx, "hash-object", "--no-filters", "--", change.path)
	return err == nil && strings.TrimSpace(blob) == change.blob
}

// read runs git on the folders that were located, wherever the working tree's files lead by now.
func (r Repository) read(ctx context.Context, args ...string) (string, error) {
	cmd := command(ctx, r.Top, args...)
	cmd.Env = append(cmd.Env,
		"GIT_DIR="+r.GitDir,
		"GIT_COMMON_DIR="+r.CommonDir,
		"GIT_ALLOW_PROTOCOL=none", // A partial clone would fetch what it lacks.
	)
	out, err := cmd.Output()
	return string(out), withReason(err)
}
