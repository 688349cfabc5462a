package safefile

import (
	"io/fs"
	"os"
	"path/filepath"

	"fleet/internal/diag"
	"fleet/internal/system/unixuser"
)

// resolve returns the real path of the file, relative to p.Dir if it is inside.
// The answer may be stale at once, so it is only ever opened through an os.Root.
func (p Place) resolve() (target string, inside bool, err error) {
	parent, err := filepath.EvalSymlinks(filepath.Dir(p.Path()))
	if err == nil {
		target = filepath.Join(parent, filepath.Base(p.Name))
		if isLink(os.Lstat(target)) {
			target, err = filepath.EvalSymlinks(target)
		}
	}
	if err != nil {
		return "", false, diag.Errorf("%s is reached through a symlink that leads nowhere", p.Path()).
			Hintf("mend or remove the link; fleet never replaces one")
	}
	top, err := filepath.EvalSymlinks(p.Dir)
	if err != nil {
		return "", false, err
	}
	if rel, err := filepath.Rel(top, target); err == nil && filepath.IsLocal(rel) {
		return rel, true, nil
	}
	return target, false, nil
}

// follow opens the folder that a symlink leads to.
func (p Place) follow(top *os.Root) (openFolder, error) {
	target, inside, err := p.resolve()
	folder := openFolder{name: filepath.Base(target), path: p.Path(), linked: true}
	switch {
	case err != nil:
	case inside:
		folder.dir, err = top.OpenRoot(filepath.Dir(target) + "/.")
	case p.Follow:
		folder.dir, err = OpenDir(filepath.Dir(target))
	default:
		err = diag.Errorf("%s is reached through a symlink that leaves %s, for %s", p.Path(), p.Dir, target).
			Hintf("remove the link, or set follow_symlinks: true on the role if it is yours")
	}
	if err != nil {
		return folder, err
	}
	if folder.info, err = folder.dir.Stat("."); err == nil {
		err = p.requireSameOwner(top, folder.info)
	}
	if err != nil {
		folder.dir.Close()
	}
	return folder, err
}

// requireSameOwner refuses, when fleet runs as root, to follow another user's symlink
// into a folder that this user does not own.
func (p Place) requireSameOwner(top *os.Root, to fs.FileInfo) error {
	from, err := top.Stat(".")
	if err != nil || !unixuser.IsRoot() {
		return err
	}
	if owner := unixuser.OwnerOf(from); !owner.IsSelf() && owner.UID != unixuser.OwnerOf(to).UID {
		return diag.Errorf("%s leads into a folder that the role's user does not own", p.Path()).
			Hintf("root follows another user's symlink only into that user's own folders; remove the link")
	}
	return nil
}
