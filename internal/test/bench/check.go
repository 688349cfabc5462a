package main

import "path/filepath"

func (b *bench) check() {
	f := b.newFleet("check", 1000)
	put(filepath.Join(f.root, ".gitignore"), []byte("settings.json\n"))
	run(b.command("git", "init", "--quiet", f.root))
	run(f.command(0, "trust"))
	results := inTurn(15, nil, f.prints("1000 roles checked", "check"), f.diffInSync())
	b.ratio("Check 1,000 roles", results[0], results[1], "fleet diff", 7)
	results = inTurn(15, nil, f.prints(roleName(999), "status"), f.diffInSync())
	b.ratio("Status of 1,000 roles", results[0], results[1], "fleet diff", 2)
}
