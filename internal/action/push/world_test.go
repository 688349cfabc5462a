package push_test

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"fleet/internal/action"
	"fleet/internal/action/push"
	"fleet/internal/parallel"
	"fleet/internal/policy"
	"fleet/internal/secret"
	"fleet/internal/system/git"
	"fleet/internal/system/realpath"
	"fleet/internal/test/gitserver"
)

const token = "dummy-token-5f1c09ab77e2"

// prelude gives each script two helpers. "commit FILE [TEXT]" writes a file and commits it. "upstream SCRIPT" runs a
// script in a colleague's clone.
const prelude = `set -eu
commit() { mkdir -p "$(dirname "$1")"; echo "${2-$1}" >>"$1"; git add -A; git commit -qm change; }
upstream() { (cd "$TOP/seed"; eval "$1"); }
`

// world is a remote behind HTTPS, and a clone of it in which an agent works.
type world struct {
	t      *testing.T
	top    string
	server *gitserver.Server
	pusher *push.Pusher
}

// seedScript makes a colleague's clone, the remote and the agent's clone. They can be copied together, since they name
// each other by relative paths.
const seedScript = `git init -q -b main --template= --object-format=$format seed; cd seed
	mkdir -p .github/workflows ci/prod
	echo build >.github/workflows/ci.yml
	echo deploy >ci/prod/deploy.sh
	commit README; commit README
	git clone -q --bare --template= . "$REMOTE"; git remote add origin ../served/shop.git
	git clone -q --no-local --template= "$REMOTE" ../clone; cd ../clone
	git remote set-url origin ../served/shop.git; mkdir -p .git/info`

// seeds holds, for each format of object ids, the files that [seedScript] made.
var seeds parallel.Memo[string, fs.FS]

