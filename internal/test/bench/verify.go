package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"fleet/internal/probe"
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

func (b *bench) verify() {
	builds, _ := filepath.Glob(filepath.Join(b.builds, "claude-*/node_modules/@anthropic-ai/claude-code-*/claude"))
	if len(builds) == 0 {
		must(fmt.Errorf("no Claude Code in %s; scripts/test installs it", b.builds))
	}
	f := fleet{b, filepath.Join(b.dir, "verify"), 1}
	put(f.manifest(0), []byte(verifyManifest))
	run(f.command(0, "sync"))
	run(f.command(0, "trust"))
	for _, build := range builds {
		var version string
		r := inTurn(9, nil,
			func(int) float64 { return output(f.command(0, "verify", "--claude", build), "1 passed") },
			func(int) float64 { version = b.bareRun(build); return 0 })
		b.ratio("Verify a role with 6 cases, on "+version, r[0], r[1], "a bare run of one call", 3)
	}
}

// bareRun starts a build in an empty folder, has it run one command, and returns its version.
func (b *bench) bareRun(build string) string {
	dir, err := os.MkdirTemp(b.dir, "bare")
	must(err)
	session, err := probe.Start(probe.Launch{Command: []string{build, "--permission-mode", "dontAsk"}, Dir: dir, Home: dir})
	must(err)
	version, versionErr := session.Version(context.Background())
	_, err = session.Try(context.Background(), probe.Main, probe.Bash("pwd"))
	must(errors.Join(versionErr, err, session.Close()))
	return version
}
