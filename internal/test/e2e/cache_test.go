//go:build linux && sandbox

package e2e_test

import (
	"os"
	"strings"
	"testing"

	"fleet/internal/verify/probe"
	"fleet/internal/verify/probe/probetest"
)

func TestWhatCommandsWriteLastsAndHooksDoNotUseTheirCache(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newConfinedSite(t, build, `
allow: [Bash]
confine: {toolchains: [node], write: [~/reports/today]}
settings:
  hooks: {PreToolUse: [{hooks: [{type: command, command: 'env >"$HOME/seen-by-hook"'}]}]}`)
		s.put("home/.nvm/v22/bin/node", "#!/bin/sh\necho node from nvm")
		s.put("home/.nvm/v22/include/node/node.h", "")
		s.put("home/.cargo/bin/cargo", "#!/bin/sh\n")
		s.wrap = append(s.wrap, "env", "PATH="+s.home+"/.nvm/v22/bin:"+s.home+"/.cargo/bin:"+os.Getenv("PATH"))

		warnings := s.fleet(0, "run", "docs", "--json").stderr
		s.wantText(warnings, "the sandbox hides "+s.home+"/.cargo/bin/cargo", "add rust to confine.toolchains")
		if strings.Contains(warnings, "node") || s.exists(s.home+"/reports") {
			t.Errorf("a dry run made a folder, or warned of node: %s", warnings)
		}

		const work = `mkdir -p "$npm_config_cache" && node | tee "$npm_config_cache/entry" >~/reports/today/out`
		s.wantRuns(s.run(), probe.Bash(work))
		s.wantText(s.read("home/reports/today/out"), "node from nvm")
		probetest.Shell(t, s.home, "grep nvm .fleet-cache/docs-*/npm/entry")
		if seen := s.read("home/seen-by-hook"); strings.Contains(seen, ".fleet-cache") {
			t.Errorf("a hook was pointed at the cache:\n%s", seen)
		}
	})
}
