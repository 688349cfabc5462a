package cli

import (
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/hashicorp/go-multierror"
	"github.com/spf13/cobra"

	"fleet/internal/diag"
	"fleet/internal/importer"
	"fleet/internal/manifest"
)

func (a *app) importCommand() *cobra.Command {
	var local bool
	cmd := &cobra.Command{
		Use:   "import DIR...",
		Short: "Add existing role folders to the manifest",
		Long: `Add a role for each folder, with the rules of its .claude/settings.json. The
manifest is created if there is none, and otherwise keeps its comments and
layout. No other key is copied, and no settings file is changed.`,
		Example: `  fleet import ~/agents/*/
  fleet import --local roles/docs`,
		Args: cobra.MinimumNArgs(1),
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return nil, cobra.ShellCompDirectiveFilterDirs
		},
		RunE: func(_ *cobra.Command, args []string) error { return a.runImport(args, local) },
	}
	cmd.Flags().BoolVar(&local, "local", false, "adopt the rules of settings.local.json too")
	return cmd
}

func (a *app) runImport(dirs []string, local bool) error {
	im, err := a.importFrom(dirs)
	if err != nil {
		return err
	}
	im.Local = local
	res, failures := im.Run()
	a.warn(res.Warnings...)
	if res.Text == nil {
		return failures
	}
	if err := writeManifest(im.Source, im.Text, res.Text); err != nil {
		return multierror.Append(failures, err)
	}
	for _, p := range res.Profiles {
		a.printf("+ profile %s, with %s\n", p.Name, diag.Count(len(p.Allow)+len(p.Deny), "rule"))
	}
	for _, r := range res.Roles {
		a.printf("+ role %s, in %s\n", r.Name, shortPath(im.Source, r.Dir))
	}
	a.printf("%s added to %s.\n", diag.Count(len(res.Roles), "role"), im.Source.Name)
	a.notef("Next: read fleet diff. No role is locked until fleet sync.")
	return failures
}

func (a *app) importFrom(dirs []string) (importer.Import, error) {
	here, err := manifest.At(manifest.FileName)
	if err != nil {
		return importer.Import{}, err
	}
	im := importer.Import{}
	if im.Source, err = a.source(); errors.Is(err, manifest.ErrNotFound) {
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
