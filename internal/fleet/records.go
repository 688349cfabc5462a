package fleet

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"time"

	"fleet/internal/diag"
	"fleet/internal/hook/denylog"
	"fleet/internal/manifest"
	"fleet/internal/state"
	"fleet/internal/state/runs"
)

// RunList holds the records of runs, newest first. Programs rely on every JSON field.
type RunList struct {
	Runs []runs.Record `json:"runs"`
	// Failures names each role of which runs may be missing. It holds up no other role.
	Failures diag.List `json:"-"`
}

// ListRuns returns the runs of the roles that match globs, except those that were over before since.
// It needs no sound manifest, and a role may have left the manifest.
func ListRuns(ctx context.Context, c Config, globs []string, since time.Time) (*RunList, error) {
	dir, roles, err := rolesWithLogs(c, globs)
	if err != nil {
		return nil, err
	}
	list := &RunList{Runs: []runs.Record{}}
	for _, role := range roles {
		records, err := runs.Of(dir, role).Records()
		if err != nil {
			noteUnreadRuns(&list.Failures, role, err)
		}
		records = slices.DeleteFunc(records, func(r runs.Record) bool { return r.EndedBefore(since) })
		addUnrecordedUsage(ctx, dir, role, records)
		list.Runs = append(list.Runs, records...)
	}
	slices.SortFunc(list.Runs, func(a, b runs.Record) int {
		return cmp.Or(b.Started.Compare(a.Started), cmp.Compare(a.ID, b.ID))
	})
	return list, context.Cause(ctx)
}

// rolesWithLogs returns the state directory, and the roles that match globs and have a log folder in it.
func rolesWithLogs(c Config, globs []string) (state.Dir, []string, error) {
	_, options, err := locate(c)
	if err != nil {
		return "", nil, err
	}
	dir := state.Dir(options.StateDir)
	entries, err := os.ReadDir(dir.Logs())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", nil, diag.Errorf("cannot list the roles' log folders: %w", err)
	}
	var roles []string
	for _, entry := range entries {
		if entry.IsDir() {
			roles = append(roles, entry.Name())
		}
	}
	if err := requireKnownRoles(c, dir.Logs(), globs, roles); err != nil {
		return "", nil, err
	}
	return dir, slices.DeleteFunc(roles, func(role string) bool { return !manifest.Matches(globs, role) }), nil
}

func noteUnreadRuns(failures *diag.List, role string, err error) {
	problem := failures.Add(diag.Pos{}, "cannot read all the runs of %s: %w", role, err)
	if errors.Is(err, fs.ErrPermission) {
		problem.Hintf("run fleet as the role's user or as root, or name only your own roles")
		return
	}
	problem.Hintf("move what is named out of the role's log folder")
}

// addUnrecordedUsage works out what a role's running and lost runs have done, which no record says.
func addUnrecordedUsage(ctx context.Context, dir state.Dir, role string, records []runs.Record) {
	var refusals map[string][]denylog.Entry
	for i, record := range records {
		if record.Ended != nil {
			continue
		}
		if refusals == nil {
			// The list counts what can be read, and fleet runs --run says what cannot.
			refusals, _ = refusalsByRun(ctx, dir, role, "")
		}
		records[i].Usage = unrecordedUsage(readConversations(ctx, dir, record), refusals[record.ID])
	}
}

// unrecordedUsage returns the usage of a run that is running or lost. It has no cost, because a total in
// the transcript may be out of date, or that of a later run which resumed the conversation.
func unrecordedUsage(found conversations, refusals []denylog.Entry) runs.Usage {
	usage := found.usage(refusals)
	usage.CostUSD = nil
	return usage
}

// findRecord returns the run with an ID among those of the roles that match globs.
func findRecord(c Config, globs []string, id string) (state.Dir, runs.Record, error) {
	dir, roles, err := rolesWithLogs(c, globs)
	if err != nil {
		return "", runs.Record{}, err
	}
	var found []runs.Record
	var problems diag.List
	for _, role := range roles {
		record, err := runs.Of(dir, role).Find(id)
		switch {
		case record != nil:
			found = append(found, *record)
		case err != nil:
			noteUnreadRuns(&problems, role, err)
		}
	}
	switch len(found) {
	case 0:
		problems.Add(diag.Pos{}, "no run with the ID %q was found", id).
			Hintf("fleet runs lists the IDs, and each role keeps its last %d records", runs.MaxRecords)
		return "", runs.Record{}, problems.Err()
	case 1:
		return dir, found[0], nil
	}
	// A role's user can write any ID into its own folder, and must not stand in for another role.
	const message = "both %s and %s have a run with the ID %q"
	return "", runs.Record{}, diag.Errorf(message, found[0].Role, found[1].Role, id).Hintf("name the role too")
}
