package cli_test

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"fleet/internal/verify/probe/probetest"
)

func TestASyncKeepsAFilesACL(t *testing.T) {
	t.Parallel()
	const attribute = "system.posix_acl_access"
	// The owner may write, user 1 may read, and the group and others get nothing.
	acl := []byte("\x02\x00\x00\x00" + "\x01\x00\x06\x00\xff\xff\xff\xff" + "\x02\x00\x04\x00\x01\x00\x00\x00" +
		"\x04\x00\x00\x00\xff\xff\xff\xff" + "\x10\x00\x04\x00\xff\xff\xff\xff" + "\x20\x00\x00\x00\xff\xff\xff\xff")
	s := newScratch(t, 1)
	_, next := s.twoStates()
	if err := unix.Setxattr(s.settings(0), attribute, acl, 0); err != nil {
		t.Logf("This file system has no ACLs to lose: %v", err)
		return
	}
	s.requireFinished(next)
	got := make([]byte, 100)
	if size, err := unix.Getxattr(s.settings(0), attribute, got); err != nil || !bytes.Equal(got[:size], acl) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAUserThatOnlyNSSKnowsIsFound(t *testing.T) {
	t.Parallel()
	s := newScratch(t, 0)
	s.putManifest("roles: [{name: a, user: in-ldap}]")
	if out, _ := s.capped("fleet diff"); !strings.Contains(out, "no account") {
		t.Errorf("with no such user: %s", out)
	}
	getent := fmt.Sprintf("#!/bin/sh\necho in-ldap:x:%d:%d::%s:/bin/sh\n", os.Getuid(), os.Getgid(), s.dir)
	probetest.Put(t, s.dir+"/bin/getent", getent)
	if out, code := s.capped("PATH=$PWD/bin:$PATH fleet sync"); code != 0 || strings.Contains(out, "no account") {
		t.Errorf("exit %d: %s", code, out)
	}
}
