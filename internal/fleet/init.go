package fleet

import (
	"cmp"
	"os"
	"path/filepath"

	"fleet/internal/diag"
	"fleet/internal/manifest"
	"fleet/internal/manifest/importer"
	"fleet/internal/policy"
	"fleet/internal/system/safefile"
)

// ignoredFiles keeps git from undoing the lock by a stash, a reset or a checkout. It lists only the
// places that are fleet's alone. Skills, agents and commands lie among the user's own, so check names each.
const ignoredFiles = "# fleet sync writes these.\n" +
	"**/" + policy.SettingsFile + "\n" +
	"**/" + manifest.InstructionsDir + "/\n"

// Init writes a starter manifest, and a .gitignore if its folder has none. It never
// overwrites a file, and returns the names of those that it wrote.
func Init(c Config) (written []string, err error) {
	src, err := manifest.At(cmp.Or(c.Manifest, manifest.FileName))
	if err != nil {
		return nil, err
	}
	lock, err := lockManifest(src)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	if _, err := os.Lstat(src.Path()); err == nil {
		return nil, diag.At(diag.Pos{File: src.Name}, "this file already exists, so init wrote nothing").
			Hintf("edit it, or add roles with fleet import DIR")
	}
	if err := writeManifest(src.Path(), nil, importer.Starter); err != nil {
		return nil, err
	}
	ignore := safefile.Place{Dir: src.Dir, Name: ".gitignore"}
	if _, err := os.Lstat(ignore.Path()); err == nil {
		return []string{src.Name}, nil
	}
	if err := ignore.Write([]byte(ignoredFiles), 0o644); err != nil {
		return []string{src.Name}, err
	}
	return []string{src.Name, filepath.Join(filepath.Dir(src.Name), ignore.Name)}, nil
}
