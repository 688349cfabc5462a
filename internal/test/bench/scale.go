package main

import (
	"fmt"
	"path/filepath"
)

func (b *bench) scale() {
	large := b.newFleet("large", 10_000)
	small := b.newFleet("small", 1000)
	same := inTurn(9, flush, large.syncNone, small.syncNone)
	b.ratio("Sync 10,000 roles, none changed", same[0], same[1], "1,000 roles", 12)
	changed := inTurn(5, flush, large.syncAll, small.syncAll)
	b.ratio("Sync 10,000 roles, all changed", changed[0], changed[1], "1,000 roles", 12)
	b.memory("Sync 10,000 roles, peak memory", 300, same[0], changed[0])

	results := inTurn(5, nil, large.prints("Bash(git log", "show", "--can", "Bash(git log *)"), large.diffInSync())
	b.ratio("`show --can` over 10,000 roles", results[0], results[1], "fleet diff", 2)

	results = inTurn(9, flush, b.newTeams(100, 100).syncNone, large.syncNone)
	const underCeiling = "Sync 10,000 roles in 100 files under a ceiling, none changed"
	b.ratio(underCeiling, results[0], results[1], "one plain file", 1.5)

	huge := b.newFleet("huge", 30_000)
	tenth := b.newFleet("tenth", 3000)
	results = inTurn(5, nil, huge.diffInSync(), tenth.diffInSync())
	b.ratio("Diff 30,000 roles", results[0], results[1], "3,000 roles", 12)
}

const teamsManifest = `include: [teams/*.yaml]
forbid: [Bash(sudo *), Bash(tool0 *)]
require:
  allow_within: [Bash(git *), Bash(job *), Edit(/**), %s]
`

// newTeams returns a synced fleet whose roles stand in included files, under a ceiling of 100 rules.
func (b *bench) newTeams(teams, rolesEach int) fleet {
	f := b.emptyFleet("teams", teams*rolesEach)
	f.put(0, fmt.Sprintf(teamsManifest, numbered(97, "Bash(other%d *)"))+profiles)
	for team := range teams {
		first := team * rolesEach
		put(filepath.Join(f.root, "teams", fmt.Sprint(team, ".yaml")), []byte(roleEntries(first, first+rolesEach)))
	}
	run(f.command(0, "sync"))
	return f
}

func (b *bench) rules() {
	results := inTurn(5, nil, b.diffReplacedRules(5000), b.diffReplacedRules(500))
	b.ratio("Diff with 10,000 rules replaced", results[0], results[1], "1,000 rules", 12)
	results = inTurn(5, nil, b.checkSharedRules(500), b.checkSharedRules(50))
	b.ratio("Check 200 roles that share 1,000 rules", results[0], results[1], "100 rules", 12)
}

// diffReplacedRules returns a diff of one role in which count allows and count denies are all replaced.
func (b *bench) diffReplacedRules(count int) contender {
	f := b.emptyFleet(fmt.Sprint("replaced", count), 1)
	for version, name := range []string{"new", "old"} {
		allow := numbered(count, "Bash("+name+"%d *)")
		deny := numbered(count, "Read(/"+name+"%d/**)")
		f.put(version, fmt.Sprintf("roles: [{name: a, allow: [%s], deny: [%s]}]", allow, deny))
	}
	run(f.command(1, "sync"))
	return f.prints("1 widens", "diff")
}

// checkSharedRules returns a check of 200 roles that share count allows and count denies.
func (b *bench) checkSharedRules(count int) contender {
	allow := numbered(count, "Edit(/a%d/**)")
	deny := numbered(count, "Read(/d%d/**)")
	defaults := fmt.Sprintf("defaults: {allow: [%s], deny: [%s]}\n", allow, deny)
	return b.newFleetWith(fmt.Sprint("shared", count), 200, defaults).prints("200 roles checked", "check")
}