// snapshot reads a folder into memory.
func snapshot(t *testing.T, dir string) fstest.MapFS {
	t.Helper()
	files := fstest.MapFS{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		files[path] = &fstest.MapFile{Mode: entry.Type()}
		if !entry.IsDir() {
			files[path].Data, err = os.ReadFile(filepath.Join(dir, path))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func newWorld(t *testing.T) *world {
	t.Helper()
	return newWorldWithFormat(t, "sha1")
}

func newWorldWithFormat(t *testing.T, objectFormat string) *world {
	t.Helper()
	seed := seeds.Get(objectFormat, func(format string) fs.FS {
		first := &world{t: t, top: t.TempDir()}
		first.runIn(".", "format="+format+"\n"+seedScript)
		return snapshot(t, first.top)
	})
	w := &world{t: t, top: realpath.Of(t.TempDir())}
	if err := os.CopyFS(w.top, seed); err != nil {
		t.Fatal(err)
	}
	var err error
	if w.server, err = gitserver.Start(w.path("served"), token); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(w.server.Close)
	w.pusher = &push.Pusher{
		Action: policy.PushAction{
			URL:      w.server.URL + "/shop.git",
			Base:     "main",
			Branches: []string{"agent/*", "ma*"},
			Protect:  []string{".github/**", "ci/*/deploy.sh", "CODEOWNERS"},
			Token:    "github",
		},
		Host: action.Host{
			Environ: []string{
				"PATH=" + os.Getenv("PATH"),
				"GIT_SSL_CAINFO=" + w.server.CAFile,
				// Otherwise each connection first loads all the system's certificates.
				"GIT_SSL_CAPATH=" + t.TempDir(),
			},
			Secrets:  secret.NewValues(map[string]string{"github": token}),
			CanWrite: func(path string) bool { return realpath.Within(w.path("clone"), path) },
		},
		Home:  w.path("home"),
		Store: w.path("store"),
	}
	w.launchIn("clone")
	return w
}

func (w *world) path(name string) string { return filepath.Join(w.top, name) }

// launchIn makes a folder the launch folder, as the start of a run does.
func (w *world) launchIn(dir string) {
	w.pusher.Checkout = w.path(dir)
	w.pusher.Repository = git.Locate(w.t.Context(), w.pusher.Checkout)
}

// run runs a script in the clone.
func (w *world) run(script string) string {
	w.t.Helper()
	return w.runIn("clone", script)
}

func (w *world) runIn(dir, script string) string {
	w.t.Helper()
	cmd := exec.CommandContext(w.t.Context(), "sh", "-c", prelude+script)
	cmd.Dir = w.path(dir)
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + w.path("home"), "GIT_CONFIG_NOSYSTEM=1",
		// This spares each commit a second process, and a wait for the disk.
		"GIT_CONFIG_PARAMETERS='maintenance.auto=false' 'core.fsync=none'",
		"TOP=" + w.top, "REMOTE=" + w.path("served/shop.git"), "TOKEN=" + token,
		"GIT_AUTHOR_NAME=Agent", "GIT_AUTHOR_EMAIL=agent@example.com",
		"GIT_COMMITTER_NAME=Agent", "GIT_COMMITTER_EMAIL=agent@example.com",
	}
	output, err := cmd.CombinedOutput()
	if err != nil {
		w.t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return strings.TrimSpace(string(output))
}

// remoteState lists the remote's files, with the content of each that is not an object.
func (w *world) remoteState() string {
	w.t.Helper()
	files := snapshot(w.t, w.path("served/shop.git"))
	var state strings.Builder
	for _, path := range slices.Sorted(maps.Keys(files)) {
		state.WriteString(path + "\n")
		if !strings.HasPrefix(path, "objects/") {
			state.Write(files[path].Data)
		}
	}
	return state.String()
}

// requirePushed pushes to agent/x, and requires that the remote then has the commit on that branch.
func (w *world) requirePushed(commit string) {
	w.t.Helper()
	const branch = "agent/x"
	result, err := w.pusher.Push(w.t.Context(), branch)
	if err != nil || !result.OK || !strings.Contains(result.Text, commit) {
		w.t.Fatalf("got %+v, %v; want a push of %s", result, err, commit)
	}
	if got := w.runIn("served/shop.git", "git rev-parse "+branch); got != commit {
		w.t.Fatalf("the remote has %s, want %s", got, commit)
	}
}

// requireRefused pushes, and requires a refusal that leaves the remote as it was.
func (w *world) requireRefused(branch, reason string) {
	w.t.Helper()
	before := w.remoteState()
	result, err := w.pusher.Push(w.t.Context(), branch)
	refusal, ok := errors.AsType[*action.Refusal](err)
	if !ok || !strings.Contains(refusal.Reason, reason) || strings.Contains(refusal.Reason, token) {
		w.t.Fatalf("%q: got %+v, %v; want a refusal with %q and no token", branch, result, err, reason)
	}
	if after := w.remoteState(); after != before {
		w.t.Errorf("the remote changed from\n%s\nto\n%s", before, after)
	}
}

// requireFailed pushes, and requires a result that is not OK.
func (w *world) requireFailed(reason string) {
	w.t.Helper()
	result, err := w.pusher.Push(w.t.Context(), "agent/x")
	if err != nil || result.OK || !strings.Contains(result.Text, reason) || strings.Contains(result.Text, token) {
		w.t.Fatalf("got %+v, %v; want a failure with %q and no token", result, err, reason)
	}
}

// requireCleanStore requires that no quarantine is left, and that no file of fleet's holds the token.
func (w *world) requireCleanStore() {
	w.t.Helper()
	err := filepath.WalkDir(w.pusher.Store, func(path string, entry fs.DirEntry, err error) error {
		if filepath.Base(filepath.Dir(path)) == "quarantine" {
			w.t.Errorf("%s was left", path)
		}
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		if w.pusher.Host.Secrets.Mask(string(content)) != string(content) {
			w.t.Errorf("%s holds the token", path)
		}
		return err
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		w.t.Error(err)
	}
}
