package fleet

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/hashicorp/go-multierror"

	"fleet/internal/diag"
	"fleet/internal/importer"
	"fleet/internal/manifest"
	"fleet/internal/safefile"
)

// Init writes a starter manifest, and never overwrites one.
func Init(c Config) (manifest.Source, error) {
	src, err := manifest.At(cmp.Or(c.Manifest, manifest.FileName))
	if err != nil {
		return src, err
	}
	if _, err := os.Lstat(src.Path()); err == nil {
		return src, diag.At(diag.Pos{File: src.Name}, "it exists, and init never overwrites").Hintf("edit it, or add roles with fleet import DIR")
	}
	return src, writeManifest(src, nil, importer.Starter)
}

// ImportResult is what Import added. It is worth showing even beside an error, since
// one folder's failure holds up no other.
type ImportResult struct {
	importer.Result
	Source manifest.Source
	// Written means that the manifest was changed.
	Written bool
}

// Import adds a role to the manifest for each folder, and creates the manifest if
// there is none. With local, it adopts the rules of settings.local.json too.
func Import(c Config, dirs []string, local bool) (ImportResult, error) {
	im, err := newImport(c, dirs)
	if err != nil {
		return ImportResult{}, err
	}
	im.Local = local
	added, failures := im.Run()
	result := ImportResult{Result: *added, Source: im.Source}
	if added.Text == nil {
		return result, failures
	}
	if err := writeManifest(im.Source, im.Text, added.Text); err != nil {
		return result, multierror.Append(failures, err)
	}
	result.Written = true
	return result, failures
}

func newImport(c Config, dirs []string) (importer.Import, error) {
	here, err := manifest.At(manifest.FileName)
	if err != nil {
		return importer.Import{}, err
	}
	im := importer.Import{}
	if im.Source, err = c.source(); errors.Is(err, manifest.ErrNotFound) {
		im.Source = here
	} else if err != nil {
		return im, err
	}
	if im.Text, err = im.Source.Read(); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return im, err
	}
	for _, dir := range dirs {
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(here.Dir, dir)
		}
		im.Dirs = append(im.Dirs, filepath.Clean(dir))
	}
	return im, nil
}

// writeManifest replaces the text old, which is nil for no file.
func writeManifest(src manifest.Source, old, text []byte) error {
	place := safefile.Place{Dir: src.Dir, Name: filepath.Base(src.Name), Follow: true}
	return place.Swap(safefile.Content{Exists: old != nil, Data: old}, safefile.Content{Exists: true, Data: text}, safefile.Fresh{Mode: 0o644})
}
