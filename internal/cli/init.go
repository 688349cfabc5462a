package cli

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"fleet/internal/diag"
	"fleet/internal/importer"
	"fleet/internal/manifest"
	"fleet/internal/safefile"
)

func (a *app) initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init",
		Short: "Write a starter manifest",
		Long:  "Write a commented manifest.yaml with one role, in this folder. It never overwrites.",
		Example: `  fleet init
  fleet init -f agents/manifest.yaml`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return a.runInit() },
	}
}

func (a *app) runInit() error {
	src, err := manifest.At(cmp.Or(a.namedManifest(), manifest.FileName))
	if err != nil {
		return err
	}
	if _, err := os.Lstat(src.Path()); err == nil {
		return diag.At(diag.Pos{File: src.Name}, "it exists, and init never overwrites").Hintf("edit it, or add roles with fleet import DIR")
	}
	if err := writeManifest(src, nil, importer.Starter); err != nil {
		return err
	}
	a.printf("Wrote %s.\n", src.Name)
	a.notef("Next: edit it or add roles with fleet import DIR, then read fleet diff.")
	return nil
}

// writeManifest replaces the text old, which is nil for no file.
func writeManifest(src manifest.Source, old, text []byte) error {
	place := safefile.Place{Dir: src.Dir, Name: filepath.Base(src.Name), Follow: true}
	return place.Swap(safefile.Content{Exists: old != nil, Data: old}, safefile.Content{Exists: true, Data: text}, safefile.Fresh{Mode: 0o644})
}
