package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"fleet/internal/policy"
)

// fleet is a scratch fleet with two versions of its manifest, which differ in every role.
type fleet struct {
	*bench
	root  string
	roles int
}

func roleName(i int) string { return fmt.Sprintf("r%05d", i) }

func (b *bench) newFleet(name string, roles int) fleet { return b.newFleetWith(name, roles, "") }

// newFleetWith also gives the manifest the top-level keys in more.
func (b *bench) newFleetWith(name string, roles int, more string) fleet {
	f := fleet{b, filepath.Join(b.dir, name), roles}
	for version := range 2 {
		f.put(version, fmt.Sprintf("%sforbid: [Bash(sudo *), Bash(tool%d *)]\n%s%s", more, version, profiles, roleEntries(0, roles)))
	}
	run(f.command(0, "sync"))
	return f
}

const profiles = "profiles:\n  git:\n    allow: [Bash(git status), Bash(git diff *), Bash(git log *)]\n"

func roleEntries(from, to int) string {
	var text strings.Builder
	text.WriteString("roles:\n")
	for i := from; i < to; i++ {
		fmt.Fprintf(&text, "  - name: %s\n    use: [git]\n    allow:\n      - Bash(job %d *)\n      - Edit(/out%[2]d/**)\n    deny:\n      - Read(./.env)\n", roleName(i), i)
	}
	return text.String()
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

// says returns a contender that runs a command on version 0, and requires it to print want.
func (f fleet) says(want string, args ...string) contender {
	return func(int) float64 { return output(f.command(0, args...), want) }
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
	b.ratio("Sync 1,000 roles, all changed", r[0], r[1], "chezmoi", 0.45)

	confined := b.newFleetWith("confined", 1000, "defaults: {confine: true}\n")
	r = inTurn(15, flush, confined.noChange, f.noChange)
	b.ratio("Sync 1,000 confined roles, none changed", r[0], r[1], "unconfined roles", 1.5)
}

func (b *bench) scale() {
	large, small := b.newFleet("large", 10_000), b.newFleet("small", 1000)
	same := inTurn(9, flush, large.noChange, small.noChange)
	b.ratio("Sync 10,000 roles, none changed", same[0], same[1], "1,000 roles", 12)
	changed := inTurn(5, flush, large.allChanged, small.allChanged)
	b.ratio("Sync 10,000 roles, all changed", changed[0], changed[1], "1,000 roles", 12)
	b.memory("Sync 10,000 roles, peak memory", 150, same[0], changed[0])

	r := inTurn(5, nil, large.says("Bash(git log", "show", "--can", "Bash(git log *)"), large.says("10000 in sync", "diff"))
	b.ratio("`show --can` over 10,000 roles", r[0], r[1], "fleet diff", 2)

	teams := fleet{b, filepath.Join(b.dir, "teams"), large.roles}
	teams.put(0, "include: [teams/*.yaml]\nforbid: [Bash(sudo *), Bash(tool0 *)]\n"+profiles+
		"require:\n  allow_within: [Bash(git *), Bash(job *), Edit(/**), "+numbered(97, "Bash(other%d *)")+"]\n")
	for i := range 100 {
		put(filepath.Join(teams.root, "teams", fmt.Sprint(i, ".yaml")), []byte(roleEntries(i*100, i*100+100)))
	}
	run(teams.command(0, "sync"))
	r = inTurn(9, flush, teams.noChange, large.noChange)
	b.ratio("Sync 10,000 roles in 100 files under a ceiling, none changed", r[0], r[1], "one plain file", 1.5)

	huge, tenth := b.newFleet("huge", 30_000), b.newFleet("tenth", 3000)
	r = inTurn(5, nil, huge.says("30000 in sync", "diff"), tenth.says("3000 in sync", "diff"))
	b.ratio("Diff 30,000 roles", r[0], r[1], "3,000 roles", 12)
}

// numbered returns n items for a YAML list.
func numbered(n int, format string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(items, ", ")
}

func (b *bench) rules() {
	var diffs, checks []contender
	for _, n := range []int{5000, 500} {
		replaced := fleet{b, filepath.Join(b.dir, fmt.Sprint("replaced", n)), 1}
		for version, name := range []string{"new", "old"} {
			replaced.put(version, "roles: [{name: a, allow: ["+numbered(n, "Bash("+name+"%d *)")+"], deny: ["+numbered(n, "Read(/"+name+"%d/**)")+"]}]")
		}
		run(replaced.command(1, "sync"))
		shared := b.newFleetWith(fmt.Sprint("shared", n), 200, "defaults: {allow: ["+numbered(n/10, "Edit(/a%d/**)")+"], deny: ["+numbered(n/10, "Read(/d%d/**)")+"]}\n")
		diffs, checks = append(diffs, replaced.says("1 widens", "diff")), append(checks, shared.says("200 roles checked", "check"))
	}
	r := inTurn(5, nil, diffs...)
	b.ratio("Diff with 10,000 rules replaced", r[0], r[1], "1,000 rules", 12)
	r = inTurn(5, nil, checks...)
	b.ratio("Check 200 roles that share 1,000 rules", r[0], r[1], "100 rules", 12)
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
	r = inTurn(15, nil, f.says(roleName(999), "status"), f.says("1000 in sync", "diff"))
	b.ratio("Status of 1,000 roles", r[0], r[1], "fleet diff", 2)
}
