// Package push publishes the commits of a checkout that an agent controls.
//
// Git never runs in the checkout and never reads its configuration. The package opens the checkout's files itself,
// following no link, and copies the objects that the remote lacks to a quarantine in a repository of fleet's own. The
// checks and the push both work on that copy, so nothing that the agent does meanwhile changes what leaves.
package push

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"fleet/internal/action"
	"fleet/internal/policy"
	"fleet/internal/system/git"
)

// Pusher carries out one push action for one run. It is safe for concurrent use.
type Pusher struct {
	Action policy.PushAction
	// Checkout is the real path of the launch folder.
	Checkout string
	// Repository is the launch folder's repository, as it was found before the agent started. The caller vouches
	// that the role may read it. If it is the zero value, only a .git folder in Checkout is read.
	Repository git.Repository
	// Host has the run's environment and what the role can write. Its secrets are the action's token, and every value
	// that no commit may hold.
	Host action.Host
	// Home is the home of the role's user.
	Home string
	// Store is the folder in which fleet keeps its copies of remotes. The role must not be able to write it. Runs may
	// share it.
	Store string
}

// Push publishes the checkout's HEAD as a branch of the remote. An error is an [*action.Refusal], and means that
// nothing was sent. A push that failed for another reason, or that ctx ended, is a result that is not OK.
func (p *Pusher) Push(ctx context.Context, branch string) (action.Result, error) {
	text, err := p.push(ctx, branch)
	if refusal, ok := errors.AsType[*action.Refusal](err); ok && ctx.Err() == nil {
		return action.Result{}, action.Refusef("%s", p.Host.Secrets.Mask(refusal.Error()))
	}
	if err != nil {
		return p.failure(ctx, err), nil
	}
	return action.Result{Text: p.Host.Secrets.Mask(text), OK: true}, nil
}

// failure tells the agent why a push that was not refused did not succeed.
func (p *Pusher) failure(ctx context.Context, err error) action.Result {
	if ctx.Err() != nil {
		const cutShort = "The push timed out or was cancelled, and may or may not have arrived. It is safe to repeat."
		return action.Result{Text: cutShort}
	}
	return action.Result{Text: p.Host.Secrets.Mask("The push failed: " + err.Error())}
}

func (p *Pusher) push(ctx context.Context, branch string) (string, error) {
	if err := p.checkBranch(branch); err != nil {
		return "", err
	}
	source, err := openCheckout(p.repository())
	if err != nil {
		return "", err
	}
	defer source.close()

	remote, err := p.openMirror(ctx)
	if err != nil {
		return "", err
	}
	staged, err := remote.newQuarantine()
	if err != nil {
		return "", err
	}
	defer staged.discard()
	if err := staged.takeIn(ctx, source); err != nil {
		return "", err
	}

	change := proposal{
		git:     staged.git,
		action:  p.Action,
		secrets: p.Host.Secrets,
		branch:  branch,
		head:    source.head,
		base:    remote.base,
		tip:     remote.branches[branch],
	}
	if change.tip == change.head {
		return fmt.Sprintf("The branch %s is at %s already.", branch, change.head), nil
	}
	count, err := change.check(ctx)
	if err != nil {
		return "", err
	}
	if err := staged.publish(ctx, change.head, branch); err != nil {
		return "", err
	}
	return fmt.Sprintf("Pushed %s to the branch %s. New commits: %d.", change.head, branch, count), nil
}

// repository returns the folders from which the commits are read.
func (p *Pusher) repository() git.Repository {
	if p.Repository != (git.Repository{}) {
		return p.Repository
	}
	folder := filepath.Join(p.Checkout, ".git")
	return git.Repository{Top: p.Checkout, GitDir: folder, CommonDir: folder}
}
