package change

import (
	"slices"

	"fleet/internal/rule"
)

func (s States) directories() items[string] {
	same := func(a, b string) bool { return a == b }
	return items[string]{
		kind:     Directory,
		wanted:   s.Wanted.Directories,
		onDisk:   s.OnDisk.Directories,
		approved: s.approved().Directories,
		sameKey:  same,
		equal:    same,
		describe: func(dir string, _ Op) string { return dir },
		effect: func(_, after *string) Effect {
			switch {
			case after == nil:
				return Narrows
			case len(s.approved().Directories) > 0 && s.model(s.approved()).holdsDirectory(*after):
				return Neutral
			}
			return Widens
		},
		stillWanted: func(dir string) bool { return s.model(s.Wanted).holdsDirectory(dir) },
	}
}

// holdsDirectory reports whether dir lies in one of the policy's directories.
func (m model) holdsDirectory(dir string) bool {
	return !slices.ContainsFunc(append(m.anywhere.Samples(), m.here()), func(set *rule.Set) bool {
		at := set.Place()
		file := at.Abs(rule.Call{Tool: "Read", Input: dir})
		// A name in the launch folder may be a symlink in the next checkout.
		return !set.InWorkingDirectory(file) || rule.NewSet(nil, nil, nil, at).InWorkingDirectory(file)
	})
}
