package unixuser

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"fleet/internal/parallel"
)

// Right is what a user may do with a file, as one digit of its mode.
type Right uint32

// The rights, which can be combined.
const (
	Read    Right = unix.R_OK
	Write   Right = unix.W_OK
	Execute Right = unix.X_OK
)

// Access answers what users may do with files, and remembers its answers. Its
// zero value is ready.
type Access struct {
	answers parallel.Memo[question, bool]
	groups  parallel.Memo[int, []uint32]
}

type question struct {
	who  Owner
	want Right
	path string
}

// Permits reports whether who can reach path and use it so. For another user than
// fleet's own it goes by the modes, and knows nothing of ACLs.
func (a *Access) Permits(who Owner, want Right, path string) bool {
	return a.answers.Get(question{who: who, want: want, path: path}, a.ask)
}

func (a *Access) ask(q question) bool {
	if q.who.IsSelf() {
		return unix.Access(q.path, uint32(q.want)) == nil
	}
	target, err := filepath.EvalSymlinks(q.path)
	if err != nil {
		return false
	}
	if info, err := os.Stat(target); err != nil || !a.modeGrants(info, q) {
		return false
	}
	// Both the way to a symlink and the way to its target have to be open.
	for _, path := range []string{q.path, target} {
		if path != "/" && !a.Permits(q.who, Execute, filepath.Dir(path)) {
			return false
		}
	}
	return true
}

func (a *Access) modeGrants(info fs.FileInfo, q question) bool {
	mode := Right(info.Mode().Perm())
	switch owner := OwnerOf(info); {
	case q.who.UID == 0:
		return true
	case owner.UID == q.who.UID:
		mode >>= 6
	case owner.GID == q.who.GID || slices.Contains(a.groups.Get(q.who.UID, Groups), uint32(owner.GID)):
		mode >>= 3
	}
	return mode&q.want == q.want
}
