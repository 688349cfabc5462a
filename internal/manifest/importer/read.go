package importer

import (
	"path/filepath"
	"slices"
	"strings"

	"fleet/internal/claude"
	"fleet/internal/diag"
	"fleet/internal/manifest"
	"fleet/internal/policy"
	"fleet/internal/rule"
	"fleet/internal/settings"
	"fleet/internal/system/safefile"
)

// Role is a folder's rules, sandbox and servers, on their way into the manifest. No other key is
// copied, since a settings file can hold tokens.
type Role struct {
	Name, Dir   string
	Allow, Deny []rule.Rule
	Directories []string
	// Confine is nil unless the role's files turn the sandbox on.
	Confine *policy.Confinement
	Servers []policy.Server
	// Use holds the profiles that some of its rules have moved to.
	Use []string
	// Skipped holds what becomes a comment.
	Skipped []string

	// relative means that the operator gave the folder as a relative path.
	relative bool
	// layers holds the files that are imported.
	layers claude.Layers
	// disabled names the servers that either settings file turns off.
	disabled []string
}

func (r *Role) read(local bool, warnings *diag.List) error {
	file, exists, err := open(r.Dir, policy.SettingsFile)
	if err != nil {
		return err
	}
	if _, hasLocal, _ := open(r.Dir, claude.LocalFile); !exists && (!local || !hasLocal) {
		warnings.Add(diag.Pos{File: r.Dir}, "it has no %s, so it becomes a role with no rules", policy.SettingsFile)
	}
	if mode := file.Root().Get(policy.ModePath...); mode.Exists() && mode.Text() != "dontAsk" {
		warnings.Add(mode.Pos(), "sync will replace the mode %s with dontAsk", mode.Text()).
			Hintf("add an allow rule for each call that the old mode, or a person, let through")
	}
	r.take(file, true, warnings)
	r.disabled = file.Texts(disabledServersKey)
	wasSynced := file.Hook().Program != ""
	r.layers = claude.Layers{{Scope: claude.ProjectScope, Settings: file.Settings}}

	switch file, _, err = open(r.Dir, claude.LocalFile); {
	case err != nil && local:
		return err
	case err != nil:
		warnings.Add(diag.Pos{}, "%w", err).Hintf("its rules cannot be listed; mend it or remove it")
	case local:
		r.take(file, false, warnings)
		r.layers = append(r.layers, &claude.Layer{Scope: claude.LocalScope, Settings: file.Settings})
	default:
		listLocal(filepath.Join(r.Dir, claude.LocalFile), file, warnings)
	}
	if err == nil {
		r.disabled = append(r.disabled, file.Texts(disabledServersKey)...)
	}
	if wasSynced {
		r.dropBuiltInDenies()
	}
	return nil
}

// dropBuiltInDenies takes out the rules that fleet gives the role by itself. In the manifest they
// would outlast an allow that opens such a tool by name.
func (r *Role) dropBuiltInDenies() {
	builtIn := manifest.BuiltInDenies(&policy.Role{Policy: policy.Policy{Allow: r.Allow}})
	r.Deny = without(r.Deny, builtIn)
}

const roleFolderHint = "give a role's folder, the one that holds .claude"

func open(dir, name string) (file settings.File, exists bool, err error) {
	place := safefile.Place{Dir: dir, Name: name}
	found, err := place.Read(settings.MaxSize)
	switch {
	case err != nil:
		return file, false, diag.Errorf("%w", err).
			Hintf(roleFolderHint + "; add a role behind a symlink to the manifest by hand")
	case found.DirOwner == nil:
		return file, false, diag.At(diag.Pos{File: dir}, "no such folder").Hintf(roleFolderHint)
	case filepath.Base(dir) == ".claude":
		return file, false, diag.At(diag.Pos{File: dir}, "this is a role's .claude folder").
			Hintf("give %s", filepath.Dir(dir))
	}
	if file, err = settings.Parse(place.Path(), found.Data); err != nil {
		err = diag.Errorf("%w", err).Hintf("mend the file, and import the folder again")
	}
	return file, found.Exists, err
}

// take adds the rules of file. The deny list of the first file may hold "!" rules.
// From any other list, one would carve into denies that it did not touch before.
func (r *Role) take(file settings.File, first bool, warnings *diag.List) {
	add := func(list *[]rule.Rule, path []string, mayCarve bool) {
		for _, item := range file.Root().Get(path...).Items() {
			switch parsed := rule.Parse(item.Text()); {
			case !parsed.WellFormed():
				r.Skipped = append(r.Skipped, "malformed, from "+path[1]+": "+parsed.String())
				warnings.Add(item.Pos(), "%q is malformed, and Claude Code skips it", parsed).
					Hintf("it is a comment in the manifest; mend it there")
			case parsed.CarvesOut() && !mayCarve:
				r.Skipped = append(r.Skipped, "would carve into other denies, from "+path[1]+": "+parsed.String())
				warnings.Add(item.Pos(), "%s would carve into the role's other denies", parsed).
					Hintf("it is a comment in the manifest; place it by hand")
			case !rule.Repeats(*list, parsed):
				*list = append(*list, parsed)
			}
		}
	}
	add(&r.Allow, policy.AllowPath, true)
	add(&r.Deny, policy.DenyPath, first)
	add(&r.Deny, policy.AskPath, false)
	if ask := file.Root().Get(policy.AskPath...); ask.Len() > 0 {
		count := diag.Count(ask.Len(), "ask rule")
		warnings.Add(ask.Pos(), "the manifest denies this file's %s, since nobody is there to be asked", count).
			Hintf("to allow such a call, move its rule to allow in the manifest, and delete it from ask in this file")
	}
	for _, dir := range file.Policy().Directories {
		if strings.TrimSpace(dir) != "" && !slices.Contains(r.Directories, dir) {
			r.Directories = append(r.Directories, dir)
		}
	}
}

func listLocal(path string, file settings.File, warnings *diag.List) {
	var entries []string
	for _, list := range [][]string{policy.AllowPath, policy.DenyPath, policy.AskPath, policy.DirectoriesPath} {
		for _, entry := range file.Texts(list...) {
			entries = append(entries, list[1]+" "+entry)
		}
	}
	if len(entries) > 0 {
		warnings.Add(diag.Pos{File: path}, "not imported, yet in force: %s", strings.Join(entries, ", ")).
			Hintf("copy those that the role needs into the manifest, as import --local would have, and remove the file")
	}
}
