package check

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"fleet/internal/claude"
	"fleet/internal/diag"
	"fleet/internal/jsonedit"
	"fleet/internal/plan"
	"fleet/internal/policy"
	"fleet/internal/system/unixuser"
)

// settingsFile is a layer, and what can be said of it without knowing the role.
type settingsFile struct {
	*claude.Layer
	// faults says why the file cannot be read, or would be dropped. What a dropped
	// file grants is still reported, since mending the file would set it loose.
	faults      []Cause
	ruleDialogs []Cause
	grants      []grant
	otherHooks  []otherHook
}

// scanOnce scans a file that many roles load only for the first of them.
func scanOnce(rc *roleChecker, layer *claude.Layer) *settingsFile {
	scan := func(layer *claude.Layer) *settingsFile {
		file := &settingsFile{
			Layer:       layer,
			faults:      faultsOf(layer),
			ruleDialogs: ruleDialogsOf(layer),
			otherHooks:  otherHooksOf(layer, plan.HookOf(rc.role, rc.options)),
		}
		if layer.Scope != claude.ProjectScope {
			file.grants = grantsOf(layer)
		}
		return file
	}
	if layer.Scope == claude.ProjectScope {
		return scan(layer)
	}
	return rc.sharedFiles.Get(layer, scan)
}

// ownFile returns the file that fleet writes for the role, or nil if it is missing.
func ownFile(rc *roleChecker) *settingsFile {
	for _, file := range rc.files {
		if file.Scope == claude.ProjectScope {
			return file
		}
	}
	return nil
}

// checkUser finds a role whose user does not exist on this host.
func checkUser(rc *roleChecker) {
	if rc.userErr != nil {
		const message = "its user's settings, agents and trust were not checked: %s"
		rc.report(cause(UnknownUser, rc.role.Pos, message, rootCause(rc.userErr)).
			hint("%s", diag.HintOf(rc.userErr)))
	}
}

// checkSettingsFiles finds the files that fleet cannot read, or Claude Code would not.
func checkSettingsFiles(rc *roleChecker) {
	for _, file := range rc.files {
		rc.report(file.faults...)
	}
	path := rc.role.SettingsPath()
	if rc.userErr == nil && !rc.user.IsSelf() && exists(path) && !rc.may(unixuser.Read, path) {
		const message = "the role's user cannot read this file, so the role is not locked down"
		rc.report(cause(SettingsDropped, inFile(path), message).
			hint("let that user read it, and enter the folders above it"))
	}
}

// faultsOf says why a settings file cannot be read, or why Claude Code would drop it.
func faultsOf(l *claude.Layer) []Cause {
	switch {
	case l.Err != nil && l.Scope == claude.StateScope:
		return []Cause{unreadable(l.Path, rootCause(l.Err)).hint("%s", diag.HintOf(l.Err))}
	case l.Err != nil:
		return []Cause{unreadable(l.Path, l.Err)}
	case l.Scope == claude.StateScope:
		return nil
	}
	effect := "Claude Code drops the whole file"
	repair := "take that out"
	if l.Scope == claude.ProjectScope {
		effect += " and the role is not locked down"
		repair = "fleet sync repairs it"
	}
	// In a managed file, a wrong value costs only its own key.
	if p := l.Dropped(); p != nil && (l.Scope != claude.ManagedScope || l.Root().Kind() != jsonedit.Object) {
		return []Cause{cause(SettingsDropped, p.Pos, "%s, so %s", p.Err, effect).hint("mend that value, or remove it")}
	}
	if !l.Loadable() {
		flaws := slices.DeleteFunc(slices.Clone(l.Repairs), func(r string) bool { return r == jsonedit.BOM })
		dropped := cause(SettingsDropped, inFile(l.Path), "it has %s, so %s", strings.Join(flaws, " and "), effect)
		return []Cause{dropped.hint("%s", repair)}
	}
	return nil
}

// placeOf returns where the operator would change a key of a layer: in the manifest,
// if that is what put it into the role's file.
func placeOf(role *policy.Role, l *claude.Layer, path ...string) diag.Pos {
	i := slices.IndexFunc(role.Settings, func(owned policy.Setting) bool { return slices.Equal(owned.Path, path) })
	if l.Scope == claude.ProjectScope && i >= 0 {
		return role.Entries.Settings[i].Origin.Pos
	}
	return l.Pos(l.Get(path...))
}

// unreadable is the finding for a file or folder that could hide anything.
func unreadable(path string, err error) Cause {
	pos := inFile(path)
	hint := "mend it, or move it away"
	if p, ok := errors.AsType[*diag.Problem](err); ok && p.Pos.File == path {
		pos = p.Pos
		err = p.Err
	}
	if e, ok := errors.AsType[*fs.PathError](err); ok && e.Path == path {
		err = e.Err
	}
	if errors.Is(err, fs.ErrPermission) {
		hint = "run fleet as the role's user, or as root"
	}
	return cause(Unreadable, pos, "cannot be checked: %s", err).hint("%s", cmp.Or(diag.HintOf(err), hint))
}

// rootCause leaves out the wrapping, which names a role or a file a second time.
func rootCause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}
