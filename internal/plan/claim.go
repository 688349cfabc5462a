package plan

import (
	"cmp"
	"path/filepath"
	"strings"

	"fleet/internal/diag"
	"fleet/internal/manifest"
	"fleet/internal/parallel"
	"fleet/internal/policy"
	"fleet/internal/settings"
	"fleet/internal/state"
	"fleet/internal/system/realpath"
)

// originOf returns what the record says of where a role was written.
func (s Sync) originOf(role *policy.Role, last *state.Written) state.Origin {
	m := s.Manifest
	origin := state.Origin{Manifest: state.Dir(s.Options.StateDir).Shorten(m.Path())}
	switch file := role.Pos.File; {
	case file == m.Name:
	case m.Broken[file] != nil && last != nil:
		return last.Origin
	default:
		origin.File = m.Short(file)
		origin.Profiles = strings.Join(m.ProfilesOf[file], " ")
		origin.User = role.User
		origin.ConfigDir = role.ConfigDir
		origin.Retired = role.Retired
		origin.Own = string(m.OwnEntries[role])
	}
	return origin
}

// rivals finds the other manifests that still name a folder which they synced last. Two
// manifests that both synced one folder would undo each other without a word.
type rivals struct {
	records parallel.Memo[state.Dir, *state.Record]
	folders parallel.Memo[string, map[string]bool]
}

// rivalOf returns the path of such a manifest, or "". One that has moved, or has let the
// folder go, is none. The hook's line says where the last sync kept its state.
func (s Sync) rivalOf(role *policy.Role, file settings.File) string {
	dir := state.Dir(s.Options.StateDir)
	record := s.Record
	if log := file.Hook().Log; log != "" && state.DirOfLog(log) != dir {
		dir = state.DirOfLog(log)
		record = s.rivals.records.Get(dir, func(dir state.Dir) *state.Record {
			record, _ := dir.ReadRecord() // State that cannot be read claims nothing.
			return cmp.Or(record, &state.Record{})
		})
	}
	last := record.Get(role.Dir)
	if last == nil {
		return ""
	}
	path := dir.Expand(last.Origin.Manifest)
	if realpath.Of(path) == realpath.Of(s.Manifest.Path()) || !s.rivals.folders.Get(path, foldersOf)[role.Dir] {
		return ""
	}
	return path
}

func foldersOf(path string) map[string]bool {
	folders := map[string]bool{}
	if m, err := (manifest.Source{Name: path, Dir: filepath.Dir(path)}).Load(); err == nil {
		for _, role := range m.Roles {
			folders[role.Dir] = true
		}
	}
	return folders
}

func rivalProblem(r *Role) *diag.Problem {
	const problem = "the folder of role %s belongs to the manifest %s, which synced it last"
	return diag.Errorf(problem, r.Role, r.caveats.rival).
		Hintf("take the role out of one of the two; fleet sync --force %s takes it over", r.Role)
}
