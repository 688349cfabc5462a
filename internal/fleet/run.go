package fleet

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"

	"fleet/internal/claude"
	"fleet/internal/confine"
	"fleet/internal/diag"
	"fleet/internal/jsonedit"
	"fleet/internal/manifest"
	"fleet/internal/plan"
	"fleet/internal/policy"
	"fleet/internal/policy/change"
	"fleet/internal/settings"
	"fleet/internal/state"
	"fleet/internal/system/realpath"
)

// RunOptions say how to start a role.
type RunOptions struct {
	// Args go to Claude Code.
	Args []string
	// Dir is the folder to start in, if that is not the role's own.
	Dir string
	// DropOverrides leaves out, with a warning, the arguments that would be refused.
	DropOverrides bool
	// PassFlags names the flags that the operator lets through, though fleet would refuse them.
	PassFlags []string
	// DryRun means that the launch will not be made, so the input is left unread.
	DryRun bool
	// Warn reports what is left out of a launcher's input while the run goes on.
	Warn func(*diag.Problem)
}

// PrepareRun works out how to start Claude Code in role. It refuses a role that is
// stopped, or whose file allows more than the manifest does.
func PrepareRun(ctx context.Context, f *Fleet, role *policy.Role, o RunOptions) (*Launch, error) {
	role = f.roleToStart(role)
	args, err := claude.SortArguments(o.Args, o.PassFlags)
	if err != nil {
		return nil, err
	}
	l := &Launch{Launch: claude.Launch{Role: role, Args: args}, state: f.State(), commit: f.config.commit}
	synced, err := l.requireSynced(ctx, f)
	if err != nil {
		return nil, err
	}
	l.Policy, l.Hook = synced.Policy, synced.Hook
	if l.Program, err = claude.Find(f.Options.Claude); err != nil {
		return nil, err
	}
	if err := l.locate(o.Dir); err != nil {
		return nil, err
	}
	if l.Version, err = claude.Version(ctx, l.Program); err != nil {
		return nil, err
	}
	reader := claude.NewReader(f.Options.ManagedDir)
	if err := cmp.Or(l.requireBuild(), l.admitLauncher(ctx, o), l.requireNoSwitches(reader)); err != nil {
		return nil, err
	}
	if err := l.confine(ctx, synced.Site); err != nil {
		return nil, err
	}
	if err := l.requireSoundSandbox(ctx, f.Manifest, synced.Site); err != nil {
		return nil, err
	}
	l.addWarnings(reader)
	_, err = l.Arguments()
	return l, err
}

// requireSynced returns what the role's file holds. The file may lack a gain that awaits
// review, and a new part of the lock that the launch passes itself.
func (l *Launch) requireSynced(ctx context.Context, f *Fleet) (*state.Written, error) {
	role := l.Role
	if role.Retired {
		return nil, diag.At(role.Pos, "%s is retired, so it was not started", role.Name).Hintf("take out retired: true, and run fleet sync")
	}
	record, err := f.State().ReadRecordOf(role.Dir)
	if err != nil {
		return nil, err
	}
	lastSynced := cmp.Or(record.Get(role.Dir), &state.Written{})
	if err := manifest.CheckSettingsAtStart(role, lastSynced.Policy); err != nil {
		return nil, err
	}
	l.settings, _ = os.ReadFile(role.SettingsPath()) // The plan says what is wrong with the file.
	s := planner(f, record)
	s.Roles, s.NoWiden = []*policy.Role{role}, true
	p, err := s.Plan(ctx)
	if err != nil || p.Err() != nil {
		return nil, cmp.Or(err, p.Err())
	}
	switch r := p.Roles[0]; {
	case r.Stopped:
		return nil, diag.Errorf("%s is stopped, so it was not started", role.Name).Hintf("fleet history says who stopped it, and fleet resume %s ends that", role.Name)
	case r.Action == plan.Create, slices.ContainsFunc(r.Changes, func(c change.Change) bool { return !settings.SuppliedAtLaunch(c) }):
		return nil, diag.Errorf("%s is out of sync, so it was not started", role.Name).Hintf("read fleet diff %s, then run fleet sync %[1]s", role.Name)
	case r.HoldsBack():
		l.Warnings.Add(diag.Pos{}, "%s starts with what was synced, without %s in the manifest", role.Name, diag.Count(len(r.HeldBack), "gain")).
			Hintf("read fleet diff %s, then run fleet sync %[1]s", role.Name)
	}
	return p.Roles[0].After, nil
}

