package safefile

import (
	"slices"
)

// RemoveEmptyFolders removes the folders above the file that hold nothing, except for the outermost keep of them.
// It stops at the first that it cannot remove.
func (p Place) RemoveEmptyFolders(keep int) {
	top, err := OpenDir(p.Dir)
	if err != nil {
		return
	}
	defer top.Close()
	folders := foldersAbove(p.Name)
	for _, folder := range slices.Backward(folders[min(keep, len(folders)):]) {
		if info, err := top.Lstat(folder); err != nil || !info.IsDir() || top.Remove(folder) != nil {
			return
		}
	}
}
