package confine_test

import (
	"fmt"
	"slices"
	"testing"

	"fleet/internal/confine"
	"fleet/internal/policy"
	"fleet/internal/system/realpath"
)

var confinedPolicy = policy.Policy{Confine: &policy.Confinement{}}

func TestASandboxDoesNotGrowWithTheFleet(t *testing.T) {
	t.Parallel()
	for _, layout := range []struct{ file, dir string }{
		{file: "/srv/fleet/teams/t%d.yaml", dir: "/srv/fleet/roles/r%d"},
		{file: "/srv/fleet/t%d.yaml", dir: "/srv/agents/r%d/work"},
		{file: "/srv/fleet/teams/t%d/fleet.yaml", dir: "/srv/fleet/teams/t%d/roles/coder"},
		{file: "/srv/repos/t%d/ops/agents/fleet.yaml", dir: "/srv/repos/t%d/ops/agents/roles/coder"},
	} {
		fleet := confine.Layout{Manifest: "/srv/fleet/manifest.yaml", StateDir: "/srv/fleet/.fleet", Hook: "/bin/hook"}
		for i := range 1000 {
			fleet.IncludedFiles = append(fleet.IncludedFiles, fmt.Sprintf(layout.file, i))
			fleet.Roles = append(fleet.Roles, &policy.Role{Dir: fmt.Sprintf(layout.dir, i)})
		}
		role := fleet.Roles[0]
		files := confine.Build(confinedPolicy, confine.NewFleet(fleet).Site(role), confine.Workspace{}).Filesystem
		if len(files.DenyRead) > 10 || len(files.DenyWrite) > 10 {
			t.Errorf("%s: %d paths are hidden and %d guarded", layout.file, len(files.DenyRead), len(files.DenyWrite))
		}
		for _, path := range []string{fleet.Manifest, fleet.IncludedFiles[999], fleet.Roles[999].Dir} {
			if !anyHolds(files.DenyRead, path) {
				t.Errorf("%s is not hidden by %q", path, files.DenyRead)
			}
		}
		if anyHolds(files.DenyWrite, role.Dir) {
			t.Errorf("%s is closed by %q", role.Dir, files.DenyWrite)
		}
	}
}

func anyHolds(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return realpath.Within(dir, path) })
}
