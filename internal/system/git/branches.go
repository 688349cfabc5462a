package git

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
)

// OnBranches returns those of the absolute paths that the tip of some local or remote branch holds.
func (r Repository) OnBranches(ctx context.Context, paths []string) ([]string, error) {
	if !r.Exists() || len(paths) == 0 {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, indexTimeout)
	defer cancel()
	tips, err := r.read(ctx, "rev-parse", "--branches", "--remotes")
	if err != nil {
		return nil, err
	}
	var asked []string
	var questions strings.Builder
	for _, path := range paths {
		name, err := filepath.Rel(r.Top, path)
		if err != nil || !filepath.IsLocal(name) || strings.Contains(name, "\n") {
			continue
		}
		for tip := range strings.FieldsSeq(tips) {
			asked = append(asked, path)
			questions.WriteString(tip + ":" + name + "\n")
		}
	}
	// Git answers each question with one line, which is this word only if it has found the object.
	const present = "present"
	answers, err := r.onIndex(ctx, questions.String(), []string{"cat-file", "--batch-check=" + present})
	var found []string
	for i, answer := range strings.Split(answers, "\n") {
		if answer == present && i < len(asked) {
			found = append(found, asked[i])
		}
	}
	return slices.Compact(found), err
}
