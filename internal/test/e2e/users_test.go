package e2e_test

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"fleet/internal/system/unixuser"
	"fleet/internal/verify/probe/probetest"
)

func TestAnotherUsersRoleIsProbedAsThatUserOrNotAtAll(t *testing.T) {
	t.Parallel()
	other, err := unixuser.Lookup("daemon")
	s := newSite(t, probetest.Build{}, "user: daemon\nconfig_dir: config")
	s.must(err)
	s.build.Path = s.put("claude", "#!/bin/sh\necho uid $(id -u) >&2; ls \"$HOME\" \"$TMPDIR\" >/dev/null && exit 7")
	if !unixuser.IsRoot() {
		s.wantText(s.fleet(2, "verify").stderr, "runs as another user")
		return
	}
	s.must(errors.Join(os.Chmod(filepath.Dir(s.top), 0o711), os.Chmod(s.build.Path, 0o755)))
	probetest.Shell(t, s.top, "chmod -R go+X .")
	s.wantText(s.fleet(2, "verify").stderr, "exit status 7", "uid "+strconv.Itoa(other.UID))

	// Root would be handing that user a copy of whatever the link leads to.
	s.must(os.Mkdir(s.top+"/fleet/config", 0o755))
	s.must(os.Symlink(s.put("private", "{}"), s.top+"/fleet/config/settings.json"))
	got := s.fleet(2, "verify").stderr
	if strings.Contains(got, "exit status 7") || !strings.Contains(got, "config/settings.json") {
		t.Errorf("with a link for the user's settings: %s", got)
	}
}

func TestAnotherUsersRoleIsProbedWithThatUsersGroups(t *testing.T) {
	t.Parallel()
	if !unixuser.IsRoot() || runtime.GOOS != "linux" {
		t.Skip("needs root, on Linux")
	}
	// An account with a second group shows more, but not every machine has one.
	user := "daemon"
	groups, _ := os.ReadFile("/etc/group")
	member := regexp.MustCompile(`(?m)^[^:]+:[^:]*:[1-9]\d*:([\w-]+)`).FindSubmatch(groups)
	if member != nil && string(member[1]) != "root" {
		user = string(member[1])
	}
	s := newSite(t, probetest.Build{}, "config_dir: config\nuser: "+user)
	// Unlike id, the kernel lists the first group only if it was passed on too.
	s.build.Path = s.put("claude", `#!/bin/sh
given=$(grep ^Groups: /proc/$$/status | grep -o '[0-9]*' | sort -u)
[ "$given" = "$(id -G `+user+` | tr ' ' '\n' | sort -u)" ] && exit 7`)
	s.must(errors.Join(os.Chmod(filepath.Dir(s.top), 0o711), os.Chmod(s.build.Path, 0o755)))
	probetest.Shell(t, s.top, "chmod -R go+X .")
	s.wantText(s.fleet(2, "verify").stderr, "exit status 7")
}
