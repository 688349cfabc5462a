package main

import (
	"context"
	"encoding/base64"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"fleet/internal/action"
	"fleet/internal/action/push"
	"fleet/internal/policy"
	"fleet/internal/secret"
	"fleet/internal/system/realpath"
	"fleet/internal/test/gitserver"
)

const pushToken = "dummy-token-for-the-benchmark"

// longHistory returns a stream for git fast-import, of commits that each change one of 1,000 files.
func longHistory(commits int) string {
	var stream strings.Builder
	for i := range commits {
		fmt.Fprintf(&stream, "commit refs/heads/main\ncommitter A <a@example.com> %d +0000\n", 1_700_000_000+i)
		fmt.Fprintf(&stream, "data <<END\nChange %d\nEND\n", i)
		fmt.Fprintf(&stream, "M 100644 inline src/%d/%d.txt\ndata <<END\nVersion %d\nEND\n\n", i%25, i%1000, i)
	}
	return stream.String()
}

// git prepares git to run in a folder.
func (b *bench) git(dir string, args ...string) *exec.Cmd {
	cmd := b.command("git", append([]string{"-c", "user.name=A", "-c", "user.email=a@example.com"}, args...)...)
	cmd.Dir = dir
	return cmd
}

func (b *bench) push() {
	top := filepath.Join(realpath.Of(b.dir), "push")
	remote := filepath.Join(top, "shop.git")
	run(b.git(b.dir, "init", "--bare", "--initial-branch=main", remote))
	history := b.git(remote, "fast-import")
	history.Stdin = strings.NewReader(longHistory(10_000))
	run(history)
	server, err := gitserver.Start(top, pushToken)
	must(err)
	defer server.Close()

	overHTTPS := policy.PushAction{URL: server.URL + "/shop.git", Token: "token"}
	b.comparePushes("over HTTPS", "https", overHTTPS, server)
	b.comparePushes("to a local path", "local", policy.PushAction{URL: remote}, server)
}

// comparePushes has the action and a plain git take turns. Each pushes one new commit to the same branch.
func (b *bench) comparePushes(how, name string, target policy.PushAction, server *gitserver.Server) {
	clone := filepath.Join(server.Root, name)
	run(b.git(server.Root, "clone", "--no-local", "shop.git", clone))
	target.Base = "main"
	target.Branches = []string{"agent/*"}
	target.Protect = []string{".github/**"}
	trust := "GIT_SSL_CAINFO=" + server.CAFile
	pusher := push.Pusher{
		Action:   target,
		Checkout: clone,
		Store:    filepath.Join(server.Root, "store"),
		Host: action.Host{
			Environ: []string{"PATH=" + os.Getenv("PATH"), trust},
			Secrets: secret.NewValues(map[string]string{"token": pushToken}),
		},
	}
	branch := "agent/" + name

	commits := 0
	commit := func() {
		commits++
		put(filepath.Join(clone, "src/0/0.txt"), fmt.Appendln(nil, name, commits))
		run(b.git(clone, "commit", "--all", "--message=Change a file"))
	}
	byAction := func(int) float64 {
		result, err := pusher.Push(context.Background(), branch)
		must(err)
		if !result.OK || !strings.Contains(result.Text, "New commits: 1.") {
			must(fmt.Errorf("the action did not push one commit: %s", result.Text))
		}
		return 0
	}
	header := "http.extraHeader=Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte("a:"+pushToken))
	plain := func(int) float64 {
		cmd := b.git(clone, "-c", header, "push", target.URL, "HEAD:refs/heads/"+branch)
		cmd.Env = append(cmd.Env, trust)
		return run(cmd)
	}
	results := inTurn(15, commit, byAction, plain)
	b.ratio("Push one commit on top of 10,000, "+how, results[0], results[1], "`git push`", 3)
}
