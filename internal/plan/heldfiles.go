package plan

import (
	"path/filepath"
	"slices"

	"fleet/internal/claude"
	"fleet/internal/policy/change"
)

// heldGains holds the files of a role that widen it, and so wait for approval.
type heldGains []*fileStates

func heldGainsAmong(files []fileStates) heldGains {
	var gains heldGains
	for i, file := range files {
		if file.differs() && file.compare().Effect == change.Widens {
			gains = append(gains, &files[i])
		}
	}
	return gains
}

// holdsBack reports whether the change to a file has to wait: it is one of the gains, or it belongs with one.
func (gains heldGains) holdsBack(file fileStates, description change.Change) bool {
	switch {
	case description.Effect == change.Widens:
		return true
	case description.Drift:
		return false
	case slices.ContainsFunc(gains, file.movesTo):
		return true
	case file.withdrawsGrant(description):
		return false
	}
	return slices.ContainsFunc(gains, file.sharesSkillWith)
}

// movesTo reports whether f is removed only because its content moves to the path of other. That happens when two
// instructions have one name and the first leaves the manifest, so that the second takes over its path.
func (f fileStates) movesTo(other *fileStates) bool {
	if f.wanted != nil {
		return false
	}
	return f.last.Kind == other.wanted.Kind && f.last.Name == other.wanted.Name && f.last.Hash == other.wanted.Hash
}

// withdrawsGrant reports whether the change narrows the role, whatever becomes of the rest of its skill.
// New text in any other file could be run by the version of the skill that stays.
func (f fileStates) withdrawsGrant(description change.Change) bool {
	isDefinition := filepath.Base(f.path) == claude.SkillFile
	return description.Effect == change.Narrows && (f.wanted == nil || isDefinition)
}

func (f fileStates) sharesSkillWith(other *fileStates) bool {
	own := f.described()
	return own.Kind == change.Skill && other.wanted.Kind == change.Skill && own.Name == other.wanted.Name
}
