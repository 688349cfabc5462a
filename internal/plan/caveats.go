package plan

import "fleet/internal/diag"

// addCaveats warns of what the list of changes does not show.
func (p *Plan) addCaveats(stateDir string) {
	for _, r := range p.Roles {
		if r.doubt != nil {
			p.Warnings.Add(diag.Pos{File: r.Place().Path()}, "role %s may not be locked down: for the builds that fleet knows, %w", r.Role, r.doubt).
				Hintf("mend it, unless fleet verify %s shows that your build loads the file", r.Role)
		}
	}
	for _, r := range p.Roles {
		if r.rival != "" && !r.Failed() {
			p.Warnings = append(p.Warnings, rivalProblem(r))
		}
		if r.vanished {
			p.Warnings.Add(diag.Pos{File: r.Dir}, "the folder of role %s has gone since the last sync, so a sync makes an empty one", r.Role).
				Hintf("if it was moved, the copy keeps its old policy: give the role that dir")
		}
	}
	// The lock needs hooks, so this gain cannot be held back.
	if names := p.Names(func(r *Role) bool { return r.hooksOff && r.Writes() }); len(names) > 0 {
		p.Warnings.Add(diag.Pos{}, "the lock turns hooks on in %s, and that wakes any others that disableAllHooks kept off", diag.Names(names)).
			Hintf("fleet check lists those that can allow a call, in every settings file")
	}
	if names := p.Names(func(r *Role) bool { return r.unrecorded }); len(names) > 0 {
		p.Warnings.Add(diag.Pos{File: stateDir}, "the state is missing for %s that fleet has locked before: %s",
			diag.Count(len(names), "role"), diag.Names(names)).
			Hintf("a sync records them anew and no rule is lost, but a settings key that has left the manifest since stays in its file")
	}
}
