package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

const privateManifest = `
actions:
  note: {command: [/bin/echo, dummy-argument]}
roles:
  - name: r000
    allow: [mcp__fleet__note]
    settings: {env: {PLACE: dummy-private}}
    servers:
      local: {command: [/bin/cat, dummy-private], env: {PLACE: dummy-private}}
      remote: {url: "https://example.com/dummy-private", headers: {X-Place: dummy-private}}
`

func TestTheStateShowsOtherUsersNoMoreThanTheManifestDoes(t *testing.T) {
	t.Parallel()
	s := sharedScratch(t)
	s.installPrograms()
	if err := os.WriteFile(filepath.Join(s.dir, "manifest.yaml"), []byte(privateManifest), 0o644); err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct {
		change  string
		readers []uint32
	}{
		{change: "chmod 600 manifest.yaml"},
		{change: "chmod 644 manifest.yaml", readers: []uint32{ann, bob}},
		{change: fmt.Sprintf("chmod 640 manifest.yaml; chgrp %d manifest.yaml", ann), readers: []uint32{ann}},
		{change: fmt.Sprintf("chmod 600 manifest.yaml; chown %d manifest.yaml", bob), readers: []uint32{bob}},
		{change: "chmod 644 manifest.yaml; mkdir -m 700 closed; mv manifest.yaml closed; ln -s closed/*.yaml ."},
	} {
		s.mustAs(0, step.change+"; ./fleet sync")
		for _, user := range []uint32{ann, bob} {
			reads := s.as(user, "grep -rqs dummy-argument .fleet") == nil
			if reads != slices.Contains(step.readers, user) {
				t.Errorf("after %s, user %d reads the action: %t", step.change, user, reads)
			}
			if s.as(user, "grep -rqs dummy-private .fleet") == nil {
				t.Errorf("after %s, user %d reads a value of a setting or a server", step.change, user)
			}
		}
	}
	s.mustAs(0, "grep -rq dummy-private .fleet")
}