// locate settles the user, the launch folder and whether it is trusted.
func (l *Launch) locate(dir string) (err error) {
	if l.User, err = claude.UserOf(l.Role); err != nil {
		return err
	}
	if !l.User.IsSelf() {
		return diag.Errorf("%s runs as another user (uid %d), so it was not started", l.Role.Name, l.User.UID).
			Hintf("run fleet as that user, with sudo -u or a unit's User=, or set the role's user")
	}
	if dir, err = otherFolder(l.Role, dir); err != nil {
		return err
	}
	l.Dir, l.Elsewhere = cmp.Or(dir, l.Role.Dir), dir != ""
	// If the state cannot be read, the role's own rules are passed on, which is harmless.
	l.userState, _ = l.User.ReadState()
	l.Trusted = l.userState.Trusts(l.Dir)
	return nil
}

// otherFolder returns the real path of dir, or "" if dir is empty or the role's own folder.
func otherFolder(role *policy.Role, dir string) (string, error) {
	if dir == "" {
		return "", nil
	}
	path, err := filepath.Abs(dir)
	if info, statErr := os.Stat(path); err != nil || statErr != nil || !info.IsDir() {
		return "", diag.At(diag.Pos{File: dir}, "no such folder").Hintf("give --dir a folder that exists")
	}
	if path = realpath.Of(path); path == realpath.Of(role.Dir) {
		return "", nil
	}
	return path, nil
}

func (l *Launch) requireBuild() error {
	oldest, lacks := claude.OldestWorking, "drops the role's whole settings file"
	if l.Elsewhere || l.Policy.Confine != nil {
		oldest, lacks = claude.OldestTested, "may not hold the lock in another folder or a sandbox"
	}
	if claude.Older(l.Version, oldest) {
		return diag.Errorf("Claude Code %s %s, so %s was not started", l.Version, lacks, l.Role.Name).Hintf("install Claude Code %s or later", claude.OldestTested)
	}
	return nil
}

// requireNoSwitches looks at the one file whose variables no flag can shut out.
func (l *Launch) requireNoSwitches(reader *claude.Reader) error {
	if switches := reader.Layers(l.Role.Dir, l.User).In(claude.StateScope).EnvSwitches(claude.OverridingVariables...); len(switches) > 0 {
		return diag.At(switches[0].Pos, "%s would override the lock, so %s was not started", switches[0].Key, l.Role.Name).Hintf("remove it from this file")
	}
	return nil
}

// confine gives a confined role its whole sandbox, which no local file can then undo.
func (l *Launch) confine(ctx context.Context, site *confine.Site) error {
	if l.Policy.Confine == nil {
		return nil
	}
	if missing := confine.MissingPrograms(); len(missing) > 0 {
		return diag.Errorf("%s is confined and this host lacks %s, so it was not started", l.Role.Name, diag.Names(missing)).Hintf(confine.InstallHint)
	}
	if confine.HasWildcard(l.Dir) {
		return diag.Errorf("the sandbox would take %s for a pattern, so %s was not started", l.Dir, l.Role.Name).Hintf("use a path with no *, ? or brackets")
	}
	launch := claude.SandboxLaunch(l.Dir, l.User)
	launch.Private = append(launch.Private, claude.ManifestHistory(site.Manifest, l.Dir)...)
	if launch.OpensHome() {
		return diag.Errorf("in %s the commands of %s could read and write the whole home, so it was not started", l.Dir, l.Role.Name).Hintf(confine.OpensHomeHint)
	}
	block, err := l.buildSandbox(ctx, *site, launch)
	if err != nil {
		return err
	}
	l.Sandbox = jsonedit.Encode(block)
	return nil
}

func (l *Launch) addWarnings(reader *claude.Reader) {
	name := l.Role.Name
	switch verified := l.state.Verified().Builds(l.Role.Dir, state.IdentifyPolicy(l.Policy, l.Hook.Guard)); {
	case slices.Contains(verified, l.Version):
	case len(verified) == 0:
		l.Warnings.Add(diag.Pos{}, "%s has not passed fleet verify on Claude Code %s", name, l.Version).Hintf("run fleet verify %s", name)
	default:
		l.Warnings.Add(diag.Pos{}, "this is Claude Code %s, and %s last passed fleet verify on %s", l.Version, name, verified[len(verified)-1]).
			Hintf("run fleet verify %s", name)
	}
	switch {
	case l.Args.Headless:
	case l.Elsewhere && !l.Trusted:
		l.Warnings.Add(diag.Pos{}, "%s is not trusted, so an interactive start may wait at a dialog", l.Dir).Hintf("pass -p")
	case !l.Trusted:
		l.Warnings.Add(diag.Pos{}, "the folder of %s is not trusted, so an interactive start may wait at a dialog", name).
			Hintf("run fleet trust %s, or pass -p", name)
	case !l.Elsewhere && !l.userState.Projects[claude.Project(l.Dir)].AskedAboutImports:
		for _, found := range reader.ExternalImports(l.Dir, l.User) {
			l.Warnings.Add(found.Pos, "this imports %s from outside the role's folder, so an interactive start waits at a dialog", found.Path).Hintf("pass -p, or remove the import")
		}
	}
}
