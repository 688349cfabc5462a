package main

import "strings"

// servedActions are the top keys of a manifest with one action, which needs a secret.
const servedActions = `secrets:
  token: {command: [echo, a-dummy-token-for-the-benchmark]}
actions:
  note:
    description: Add a note.
    params: {body: {description: The note}}
    command: [cat]
    stdin: "{{.Params.body}}"
    secrets: {TOKEN: token}
`

// actions measures what serving actions adds to a run. Only the first role has one.
func (b *bench) actions() {
	const roles = 1000
	f := b.emptyFleet("actions", roles)
	entries := strings.Replace(roleEntries(0, roles), "- Bash(job 0 *)", "- mcp__fleet__note", 1)
	f.put(0, servedActions+profiles+entries)
	run(f.command(0, "sync"))
	run(f.command(0, "trust"))
	for _, build := range b.installedBuilds() {
		with := f.oneCallIn(roleName(0), f.command(0, "run", roleName(0), "--claude", build, "--").Args...)
		without := f.oneCallIn(roleName(1), f.command(0, "run", roleName(1), "--claude", build, "--").Args...)
		results := inTurn(21, nil, with.run, without.run)
		measure := "Run a role with actions to its first result, on " + with.version
		b.ratio(measure, results[0], results[1], "a role without", 1.15)
	}
	b.waiting(f, "Run a role with actions")
}
