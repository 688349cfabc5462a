package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"fleet/internal/policy"
)

func (b *bench) sync() {
	f := b.newFleet("sync", 1000)
	apply := f.mirrorForChezmoi(policy.SettingsFile)

	results := inTurn(15, flush, f.syncNone, func(int) float64 { return apply(0) })
	b.ratio("Sync 1,000 roles, none changed", results[0], results[1], "chezmoi", 0.5)
	results = inTurn(9, flush, f.syncAll, func(round int) float64 { return apply(round + 1) })
	b.ratio("Sync 1,000 roles, all changed", results[0], results[1], "chezmoi", 0.45)

	confined := b.newFleetWith("confined", 1000, "defaults: {confine: true}\n")
	results = inTurn(15, flush, confined.syncNone, f.syncNone)
	b.ratio("Sync 1,000 confined roles, none changed", results[0], results[1], "unconfined roles", 1.5)

	b.syncSharedFiles()
}

const sharedFileKeys = `defaults:
  instructions: [shared/style.md, shared/escalation.md]
  skills: [shared/changelog]
  agents: [shared/tester.md]
  commands: [shared/triage.md]
`

// sharedFiles maps each source to where it goes in a role.
var sharedFiles = map[string]string{
	"shared/style.md":           ".claude/rules/fleet/style.txt",
	"shared/escalation.md":      ".claude/rules/fleet/escalation.txt",
	"shared/changelog/SKILL.md": ".claude/skills/changelog/SKILL.md",
	"shared/tester.md":          ".claude/agents/tester.md",
	"shared/triage.md":          ".claude/commands/triage.md",
}

func (b *bench) syncSharedFiles() {
	const name = "shared-files"
	body := strings.Repeat("Say what you changed, and why you changed it.\n", 40)
	files := []string{policy.SettingsFile}
	for source, target := range sharedFiles {
		title := strings.TrimSuffix(strings.Split(source, "/")[1], ".md")
		text := fmt.Sprintf("---\nname: %s\ndescription: A shared file.\n---\n%s", title, body)
		put(filepath.Join(b.dir, name, source), []byte(text))
		files = append(files, target)
	}
	f := b.newFleetWith(name, 1000, sharedFileKeys)
	apply := f.mirrorForChezmoi(files...)

	results := inTurn(15, flush, f.syncNone, func(int) float64 { return apply(0) })
	b.ratio("Sync 1,000 roles with five shared files, none changed", results[0], results[1], "chezmoi", 0.6)
}

// mirrorForChezmoi gives chezmoi the named files of each role, in both versions, and returns a function that has it
// apply one version. chezmoi gets the bytes that fleet writes, ready-made, so it has no template to run.
func (f fleet) mirrorForChezmoi(files ...string) (apply func(version int) float64) {
	source := func(version int) string { return fmt.Sprintf("%s-chezmoi-%d", f.root, version%2) }
	for _, version := range []int{1, 0} {
		run(f.command(version, "sync"))
		for i := range f.roles {
			for _, file := range files {
				data, err := os.ReadFile(filepath.Join(f.root, "roles", roleName(i), file))
				must(err)
				// Every file lies below .claude, which chezmoi spells dot_claude.
				put(filepath.Join(source(version), roleName(i), "dot_"+file[1:]), data)
			}
		}
	}
	destination := f.root + "-chezmoi-roles"
	must(os.MkdirAll(destination, 0o755))
	return func(version int) float64 {
		args := []string{"apply", "--force", "--no-tty", "--source", source(version), "--destination", destination}
		return run(f.bench.command("chezmoi", args...))
	}
}
