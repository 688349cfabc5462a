package push

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"fleet/internal/action"
	"fleet/internal/policy"
	"fleet/internal/secret"
)

// proposal is a push whose objects are all in the quarantine.
type proposal struct {
	git     runner
	action  policy.PushAction
	secrets secret.Values
	branch  string
	// head is the commit to publish.
	head string
	// base is the commit of the base branch.
	base string
	// tip is the commit at which the remote has the branch, or "" for a new branch.
	tip string
}

// commit is a commit that the remote has neither on the base nor on the branch.
type commit struct {
	id      string
	parents []string
}

// check returns the number of new commits, or why they may not be published.
func (p proposal) check(ctx context.Context) (int, error) {
	commits, listErr := p.newCommits(ctx)
	// The listing also fails for a tip that git does not have, which this explains better.
	if err := p.checkFastForward(ctx, commits); err != nil {
		return 0, err
	}
	if listErr != nil {
		return 0, listErr
	}
	if len(commits) == 0 && p.tip == "" {
		return 0, action.Refusef("HEAD has no commit that %s lacks. Commit your work first", p.action.Base)
	}
	for _, c := range commits {
		if len(c.parents) == 0 {
			return 0, action.Refusef("the commit %.12s starts a history that is unrelated to %s. "+
				"Make your commits on top of %[2]s", c.id, p.action.Base)
		}
	}
	pathsErr := make(chan error)
	go func() { pathsErr <- p.checkPaths(ctx, commits) }()
	contentsErr := p.checkContents(ctx)
	return len(commits), cmp.Or(contentsErr, <-pathsErr)
}

func (p proposal) checkFastForward(ctx context.Context, newCommits []commit) error {
	followsTip := func(c commit) bool { return slices.Contains(c.parents, p.tip) }
	if p.tip == "" || slices.ContainsFunc(newCommits, followsTip) {
		return nil
	}
	// Git also fails if it does not have the tip, which is then no ancestor either.
	_, err := p.git.output(ctx, "merge-base", "--is-ancestor", p.tip, p.head)
	if _, ok := errors.AsType[*exec.ExitError](err); ok {
		return action.Refusef("the remote's %s is at %.12s, which HEAD does not contain, and a push is never forced. "+
			"Put your commits on top of that one, or push to a new branch", p.branch, p.tip)
	}
	return err
}

// listNew returns what git rev-list prints, with one option, for all that the push would add. It fails if HEAD is not
// a commit.
func (p proposal) listNew(ctx context.Context, option string) (string, error) {
	args := []string{"rev-list", option, p.head + "^{commit}", "^" + p.base}
	if p.tip != "" {
		args = append(args, "^"+p.tip)
	}
	return p.git.output(ctx, args...)
}

// newCommits returns the new commits, the latest first.
func (p proposal) newCommits(ctx context.Context) ([]commit, error) {
	listing, err := p.listNew(ctx, "--parents")
	var commits []commit
	for line := range strings.Lines(listing) {
		ids := strings.Fields(line)
		commits = append(commits, commit{id: ids[0], parents: ids[1:]})
	}
	return commits, err
}

// checkContents reads all that the push would add: files, their names, messages and authors.
func (p proposal) checkContents(ctx context.Context) error {
	listing, err := p.listNew(ctx, "--objects")
	if err != nil {
		return err
	}
	contents, err := p.git.openCatalog(ctx, "--batch")
	if err != nil {
		return err
	}
	defer contents.close()
	for line := range strings.Lines(listing) {
		id, path, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		found, err := contents.read(id)
		if err != nil {
			return err
		}
		if err := p.checkSecrets(found, id, path); err != nil {
			return err
		}
		if found.isLFSPointer() {
			return action.Refusef("%s is a Git LFS pointer, and fleet cannot send the content that it stands for. "+
				"Rewrite the commits so that none adds or changes an LFS file", p.describe(found.kind, id, path))
		}
	}
	return nil
}

// checkSecrets searches an object and its path.
func (p proposal) checkSecrets(found object, id, path string) error {
	for _, text := range [][]byte{found.content, []byte(path)} {
		name, holds, err := p.secrets.FoundIn(bytes.NewReader(text))
		if err != nil {
			return err
		}
		if holds {
			return action.Refusef("%s holds the value of the secret %s. Rewrite the commits so that none has it; "+
				"a later commit that removes it is not enough", p.describe(found.kind, id, path), name)
		}
	}
	return nil
}

// describe says where in the commits an object is.
func (p proposal) describe(kind, id, path string) string {
	// The mask would not know a value that quoting has changed.
	path = p.secrets.Mask(path)
	switch {
	case kind == "commit":
		return fmt.Sprintf("the message or the author of the commit %.12s", id)
	case kind == "blob":
		return fmt.Sprintf("the file %q", path)
	case path == "":
		return "a name in the top folder"
	}
	return fmt.Sprintf("a name in the folder %q", path)
}
