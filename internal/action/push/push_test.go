package push_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"fleet/internal/action"
	"fleet/internal/secret"
)

func TestOrdinaryWorkIsPushed(t *testing.T) {
	for _, c := range []struct{ name, script, dir string }{
		{name: "a clone", script: `commit a; commit ci/README; ln -s a link; commit ci/prod/notes`, dir: "clone"},
		{name: "a subfolder", script: `commit src/a`, dir: "clone/src"},
		{name: "a detached HEAD", script: `git switch -q --detach; commit a`, dir: "clone"},
		{name: "packed refs and deltas", script: `seq 999 >a; commit a; commit a; git gc -q; commit b`, dir: "clone"},
		{name: "a large file", script: `head -c 3000000 /dev/urandom >a; commit b; git gc -q`, dir: "clone"},
		{name: "a merge of the base", script: baseChangesWorkflow + `git merge -q -m m origin/main`, dir: "clone"},
		{name: "a base that has moved on", script: baseChangesWorkflow, dir: "clone"},
		{
			name:   "a branch on which a colleague changed a protected file",
			script: `upstream 'commit .github/x; git push -q origin @:agent/x'; git pull -q origin agent/x; commit a`,
			dir:    "clone",
		},
		{name: "a worktree", script: `git worktree add -q ../tree; cd ../tree; commit a`, dir: "tree"},
		{
			name:   "a worktree of a bare repository",
			script: `git clone -q --bare . ../bare; git -C ../bare worktree add -q ../tree; cd ../tree; commit a`,
			dir:    "tree",
		},
		{
			name: "a submodule",
			script: `git init -q ../outer; cd ../outer
				git -c protocol.file.allow=always submodule -q add "$REMOTE" sub; cd sub; commit a`,
			dir: "outer/sub",
		},
		{name: "a separate git folder", script: `git init -q --separate-git-dir ../folder; commit a`, dir: "clone"},
		{name: "a shallow clone", script: `git clone -q --depth 1 "file://$REMOTE" ../c; cd ../c; commit a`, dir: "c"},
		{
			name: "a shallow clone of another branch",
			script: `commit a; commit b; git push -q origin @:refs/heads/other
				git clone -q --depth 1 -b other "file://$REMOTE" ../c; cd ../c; commit c`,
			dir: "c",
		},
		{name: "a clone that borrows", script: `git clone -q --shared "$REMOTE" ../c; cd ../c; commit a`, dir: "c"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.run(c.script)
			w.launchIn(c.dir)
			w.requirePushed(w.runIn(c.dir, "git rev-parse HEAD"))
			w.runIn("served/shop.git", "git fsck --strict")
			w.requireCleanStore()
		})
	}
}

func TestAnAgentMendsARefusedPushAndGoesOn(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		t.Run(format, func(t *testing.T) {
			t.Parallel()
			w := newWorldWithFormat(t, format)
			w.run("commit a $TOKEN")
			w.requireRefused("agent/x", "Rewrite the commits")
			first := w.run("git reset -q --hard HEAD~; commit a; git rev-parse HEAD")
			w.requirePushed(first)
			w.requirePushed(first)
			w.requirePushed(w.run(baseChangesWorkflow + "git merge -q -m m origin/main; git rev-parse HEAD"))
		})
	}
}

func TestNothingOfTheCheckoutOrOfTheUserRuns(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	head := w.run(`echo '* filter=x diff=x merge=x' | tee .git/info/attributes >.gitattributes
		git config -f .gitmodules submodule.s.path s; git config -f .gitmodules submodule.s.url "$REMOTE"
		git add -A; git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),s; git commit -qm x
		git tag -m v1 v1; git rev-parse HEAD
		canary=$TOP/clone/canary; printf '#!/bin/sh\ntouch "%s"\n' "$TOP/fired" >$canary; chmod +x $canary
		mkdir -p .git/hooks bin ../home; cp $canary bin/git; cp $canary bin/git-remote-https
		for hook in pre-push reference-transaction pre-auto-gc post-checkout; do cp $canary .git/hooks/$hook; done
		for key in core.fsmonitor core.sshCommand core.askPass core.alternateRefsCommand credential.helper \
			uploadpack.packObjectsHook filter.x.clean filter.x.smudge diff.x.textconv diff.external gpg.program
		do git config $key $canary; done
		git config push.followTags true; git config push.recurseSubmodules on-demand
		git config "url.$TOP/nowhere.insteadOf" https://
		cp .git/config ../home/.gitconfig`)
	w.pusher.Host.Environ = append(w.pusher.Host.Environ,
		"PATH="+w.path("clone/bin")+":"+os.Getenv("PATH"), "HOME="+w.path("home"), "GIT_DIR="+w.path("clone/.git"))
	w.requirePushed(head)
	w.run(`test ! -e ../fired; test -z "$(git -C "$REMOTE" tag)"`)
	// A plain push shows that the canary works.
	w.run(`git push -q origin @:refs/heads/control || true; test -e ../fired`)
}

