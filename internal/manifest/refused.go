package manifest

import (
	"slices"

	"fleet/internal/claude"
	"fleet/internal/confine"
	"fleet/internal/diag"
	"fleet/internal/policy"
)

const invalidSettingHint = "mend it: Claude Code drops a whole settings file for one such value"

// refuseSetting reports a setting that fleet will not sync. Unlike after any other mistake, the
// caller keeps the value, so that the roles are still what the file says. See [Parsed.RefusedSettings].
func (r *reader) refuseSetting(problem *diag.Problem) {
	if r.refusedSettings > MaxProblems {
		return
	}
	if r.refusedSettings == MaxProblems {
		problem = diag.At(problem.Pos, tooManyProblems, MaxProblems).Hintf(tooManyProblemsHint)
	}
	r.problems = append(r.problems, problem)
	r.refusedSettings++
}

// CheckSettingsAtStart fails if role has a setting with which it must not start. lastSynced is the
// role's policy at its last sync.
//
// A value that makes Claude Code drop the settings would leave the role open, so it always fails.
// A key that confine owns passes if it was synced beside confine, as an earlier release may have
// done, since a launch passes the whole sandbox.
func CheckSettingsAtStart(role *policy.Role, lastSynced policy.Policy) error {
	var problems diag.List
	for _, entry := range role.Entries.Settings {
		setting := entry.Value
		if err := claude.CheckSetting(setting.Path, setting.Value); err != nil {
			problems.Add(entry.Origin.Pos, "%s, so %s was not started", err, role.Name).Hintf(invalidSettingHint)
		}
		wasSynced := lastSynced.Confine != nil && slices.ContainsFunc(lastSynced.Settings, setting.Equal)
		if problem := conflictWithConfine(role, entry); problem != nil && !wasSynced {
			problems = append(problems, problem)
		}
	}
	return problems.Err()
}

// conflictWithConfine returns the mistake of a setting that the role's confine owns, or nil.
func conflictWithConfine(role *policy.Role, entry policy.Entry[policy.Setting]) *diag.Problem {
	if role.Confine == nil {
		return nil
	}
	setting := entry.Value
	key, owned := confine.Owns(setting)
	if !owned {
		return nil
	}
	reason := "sets it"
	if key.Forbidden {
		reason = "keeps every command in the sandbox"
	}
	problem := diag.At(entry.Origin.Pos, "settings cannot set %s in role %s, since confine (%s) %s",
		setting.Key(), role.Name, role.Entries.Confine.Origin.Pos, reason)
	switch {
	case key.Forbidden:
		return problem.Hintf("remove it, and name the paths and hosts that those commands need under confine")
	case setting.Path[0] == "env":
		return problem.Hintf("put git's settings in the repository's configuration, or in ~/.gitconfig")
	case key.List == "":
		return problem.Hintf("remove it, or write confine: false and set up the sandbox yourself")
	default:
		return problem.Hintf("write these under confine.%s", key.List)
	}
}
