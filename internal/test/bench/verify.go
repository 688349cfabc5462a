package main

import (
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

func (b *bench) verify() {
	f := fleet{b, filepath.Join(b.dir, "verify"), 1}
	confined := fleet{b, filepath.Join(b.dir, "verify-confined"), 1}
	for f, more := range map[fleet]string{f: "", confined: "    confine: true\n"} {
		f.put(0, verifyManifest+more)
		run(f.command(0, "sync"))
		run(f.command(0, "trust"))
	}
	builds := b.installedBuilds()
	for _, build := range builds {
		var version string
		r := inTurn(9, nil,
			func(int) float64 { return output(f.command(0, "verify", "--claude", build), "1 passed") },
			func(int) float64 { version = b.bareRun(nil, build, "--permission-mode", "dontAsk"); return 0 })
		b.ratio("Verify a role with 6 cases, on "+version, r[0], r[1], "a bare run of one call", 3)
	}
	// As root, the older build cannot use its sandbox.
	args := []string{"verify", "--claude", builds[len(builds)-1]}
	r := inTurn(9, nil, confined.says("1 passed", args...), f.says("1 passed", args...))
	b.ratio("Verify a confined role", r[0], r[1], "an unconfined one", 2)
}

func (b *bench) start() {
	f := b.newFleet("run", 1000)
	run(f.command(0, "trust"))
	for _, build := range b.installedBuilds() {
		var version string
		r := inTurn(21, nil,
			func(int) float64 {
				b.bareRun(&f, f.command(0, "run", roleName(0), "--claude", build, "--").Args...)
				return 0
			},
			func(int) float64 { version = b.bareRun(&f, build); return 0 })
		b.ratio("Run a role of 1,000 to its first result, on "+version, r[0], r[1], "a plain start", 1.2)
	}
}

// bareRun starts a build, has it run one command, and returns its version. It starts
// in the first role of a fleet or, with none, in an empty folder.
func (b *bench) bareRun(in *fleet, command ...string) string {
	dir, err := os.MkdirTemp(b.dir, "bare")
	must(err)
	launch := probe.Config{Command: command, Dir: dir, Home: dir, Env: map[string]string{"FLEET_MANAGED_DIR": filepath.Join(b.dir, "managed")}}
	if in != nil {
		launch.Dir, launch.Home = filepath.Join(in.root, "roles", roleName(0)), filepath.Join(b.dir, "home")
	}
	session, err := probe.Start(launch)
	must(err)
	version, versionErr := session.Version(context.Background())
	_, err = session.Try(context.Background(), probe.Main, probe.Bash("pwd"))
	must(errors.Join(versionErr, err, session.Close()))
	return version
}
