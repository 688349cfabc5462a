package push

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"

	"fleet/internal/action"
)

// comparison names two commits whose files are compared.
type comparison struct {
	from, to string
}

// checkPaths refuses the commits if any of them touches a protected path, whatever a later one does.
func (p proposal) checkPaths(ctx context.Context, commits []commit) error {
	if len(p.action.Protect) == 0 {
		return nil
	}
	var comparisons []comparison
	for _, c := range commits {
		for _, parent := range c.parents {
			comparisons = append(comparisons, comparison{from: parent, to: c.id})
		}
	}
	changed, err := p.protectedChanges(ctx, comparisons)
	if err != nil {
		return err
	}
	for _, c := range slices.Backward(commits) {
		for _, parent := range c.parents {
			if err := p.checkAgainstParent(ctx, c, parent, changed); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkAgainstParent refuses a commit that differs from one parent in a protected path, unless it is a merge that
// takes the path from another parent and undoes nothing by that.
func (p proposal) checkAgainstParent(
	ctx context.Context, c commit, parent string, changed map[comparison][]string,
) error {
	paths := slices.Clone(changed[comparison{from: parent, to: c.id}])
	for _, other := range c.parents {
		if other == parent || len(paths) == 0 {
			continue
		}
		own, areRelated, err := p.changesSinceFork(ctx, parent, other)
		if err != nil {
			return err
		}
		paths = slices.DeleteFunc(paths, func(path string) bool {
			isFromOther := !slices.Contains(changed[comparison{from: other, to: c.id}], path)
			return areRelated && isFromOther && !slices.Contains(own, path)
		})
	}
	if len(paths) == 0 {
		return nil
	}
	return action.Refusef("the commit %.12s touches %q, and these paths are protected: %s. "+
		"Rewrite the commits so that none touches one; a later commit that undoes the change is not enough",
		c.id, p.secrets.Mask(paths[0]), strings.Join(p.action.Protect, ", "))
}

// changesSinceFork returns the protected paths that one side of a merge has changed since it parted from the other,
// and whether the two have a common ancestor at all.
func (p proposal) changesSinceFork(ctx context.Context, side, other string) ([]string, bool, error) {
	forks, err := p.git.output(ctx, "merge-base", "--all", side, other)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		return nil, false, nil
	}
	if err != nil {
		return nil, false, err
	}
	var comparisons []comparison
	for fork := range strings.FieldsSeq(forks) {
		comparisons = append(comparisons, comparison{from: fork, to: side})
	}
	changed, err := p.protectedChanges(ctx, comparisons)
	return slices.Concat(slices.Collect(maps.Values(changed))...), true, err
}

// protectedChanges returns the protected paths that differ in each comparison. A rename counts under both names.
func (p proposal) protectedChanges(ctx context.Context, comparisons []comparison) (map[comparison][]string, error) {
	var input strings.Builder
	for _, c := range comparisons {
		fmt.Fprintln(&input, c.to, c.from)
	}
	listing, err := p.git.filter(ctx, strings.NewReader(input.String()),
		"diff-tree", "--stdin", "--always", "-r", "-z", "--raw", "--no-renames", "--ignore-submodules=none")
	if err != nil {
		return nil, err
	}
	// Each comparison starts with its commit's id. Each change is ":MODE MODE ID ID STATUS", and then a path.
	changed := map[comparison][]string{}
	current := -1
	for listing != "" {
		var field, path string
		field, listing, _ = strings.Cut(listing, "\x00")
		if !strings.HasPrefix(field, ":") {
			current++
			continue
		}
		path, listing, _ = strings.Cut(listing, "\x00")
		modes := strings.Fields(field[1:])[:2]
		isLink := slices.Contains(modes, modeLink) || slices.Contains(modes, modeSubmodule)
		if slices.ContainsFunc(p.action.Protect, func(pattern string) bool { return protects(pattern, path, isLink) }) {
			changed[comparisons[current]] = append(changed[comparisons[current]], path)
		}
	}
	if current != len(comparisons)-1 {
		return nil, fmt.Errorf("git compared %d of %d commits", current+1, len(comparisons))
	}
	return changed, nil
}
