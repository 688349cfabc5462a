package plan

import "fleet/internal/diag"

// caveats holds what planning learnt about a role that its list of changes does not show.
type caveats struct {
	// doubt is why Claude Code may ignore the settings file even after the sync.
	doubt error
	// rival is the path of another manifest that syncs the same folder.
	rival string
	// vanished means that the folder of a role that was synced is gone.
	vanished bool
	// hooksOff means that the settings file, as it is now, turns off every hook.
	hooksOff bool
	// unrecorded means that the settings file holds fleet's lock, and the state has no record of it.
	unrecorded bool
}

// addCaveats warns of what the list of changes does not show.
func (p *Plan) addCaveats(stateDir string) {
	for _, r := range p.Roles {
		if r.caveats.doubt != nil {
			const problem = "role %s may not be locked down: for the builds that fleet knows, %w"
			p.Warnings.Add(diag.Pos{File: r.Place().Path()}, problem, r.Role, r.caveats.doubt).
				Hintf("mend it, unless fleet verify %s shows that your build loads the file", r.Role)
		}
	}
	for _, r := range p.Roles {
		if r.caveats.rival != "" && !r.Failed() {
			p.Warnings = append(p.Warnings, rivalProblem(r))
		}
		if r.caveats.vanished {
			const problem = "the folder of role %s has gone since the last sync, so a sync makes an empty one"
			p.Warnings.Add(diag.Pos{File: r.Dir}, problem, r.Role).
				Hintf("if it was moved, the copy keeps its old policy: give the role that dir")
		}
	}
	// The lock needs hooks, so this gain cannot be held back.
	if names := p.Names(func(r *Role) bool { return r.caveats.hooksOff && r.Writes() }); len(names) > 0 {
		const problem = "the lock turns hooks on in %s, and that wakes any others that disableAllHooks kept off"
		p.Warnings.Add(diag.Pos{}, problem, diag.Names(names)).
			Hintf("fleet check lists those that can allow a call, in every settings file")
	}
	if names := p.Names(func(r *Role) bool { return r.caveats.unrecorded }); len(names) > 0 {
		const problem = "the state is missing for %s that fleet has locked before: %s"
		p.Warnings.Add(diag.Pos{File: stateDir}, problem, diag.Count(len(names), "role"), diag.Names(names)).
			Hintf("a sync records them anew and no rule is lost, " +
				"but a settings key that has left the manifest since stays in its file")
	}
}
