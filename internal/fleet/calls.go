package fleet

import (
	"cmp"
	"context"
	"slices"
	"time"

	"fleet/internal/claude"
	"fleet/internal/confine"
	"fleet/internal/denylog"
	"fleet/internal/diag"
	"fleet/internal/hook"
	"fleet/internal/policy"
	"fleet/internal/realpath"
	"fleet/internal/suggest"
	"fleet/internal/transcript"
)

// CallOptions say which recorded calls to read.
type CallOptions struct {
	// Since leaves out earlier calls.
	Since time.Time
	// Transcripts names files or folders to read besides the role's own.
	Transcripts []string
}

// recordedCalls reads the transcripts and the logs of roles.
type recordedCalls struct {
	CallOptions
	fleet    *Fleet
	reader   transcript.Reader
	sessions map[string][]transcript.Session
	warnings diag.List
	// empty holds those of Transcripts that are known to hold none.
	empty []string
}

func newRecordedCalls(f *Fleet, o CallOptions) *recordedCalls {
	return &recordedCalls{CallOptions: o, fleet: f, sessions: map[string][]transcript.Session{}}
}

// Warnings returns what could not be read.
func (r *recordedCalls) Warnings() diag.List {
	if skipped := r.reader.Warning(); skipped != nil {
		return append(r.warnings, skipped)
	}
	return r.warnings
}

// each calls visit for each recorded call of one role, and returns the period that they cover.
func (r *recordedCalls) each(ctx context.Context, role *policy.Role, visit func(suggest.Call, suggest.Use)) (suggest.Period, error) {
	tally := &suggest.Tally{Since: r.Since, Dir: realpath.Of(role.Dir), Visit: visit}
	elsewhere := r.fleet.State().Sessions(role.Name)
	r.reader.Visit, r.reader.Files = tally.AddEntry, 0
	for _, path := range r.Transcripts {
		before := r.reader.Files
		if err := r.reader.ReadPath(ctx, path); err != nil {
			return tally.Period, err
		}
		if r.reader.Files == before && !slices.Contains(r.empty, path) {
			r.empty = append(r.empty, path)
			r.warnings.Add(diag.Pos{File: path}, "it holds no transcript").Hintf("Claude Code keeps a project's transcripts in a folder under ~/.claude/projects")
		}
	}
	for _, session := range r.sessionsOf(ctx, role, elsewhere) {
		if err := r.reader.ReadSession(ctx, session); err != nil {
			return tally.Period, err
		}
	}
	tally.Flush()
	logs := denylog.Local(r.fleet.State().Logs(), denylog.Filter{Roles: []string{role.Name}, Since: r.Since})
	err := logs.Each(ctx, func(e *denylog.Entry) error {
		tally.AddRecord(e.Record, e.At, projectOf(role, e.Record, elsewhere))
		return nil
	})
	r.warnings = slices.Concat(r.warnings, logs.Failures, logs.Warnings)
	tally.Period.Transcripts = r.reader.Files
	return tally.Period, err
}

// sessionsOf returns the sessions that started in the role's folder, or that fleet run started elsewhere.
func (r *recordedCalls) sessionsOf(ctx context.Context, role *policy.Role, elsewhere map[string]string) (own []transcript.Session) {
	user, err := claude.UserOf(role)
	if _, listed := r.sessions[user.Dir()]; err == nil && !listed {
		r.sessions[user.Dir()], err = transcript.Sessions(user.Dir())
	}
	if err != nil {
		r.warnings.Add(diag.Pos{}, "the transcripts of role %s were not read: %w", role.Name, err).Hintf("run fleet as the role's user, or as root")
	}
	dir := realpath.Of(role.Dir)
	for _, session := range r.sessions[user.Dir()] {
		if elsewhere[session.ID] != "" {
			own = append(own, session)
		} else if session.MayHaveStartedIn(dir) {
			if start, _ := session.Start(ctx); start == dir || start == "" {
				own = append(own, session)
			}
		}
	}
	return own
}

// projectOf returns the folder from which the paths of a logged call count.
func projectOf(role *policy.Role, record hook.Record, elsewhere map[string]string) string {
	dir := realpath.Of(role.Dir)
	if record.Cwd == "" || confine.Holds(dir, record.Cwd) {
		return cmp.Or(elsewhere[record.Session], dir)
	}
	return cmp.Or(elsewhere[record.Session], record.Cwd)
}
