package e2e_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"fleet/internal/verify/probe"
	"fleet/internal/verify/probe/probetest"
)

func TestARoleWithFourThousandAllowsStartsInAnotherFolder(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		var allows []string
		for i := range 4000 {
			allows = append(allows, fmt.Sprintf("Bash(mkdir a-folder-with-a-long-name-%d)", i))
		}
		s := newSite(t, build, "allow: ["+strings.Join(allows, ", ")+"]")
		s.fleet(0, "sync")
		s.put("work/file", "")
		run := s.play(s.command("run", "docs", "--dir", s.top+"/work", "--", "-p", "Work."),
			probe.Bash("mkdir a-folder-with-a-long-name-3999"),
			probe.Bash("mkdir a-folder-with-a-long-name-4000"),
		)
		if run.code != 0 || !slices.Equal(run.failures(), []bool{false, true}) {
			t.Errorf("exit %d, %+v\n%s", run.code, run.results, run.stderr)
		}
	})
}
