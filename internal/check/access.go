package check

import (
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"

	"fleet/internal/account"
	"fleet/internal/claude"

	"golang.org/x/sys/unix"
)

// right is what a user may do with a file, as one digit of its mode.
type right uint32

const (
	read    right = unix.R_OK
	write   right = unix.W_OK
	execute right = unix.X_OK
)

// access is a question about a file.
type access struct {
	who  account.Owner
	path string
	want right
}

// may reports whether the role's user can reach path and use it so. For another
// user than fleet's own it goes by the modes, and knows nothing of ACLs.
func (s *subject) may(want right, path string) bool {
	return s.permitted(access{s.user.Owner, path, want})
}

// mayReplace reports whether the role's user can write path, or make it anew.
func (s *subject) mayReplace(path string) bool {
	return s.user.IsSelf() || s.may(write, path) || s.may(write|execute, filepath.Dir(path))
}

func (c *checker) permitted(a access) bool { return c.rights.get(a, c.askPermission) }

func (c *checker) askPermission(a access) bool {
	if a.who.IsSelf() {
		return unix.Access(a.path, uint32(a.want)) == nil
	}
	info, err := os.Stat(a.path)
	if err != nil || !c.modeGrants(info, a) {
		return false
	}
	// Both the way to a symlink and the way to its target have to be open.
	for _, path := range []string{a.path, claude.RealPath(a.path)} {
		if path != "/" && !c.permitted(access{a.who, filepath.Dir(path), execute}) {
			return false
		}
	}
	return true
}

func (c *checker) modeGrants(info fs.FileInfo, a access) bool {
	mode := right(info.Mode().Perm())
	switch owner := account.OwnerOf(info); {
	case a.who.UID == 0:
		return true
	case owner.UID == a.who.UID:
		mode >>= 6
	case owner.GID == a.who.GID || slices.Contains(c.groups.get(a.who.UID, groupsOf), strconv.Itoa(owner.GID)):
		mode >>= 3
	}
	return mode&a.want == a.want
}

// groupsOf returns no groups where they cannot be looked up, which grants least.
func groupsOf(uid int) []string {
	u, err := user.LookupId(strconv.Itoa(uid))
	if err != nil {
		return nil
	}
	groups, _ := u.GroupIds()
	return groups
}
