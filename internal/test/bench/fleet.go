package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// fleet is a scratch fleet with two versions of its manifest, which differ in every role.
type fleet struct {
	*bench
	root  string
	roles int
}

const profiles = `profiles:
  git:
    allow: [Bash(git status), Bash(git diff *), Bash(git log *)]
`

const roleEntry = `  - name: %s
    use: [git]
    allow:
      - Bash(job %d *)
      - Edit(/out%[2]d/**)
    deny:
      - Read(./.env)
`

func roleName(i int) string { return fmt.Sprintf("r%05d", i) }

// emptyFleet returns a fleet that has no manifest yet.
func (b *bench) emptyFleet(name string, roles int) fleet {
	return fleet{bench: b, root: filepath.Join(b.dir, name), roles: roles}
}

// newFleet returns a fleet that is synced at version 0.
func (b *bench) newFleet(name string, roles int) fleet { return b.newFleetWith(name, roles, "") }

// newFleetWith also gives the manifest the top-level keys in more.
func (b *bench) newFleetWith(name string, roles int, more string) fleet {
	f := b.emptyFleet(name, roles)
	for version := range 2 {
		forbid := fmt.Sprintf("forbid: [Bash(sudo *), Bash(tool%d *)]\n", version)
		f.put(version, more+forbid+profiles+roleEntries(0, roles))
	}
	run(f.command(0, "sync"))
	return f
}

func roleEntries(from, to int) string {
	var text strings.Builder
	text.WriteString("roles:\n")
	for i := from; i < to; i++ {
		fmt.Fprintf(&text, roleEntry, roleName(i), i)
	}
	return text.String()
}

// numbered returns count items for a YAML list.
func numbered(count int, format string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(items, ", ")
}

func (f fleet) put(version int, text string) {
	put(filepath.Join(f.root, fmt.Sprint(version, ".yaml")), []byte(text))
}

// command makes one version the manifest, and returns a command on it.
func (f fleet) command(version int, args ...string) *exec.Cmd {
	manifest := filepath.Join(f.root, "manifest.yaml")
	_ = os.Remove(manifest) // The link below fails if it is still there.
	must(os.Link(filepath.Join(f.root, fmt.Sprint(version%2, ".yaml")), manifest))
	return f.bench.command(f.program("fleet"), append([]string{"-f", manifest}, args...)...)
}

// prints returns a contender that runs a command on version 0, and requires it to print want.
func (f fleet) prints(want string, args ...string) contender {
	return func(int) float64 { return output(f.command(0, args...), want) }
}

// diffInSync returns a contender whose diff must find every role in sync.
func (f fleet) diffInSync() contender { return f.prints(fmt.Sprintf("%d in sync", f.roles), "diff") }

// syncNone is a contender whose sync must change no role.
func (f fleet) syncNone(int) float64 {
	return output(f.command(0, "sync"), fmt.Sprintf("0 synced, %d already in sync", f.roles))
}

// syncAll is a contender whose sync must change every role. An even number of rounds, with the
// warm-up counted, leaves the fleet at version 0.
func (f fleet) syncAll(round int) float64 {
	return output(f.command(round+1, "sync"), fmt.Sprintf("%d synced", f.roles))
}
