package fleet

import (
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/hashicorp/go-multierror"

	"fleet/internal/diag"
	"fleet/internal/manifest"
	"fleet/internal/manifest/importer"
	"fleet/internal/system/realpath"
)

// ImportOptions say what to import, and where to.
type ImportOptions struct {
	// Local adopts the rules of settings.local.json too.
	Local bool
	// Into is the included file to add the roles to, if not the top file.
	Into string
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
// there is none.
func Import(c Config, dirs []string, o ImportOptions) (ImportResult, error) {
	lock, err := lockManifestOf(c)
	if err != nil {
		return ImportResult{}, err
	}
	defer lock.Close()
	im, err := newImport(c, dirs)
	if err != nil {
		return ImportResult{}, err
	}
	im.Local = o.Local
	path := im.Source.Path()
	if o.Into != "" {
		if path, err = redirectImport(c, &im, o.Into); err != nil {
			return ImportResult{}, err
		}
	}
	added, failures := im.Run()
	result := ImportResult{Result: *added, Source: im.Source}
	if added.Text == nil {
		return result, failures
	}
	if err := writeManifest(path, im.Text, added.Text); err != nil {
		return result, multierror.Append(failures, err)
	}
	result.Written = true
	return result, failures
}

// redirectImport makes im add to an included file, and returns that file's path.
func redirectImport(c Config, im *importer.Import, into string) (string, error) {
	f, err := Open(c, nil)
	if err != nil {
		return "", err
	}
	m := f.Manifest
	wanted, _ := filepath.Abs(into) // With no current folder, no file matches.
	for name, text := range m.Texts {
		if m.PathOf(name) == realpath.Of(wanted) {
			im.Source = m.SourceOf(name)
			im.Text = text
			im.Parse = func(text []byte) (*manifest.Manifest, error) {
				return m.WithTexts(map[string][]byte{name: text})
			}
			return m.PathOf(name), nil
		}
	}
	return "", diag.At(diag.Pos{File: into}, "%s does not include it", m.Name).
		Hintf("create it with the line roles: [], and list it under include")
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
	im.Parse = im.Source.ParseDraft
	im.Relative = map[string]bool{}
	for _, dir := range dirs {
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(here.Dir, dir)
			im.Relative[dir] = true
		}
		im.Dirs = append(im.Dirs, filepath.Clean(dir))
	}
	return im, nil
}