func TestALinkThatComesAndGoesBringsNothingIn(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.run(otherRepository + `git -C $other gc -q
		ln -s $other/objects/pack .git/objects/link; echo $private >.git/HEAD`)
	objects := w.path("clone/.git/objects/")
	ctx, stop := context.WithCancel(t.Context())
	var swapper sync.WaitGroup
	defer swapper.Wait()
	defer stop()
	swapper.Go(func() {
		for ctx.Err() == nil {
			for _, move := range [][2]string{{"pack", "own"}, {"link", "pack"}, {"pack", "link"}, {"own", "pack"}} {
				if err := os.Rename(objects+"/"+move[0], objects+"/"+move[1]); err != nil {
					t.Error(err)
					return
				}
			}
		}
	})
	for range 15 {
		w.requireRefused("agent/x", "")
	}
}

func TestParallelPushesShareOneCopy(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	head := w.run("commit a; git rev-parse HEAD")
	const count = 6
	var pushes sync.WaitGroup
	for i := range count {
		pushes.Go(func() {
			if result, err := w.pusher.Push(t.Context(), fmt.Sprint("agent/", i)); !result.OK {
				t.Errorf("got %+v, %v", result, err)
			}
		})
	}
	pushes.Wait()
	if got := strings.Count(w.runIn("served/shop.git", "git for-each-ref"), head); got != count {
		t.Errorf("%d branches have the commit, want %d", got, count)
	}
	w.requireCleanStore()
}

func TestAPushClearsUpAfterOneThatWasKilled(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.requirePushed(w.run("commit a; git rev-parse HEAD"))
	w.runIn("store", "cd *.git; touch refs/heads/main.lock config.lock; mkdir quarantine/1")
	w.requirePushed(w.run(baseChangesWorkflow + "git rev-parse HEAD"))
	w.requireCleanStore()
}

func TestAPushThatFetchesNothingStillMarksItsCopyAsUsed(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.requirePushed(w.run("commit a; git rev-parse HEAD"))
	w.runIn("store", "touch -t 200001010000 *.git")
	w.requirePushed(w.run("commit b; git rev-parse HEAD"))
	w.runIn("store", `test -z "$(find *.git -prune -mtime +1)"`)
}

func TestTheAgentHearsWhatTheRemoteSays(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.run(`commit a; mkdir -p "$REMOTE/hooks"; hook=$REMOTE/hooks/pre-receive
		printf '#!/bin/sh\necho sign your commits, %s; exit 1\n' $TOKEN >"$hook"; chmod +x "$hook"`)
	w.requireFailed("sign your commits")
	w.pusher.Action.Base = "trunk"
	w.requireFailed("the remote has no branch trunk")
	w.pusher.Host.Secrets = secret.NewValues(map[string]string{"github": "another-dummy-token"})
	w.requireFailed("did not accept the action's token")
	w.pusher.Host.Environ = []string{"PATH=" + os.Getenv("PATH")}
	w.requireFailed("certificate")
}

func TestARedirectIsNotFollowed(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.run("commit a")
	var requests atomic.Int64
	other := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer other.Close()
	moved := httptest.NewTLSServer(http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		http.Redirect(response, request, other.URL+request.RequestURI, http.StatusFound)
	}))
	defer moved.Close()
	w.pusher.Action.URL = moved.URL + "/shop.git"
	w.requireFailed("follows no redirect")
	if requests.Load() > 0 {
		t.Error("the other host got a request")
	}
}

func TestAPushToAHungRemoteEndsWithItsContext(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.run("commit a")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	hung := httptest.NewTLSServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		cancel()
		<-request.Context().Done()
	}))
	// Close waits until git has hung up.
	defer hung.Close()
	w.pusher.Action.URL = hung.URL + "/shop.git"
	if result, err := w.pusher.Push(ctx, "agent/x"); err != nil || !strings.Contains(result.Text, "timed out") {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestALocalRemoteWorksUnlessTheRoleCanWriteIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.pusher.Action.Token = ""
	for _, scheme := range []string{"", "file://"} {
		w.pusher.Action.URL = scheme + w.path("served/shop.git")
		w.requirePushed(w.run("commit a; git rev-parse HEAD"))
		w.pusher.Action.URL = scheme + w.path("clone/remote.git")
		if err := w.pusher.RequireUsable(); !errors.Is(err, action.ErrWritable) {
			t.Errorf("got %v for a remote in the checkout", err)
		}
		w.requireFailed("where the role can write")
	}
}

func TestALocalRemoteKeepsItsOwnHooks(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.run(`commit a; mkdir -p "$REMOTE/hooks"; hook=$REMOTE/hooks/pre-receive
		printf '#!/bin/sh\necho closed for the release; exit 1\n' >"$hook"; chmod +x "$hook"`)
	w.pusher.Action.Token = ""
	w.pusher.Action.URL = w.path("served/shop.git")
	w.requireFailed("closed for the release")
}
