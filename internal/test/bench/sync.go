package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"fleet/internal/policy"
)

// fleet is a scratch fleet with two manifests, which differ in every role.
type fleet struct {
	*bench
	root  string
	roles int
}

func roleName(i int) string { return fmt.Sprintf("r%05d", i) }

func (b *bench) newFleet(name string, roles int) fleet {
	f := fleet{b, filepath.Join(b.dir, name), roles}
	for version := range 2 {
		var text strings.Builder
		fmt.Fprintf(&text, "forbid: [Bash(sudo *), Bash(tool%d *)]\nprofiles:\n  git:\n    allow: [Bash(git status), Bash(git diff *), Bash(git log *)]\nroles:\n", version)
		for i := range roles {
			fmt.Fprintf(&text, "  - name: %s\n    use: [git]\n    allow:\n      - Bash(job%d *)\n      - Edit(/out%[2]d/**)\n    deny:\n      - Read(./.env)\n", roleName(i), i)
		}
		put(f.manifest(version), []byte(text.String()))
	}
	run(f.command(0, "sync"))
	return f
}

func (f fleet) manifest(version int) string {
	return filepath.Join(f.root, fmt.Sprint(version%2, ".yaml"))
}

func (f fleet) command(version int, args ...string) *exec.Cmd {
	return f.bench.command(f.program("fleet"), append(args, "-f", f.manifest(version))...)
}

// Each requires fleet to say that it did what is being measured. An even number of
// rounds of allChanged, the warm-up counted, leaves the fleet at version 0.
func (f fleet) noChange(int) float64 {
	return output(f.command(0, "sync"), fmt.Sprintf("0 synced, %d already in sync", f.roles))
}

func (f fleet) allChanged(round int) float64 {
	return output(f.command(round+1, "sync"), fmt.Sprintf("%d synced", f.roles))
}

func (b *bench) sync() {
	f := b.newFleet("sync", 1000)
	// chezmoi gets the bytes that fleet writes, ready-made, so it has no template to run.
	dir := filepath.Join(b.dir, "chezmoi")
	for _, version := range []int{1, 0} {
		run(f.command(version, "sync"))
		for i := range f.roles {
			data, err := os.ReadFile(filepath.Join(f.root, "roles", roleName(i), policy.SettingsFile))
			must(err)
			put(filepath.Join(dir, fmt.Sprint(version), roleName(i), "dot_claude", "settings.json"), data)
		}
	}
	must(os.MkdirAll(filepath.Join(dir, "roles"), 0o755))
	apply := func(version int) float64 {
		return run(b.command("chezmoi", "apply", "--force", "--no-tty", "--source", filepath.Join(dir, fmt.Sprint(version%2)), "--destination", filepath.Join(dir, "roles")))
	}

	r := inTurn(15, flush, f.noChange, func(int) float64 { return apply(0) })
	b.ratio("Sync 1,000 roles, none changed", r[0], r[1], "chezmoi", 0.5)
	r = inTurn(9, flush, f.allChanged, func(round int) float64 { return apply(round + 1) })
	b.ratio("Sync 1,000 roles, all changed", r[0], r[1], "chezmoi", 0.25)
}

func (b *bench) scale() {
	large, small := b.newFleet("large", 10_000), b.newFleet("small", 1000)
	same := inTurn(9, flush, large.noChange, small.noChange)
	b.ratio("Sync 10,000 roles, none changed", same[0], same[1], "1,000 roles", 12)
	changed := inTurn(5, flush, large.allChanged, small.allChanged)
	b.ratio("Sync 10,000 roles, all changed", changed[0], changed[1], "1,000 roles", 12)
	b.memory("Sync 10,000 roles, peak memory", 150, same[0], changed[0])
}

func (b *bench) check() {
	f := b.newFleet("check", 1000)
	put(filepath.Join(f.root, ".gitignore"), []byte("settings.json\n"))
	run(b.command("git", "init", "--quiet", f.root))
	run(f.command(0, "trust"))
	r := inTurn(15, nil,
		func(int) float64 { return run(f.command(0, "check")) },
		func(int) float64 { return output(f.command(0, "diff"), "1000 in sync") })
	b.ratio("Check 1,000 roles", r[0], r[1], "fleet diff", 5)
}
