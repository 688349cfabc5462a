package e2e_test

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"fleet/internal/account"
	"fleet/internal/probe/probetest"
)

func TestAnotherUsersRoleIsProbedAsThatUserOrNotAtAll(t *testing.T) {
	t.Parallel()
	other, err := account.Lookup("daemon")
	s := newSite(t, probetest.Build{}, "user: daemon\nconfig_dir: config")
	s.must(err)
	s.build.Path = s.put("claude", "#!/bin/sh\necho uid $(id -u) >&2; ls \"$HOME\" \"$TMPDIR\" >/dev/null && exit 7")
	if !account.IsRoot() {
		s.wantText(s.fleet(2, "verify").stderr, "runs as another user")
		return
	}
	s.must(errors.Join(os.Chmod(filepath.Dir(s.top), 0o711), os.Chmod(s.build.Path, 0o755)))
	probetest.Shell(t, s.top, "chmod -R go+X .")
	s.wantText(s.fleet(2, "verify").stderr, "exit status 7", "uid "+strconv.Itoa(other.UID))

	// Root would be handing that user a copy of whatever the link leads to.
	s.must(errors.Join(os.Mkdir(s.top+"/fleet/config", 0o755), os.Symlink(s.put("private", "{}"), s.top+"/fleet/config/settings.json")))
	if got := s.fleet(2, "verify").stderr; strings.Contains(got, "exit status 7") || !strings.Contains(got, "config/settings.json") {
		t.Errorf("with a link for the user's settings: %s", got)
	}
}

func TestAnotherUsersRoleIsProbedWithThatUsersGroups(t *testing.T) {
	t.Parallel()
	groups, _ := os.ReadFile("/etc/group")
	member := regexp.MustCompile(`(?m)^[^:]+:[^:]*:([1-9]\d*):([\w-]+)`).FindStringSubmatch(string(groups))
	if member == nil || member[2] == "root" || !account.IsRoot() {
		t.Skip("needs root, and an account with a second group")
	}
	s := newSite(t, probetest.Build{}, "config_dir: config\nuser: "+member[2])
	s.build.Path = s.put("claude", "#!/bin/sh\necho groups $(id -G) end >&2")
	s.must(errors.Join(os.Chmod(filepath.Dir(s.top), 0o711), os.Chmod(s.build.Path, 0o755)))
	probetest.Shell(t, s.top, "chmod -R go+X .")
	s.wantText(s.fleet(2, "verify").stderr, " "+member[1]+" ")
}
