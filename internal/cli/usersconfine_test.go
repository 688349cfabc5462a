package cli_test

import (
	"path/filepath"
	"strings"
	"testing"

	"fleet/internal/verify/probe/probetest"
)

func TestARolesUserGetsTheSandboxThatRootSyncedAndNoMore(t *testing.T) {
	t.Parallel()
	s := sharedScratch(t)
	s.installPrograms()
	const manifest = `roles:
  - name: r000
    confine: {toolchains: [go], env: [SHOP_*], unix_sockets: true, domains: [example.com], write: [/srv/out]}
`
	// Nothing is started, so these programs only have to answer.
	const programs = `mkdir -m 755 stubs && ln -s /bin/true stubs/bwrap && ln -s /bin/true stubs/socat
printf '#!/bin/sh\necho "2.1.358 (Claude Code)"\n' >stubs/claude && chmod 755 stubs/claude`
	const start = "PATH=$PWD/stubs:$PATH ./fleet run r000 --claude stubs/claude --json -- -p task 2>&1"
	path := filepath.Join(s.dir, "manifest.yaml")
	probetest.Put(t, path, manifest)
	s.mustAs(0, programs+"\nchmod 644 manifest.yaml && ./fleet sync")
	s.mustAs(ann, "out=$("+start+`) || { echo "$out"; exit 1; }; ! echo "$out" | grep 'starts with what was synced'`)

	probetest.Put(t, path, strings.Replace(manifest, "[go]", "[go, node]", 1))
	s.mustAs(ann, start+" | grep 'without 1 gain'")
}
