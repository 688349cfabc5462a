package claude

import (
	"path/filepath"

	"fleet/internal/system/git"
	"fleet/internal/system/realpath"
)

// ManifestHistory returns the git folder to hide from a launch in dir, since git would show the manifest from
// it. There is none if the role works in that repository, which one in the fleet's roles folder does not.
func ManifestHistory(manifest, dir string) []string {
	fleetDir := realpath.Of(filepath.Dir(manifest))
	if git.Root(fleetDir) == "" {
		return nil
	}
	repository := Project(fleetDir)
	inRolesFolder := realpath.Within(filepath.Join(fleetDir, "roles"), realpath.Of(dir))
	if Project(dir) == repository && !inRolesFolder {
		return nil
	}
	return []string{filepath.Join(repository, ".git")}
}
