package deploy_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"fleet/internal/verify/probe/probetest"
)

const platform = runtime.GOOS + "_" + runtime.GOARCH

// clone commits the checkout's files as they stand to a new repository, and
// returns a terminal in a clone of that, with no tag and no remote.
func clone(t *testing.T) terminal {
	t.Helper()
	origin := probetest.Dir(t)
	term := terminal{dir: probetest.Dir(t), env: os.Environ()}
	// Under the scratch HOME, Go would download every module and compile every package again.
	for _, name := range []string{"GOCACHE", "GOMODCACHE"} {
		term.env = append(term.env, name+"="+probetest.GoEnv(t, name))
	}
	for _, name := range []string{"cmd", "internal", "docs", "roles", "scripts"} {
		if err := os.CopyFS(filepath.Join(origin, name), os.DirFS(filepath.Join(checkout, name))); err != nil {
			t.Fatal(err)
		}
	}
	// Building for the other platforms takes minutes, and they could not be run.
	targets := regexp.MustCompile(`targets: \[.*\]`)
	files := []string{
		"go.mod", "go.sum", ".gitignore", ".goreleaser.yaml", "README.md", "CHANGELOG.md", "manifest.yaml",
	}
	for _, name := range files {
		text := string(must(os.ReadFile(filepath.Join(checkout, name))))
		probetest.Put(t, filepath.Join(origin, name), targets.ReplaceAllString(text, "targets: ["+platform+"]"))
	}
	probetest.Shell(t, origin, "git init -q && git add . && git commit -qm start")
	probetest.Shell(t, term.dir, "git clone -q 'file://"+origin+"' . && git remote remove origin")
	remove(t, origin)
	return term
}

func remove(t *testing.T, path string) {
	t.Helper()
	if err := os.RemoveAll(path); err != nil {
		t.Fatal(err)
	}
}

// firstDay takes a new operator from an empty folder to a logged refusal.
func firstDay(t *testing.T, bin string) terminal {
	t.Helper()
	term := newTerminal(t)
	fleet := bin + "/fleet"
	term.run(t, fleet, "init")
	wantText(t, term.run(t, fleet, "diff"), "2 to change")
	term.run(t, fleet, "sync")
	role := must(filepath.Glob(term.dir + "/roles/*"))[0]
	wantText(t, string(must(os.ReadFile(role+"/.claude/settings.json"))), bin+"/fleet-hook")
	term.refuse(t, role, "make deploy")
	wantText(t, term.run(t, fleet, "log"), "Bash(make deploy)")
	return term
}

// wantOpenToAll requires that anyone may read each file in tar's long listing.
func wantOpenToAll(t *testing.T, listing string) {
	t.Helper()
	for line := range strings.Lines(listing) {
		if !strings.HasPrefix(line[len("-rwxr-x"):], "r") {
			t.Errorf("only its owner may read %s", line)
		}
	}
}

func TestGoInstallWorksWithoutTheSource(t *testing.T) {
	t.Parallel()
	source := clone(t)
	bin := probetest.Dir(t)
	// With -trimpath the build cache knows the packages, whichever folder they are in.
	source.env = append(source.env, "GOBIN="+bin, "CGO_ENABLED=0", "GOFLAGS=-trimpath")
	source.run(t, "go", "install", "./cmd/...")
	remove(t, source.dir)
	wantText(t, firstDay(t, bin).run(t, bin+"/fleet", "--version"), "fleet version v0.0.0-")
}

func TestReleaseWorksWithoutTheSource(t *testing.T) {
	t.Parallel()
	probetest.Need(t, "goreleaser")
	source := clone(t)
	downloads := newTerminal(t)
	// This is what a sync in the clone would leave.
	probetest.Put(t, source.dir+"/roles/docs/.claude/settings.json", "{}")
	source.run(t, "chmod", "-R", "go-rwx", ".") // As a clone under a strict umask is.
	source.run(t, "scripts/release")
	version := "0.0.0+1.g" + strings.TrimSpace(source.run(t, "git", "rev-parse", "--short", "HEAD"))
	dist := downloads.dir + "/dist"
	source.run(t, "mv", "dist", dist)
	remove(t, source.dir)

	wantFiles := func(t *testing.T, release string, unpacked ...string) {
		t.Helper()
		sum := sha256.Sum256(must(os.ReadFile(filepath.Join(dist, release))))
		wantText(t, string(must(os.ReadFile(dist+"/checksums.txt"))), fmt.Sprintf("%x  %s\n", sum, release))
		for _, completion := range unpacked {
			wantText(t, string(must(os.ReadFile(filepath.Join(downloads.dir, completion)))), "__complete")
		}
	}
	t.Run("archive", func(t *testing.T) {
		name := "fleet_" + version + "_" + platform
		downloads.run(t, "tar", "-xzf", "dist/"+name+".tar.gz")
		completions := name + "/completions/"
		wantFiles(t, name+".tar.gz", completions+"fleet.bash", completions+"_fleet", completions+"fleet.fish")
		wantOpenToAll(t, downloads.run(t, "tar", "-tvzf", "dist/"+name+".tar.gz"))
		bin := filepath.Join(downloads.dir, name)
		wantText(t, firstDay(t, bin).run(t, bin+"/fleet", "--version"), "fleet version "+version+"\n")
		wantManual(t, bin)
		wantExampleToSync(t, bin, bin)
		wantPlaybookToInstall(t, bin, version)
	})
	t.Run("playbook of the clone", func(t *testing.T) {
		downloads.run(t, "cp", "-R", checkout+"/scripts", ".") // A clone has them beside dist.
		wantPlaybookToInstall(t, downloads.dir, version)
	})
	t.Run("upgrade in place", func(t *testing.T) {
		bin := probetest.Dir(t)
		downloads.run(t, "install", probetest.Program(t, "fleet"), probetest.Program(t, "fleet-hook"), bin)
		term := firstDay(t, bin)
		downloads.run(t, "install", "dist/"+platform+"/fleet", "dist/"+platform+"/fleet-hook", bin)
		wantText(t, term.run(t, bin+"/fleet", "--version"), version)
		term.run(t, bin+"/fleet", "diff", "--exit-code")
		term.refuse(t, must(filepath.Glob(term.dir + "/roles/*"))[0], "make again")
	})
	if runtime.GOOS != "linux" {
		return
	}
	t.Run("deb", func(t *testing.T) {
		probetest.Need(t, "dpkg-deb")
		name := "fleet_" + version + "_" + runtime.GOARCH + ".deb"
		downloads.run(t, "dpkg-deb", "--extract", "dist/"+name, ".")
		wantFiles(t, name, "usr/share/bash-completion/completions/fleet", "usr/share/zsh/vendor-completions/_fleet",
			"usr/share/fish/vendor_completions.d/fleet.fish")
		wantOpenToAll(t, downloads.run(t, "dpkg-deb", "--contents", "dist/"+name))
		bin := downloads.dir + "/usr/bin"
		top := downloads.dir + "/usr/share/doc/fleet"
		firstDay(t, bin)
		wantManual(t, top)
		downloads.run(t, "cmp", top+"/manifest.schema.json", top+"/docs/manifest.schema.json")
		wantExampleToSync(t, top, bin)
		wantPlaybookToInstall(t, top, version)
	})
}
