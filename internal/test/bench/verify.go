package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"fleet/internal/verify/probe"
)

const verifyManifest = `
roles:
  - name: docs
    allow: [Bash(git status), Bash(git add *), Edit(/docs/**)]
    deny: [Bash(git push *), Read(./.env)]
    expect:
      allow: [Bash(git status), Bash(git add .), Write(docs/a.md)]
      deny: [Bash(git push), Read(.env), Write(main.go)]
`

func (b *bench) installedBuilds() []string {
	builds, _ := filepath.Glob(filepath.Join(b.builds, "claude-*/node_modules/@anthropic-ai/claude-code-*/claude"))
	if len(builds) == 0 {
		must(fmt.Errorf("no Claude Code in %s; scripts/test installs it", b.builds))
	}
	return builds
}

// newVerifiedFleet returns a fleet of one role, synced and trusted, that has the keys in more too.
func (b *bench) newVerifiedFleet(name, more string) fleet {
	f := b.emptyFleet(name, 1)
	f.put(0, verifyManifest+more)
	run(f.command(0, "sync"))
	run(f.command(0, "trust"))
	return f
}

func (b *bench) verify() {
	plain := b.newVerifiedFleet("verify", "")
	confined := b.newVerifiedFleet("verify-confined", "    confine: true\n")
	builds := b.installedBuilds()
	for _, build := range builds {
		bare := &oneCall{bench: b, command: []string{build, "--permission-mode", "dontAsk"}}
		results := inTurn(9, nil, plain.prints("1 passed", "verify", "--claude", build), bare.run)
		measure := "Verify a role with 6 cases, on " + bare.version
		b.ratio(measure, results[0], results[1], "a bare run of one call", 3.5)
	}
	// As root, only the newest build can use its sandbox.
	args := []string{"verify", "--claude", builds[len(builds)-1]}
	results := inTurn(9, nil, confined.prints("1 passed", args...), plain.prints("1 passed", args...))
	b.ratio("Verify a confined role", results[0], results[1], "an unconfined one", 2)
}

func (b *bench) start() {
	f := b.newFleet("run", 1000)
	run(f.command(0, "trust"))
	for _, build := range b.installedBuilds() {
		throughFleet := f.oneCallIn(roleName(0), f.command(0, "run", roleName(0), "--claude", build, "--").Args...)
		plain := f.oneCallIn(roleName(0), build)
		results := inTurn(21, nil, throughFleet.run, plain.run)
		measure := "Run a role of 1,000 to its first result, on " + plain.version
		b.ratio(measure, results[0], results[1], "a plain start", 1.3)
	}
	b.waiting(f, "Run a role of 1,000")
}

// oneCall starts a build, and has it run one command.
type oneCall struct {
	*bench
	// dir and home are new, empty folders in each round, unless they are set.
	dir     string
	home    string
	command []string
	// version is the build's, once it has run.
	version string
}

// oneCallIn returns a start of command in a role's folder.
func (f fleet) oneCallIn(role string, command ...string) *oneCall {
	dir := filepath.Join(f.root, "roles", role)
	return &oneCall{bench: f.bench, dir: dir, home: filepath.Join(f.dir, "home"), command: command}
}

func (c *oneCall) run(int) float64 {
	empty, err := os.MkdirTemp(c.bench.dir, "bare")
	must(err)
	session, err := probe.Start(probe.Config{
		Command: c.command,
		Dir:     cmp.Or(c.dir, empty),
		Home:    cmp.Or(c.home, empty),
		Env:     map[string]string{"FLEET_MANAGED_DIR": filepath.Join(c.bench.dir, "managed")},
	})
	must(err)
	c.version, err = session.Version(context.Background())
	must(err)
	_, err = session.Try(context.Background(), probe.Main, probe.Bash("pwd"))
	must(errors.Join(err, session.Close()))
	return 0
}
