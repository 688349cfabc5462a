package claude_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"fleet/internal/claude"
	"fleet/internal/system/realpath"
	"fleet/internal/verify/probe"
	"fleet/internal/verify/probe/probetest"
)

// Each layout is a script that puts a role at a/role, and the project of that role.
var layouts = map[string]struct{ script, project string }{
	"no repository":   {script: "mkdir -p a/role", project: "a/role"},
	"repository":      {script: "git init a; mkdir a/role", project: "a"},
	"symlink":         {script: "git init b; mkdir a b/role; ln -s ../b/role a/role", project: "b"},
	"separate folder": {script: "git init --separate-git-dir b a; mkdir a/role", project: "a"},
	"linked worktree": {
		script:  "git init b; git -C b commit --allow-empty -m x; git -C b worktree add ../a; mkdir a/role",
		project: "b",
	},
}

func TestBuildsAgreeOnTheProjectAndItsLocalFiles(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		for name, layout := range layouts {
			top := probetest.Dir(t)
			home := probetest.Dir(t)
			probetest.Shell(t, top, layout.script)
			role := filepath.Join(top, "a/role")
			if got := claude.Project(role); got != filepath.Join(top, layout.project) {
				t.Errorf("%s: the project is %s", name, got)
			}
			probetest.Trust(t, home, claude.Project(role))
			probetest.Put(t, role+"/.claude/settings.json", `{"permissions": {"allow": ["Bash(trusted)"]}}`)
			want := []string{"Bash(trusted)"}
			for _, dir := range []string{"a/role", "a", "b", "."} {
				path := realpath.Of(filepath.Join(top, dir, claude.LocalFile))
				probetest.Put(t, path, fmt.Sprintf(`{"permissions": {"allow": ["Bash(%s)"]}}`, path))
			}
			for _, path := range claude.LocalFiles(role) {
				want = append(want, "Bash("+path+")")
			}

			session := probetest.Start(t, probe.Config{Command: []string{build.Path}, Dir: role, Home: home})
			loaded, err := session.Permissions(t.Context())
			var got []string
			for _, rule := range loaded.Rules {
				got = append(got, rule.Text)
			}
			if err := errors.Join(err, session.Close()); err != nil || !slices.Equal(got, want) {
				t.Errorf("%s: the build loaded %q, want %q; %v", name, got, want, err)
			}
		}
	})
}
