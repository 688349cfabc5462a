package fleet

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"time"

	"fleet/internal/claude"
	"fleet/internal/diag"
	"fleet/internal/hook"
	"fleet/internal/hook/denylog"
	"fleet/internal/policy"
	"fleet/internal/suggest"
	"fleet/internal/suggest/transcript"
	"fleet/internal/system/realpath"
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
	sessions map[string][]startedSession
	warnings diag.List
	// empty holds the paths in Transcripts that were found to have no transcript, so that each gets one warning.
	empty []string
}

// startedSession is a session and the folder that it was launched in, which is "" if its transcript does not say.
type startedSession struct {
	transcript.Session
	dir string
}

func newRecordedCalls(f *Fleet, o CallOptions) *recordedCalls {
	return &recordedCalls{CallOptions: o, fleet: f, sessions: map[string][]startedSession{}}
}

// Warnings returns what could not be read.
func (r *recordedCalls) Warnings() diag.List {
	if skipped := r.reader.Warning(); skipped != nil {
		return append(r.warnings, skipped)
	}
	return r.warnings
}

// each calls visit for each recorded call of one role, and returns the period that they cover.
func (r *recordedCalls) each(
	ctx context.Context, role *policy.Role, visit func(suggest.RecordedCall, suggest.Use),
) (suggest.Period, error) {
	tally := &suggest.Tally{Since: r.Since, Dir: realpath.Of(role.Dir), Visit: visit}
	elsewhere := r.fleet.State().Sessions(role.Name)
	r.reader.Visit = tally.AddEntry
	defer func() { r.reader.Visit = nil }() // This frees the tally's memory.
	r.reader.Files = 0
	for _, path := range r.Transcripts {
		before := r.reader.Files
		if err := r.reader.ReadPath(ctx, path); err != nil {
			return tally.Period, err
		}
		if r.reader.Files == before && !slices.Contains(r.empty, path) {
			r.empty = append(r.empty, path)
			r.warnings.Add(diag.Pos{File: path}, "it holds no transcript").
				Hintf("Claude Code keeps a project's transcripts in a folder under ~/.claude/projects")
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
// elsewhere holds the folder of each of the latter by its ID.
func (r *recordedCalls) sessionsOf(
	ctx context.Context, role *policy.Role, elsewhere map[string]string,
) (own []transcript.Session) {
	user, err := claude.UserOf(role)
	if _, listed := r.sessions[user.Dir()]; err == nil && !listed {
		r.sessions[user.Dir()], err = r.listSessions(ctx, user.Dir())
	}
	if err != nil {
		r.warnings.Add(diag.Pos{}, "the transcripts of role %s were not read: %w", role.Name, err).
			Hintf("run fleet as the role's user, or as root")
	}
	dir := realpath.Of(role.Dir)
	for _, session := range r.sessions[user.Dir()] {
		filedHere := session.dir == "" && session.MayHaveStartedIn(dir)
		if elsewhere[session.ID] != "" || session.dir == dir || filedHere {
			own = append(own, session.Session)
		}
	}
	return own
}

// listSessions reads the start of each of a user's transcripts. The folder that holds one does not say whose it is,
// since Claude Code files a session that enters a worktree under that worktree.
func (r *recordedCalls) listSessions(ctx context.Context, configDir string) ([]startedSession, error) {
	sessions, err := transcript.Sessions(configDir)
	started := make([]startedSession, len(sessions))
	for i, session := range sessions {
		started[i] = startedSession{Session: session, dir: r.reader.Start(ctx, session)}
	}
	return started, err
}

// worktreeRoot matches the start of a path in a worktree that Claude Code made.
var worktreeRoot = regexp.MustCompile(`^.*/\.claude/worktrees/[^/]+`)

// projectOf returns the folder from which the paths of a logged call count.
func projectOf(role *policy.Role, record hook.Record, elsewhere map[string]string) string {
	dir := realpath.Of(role.Dir)
	if worktree := worktreeRoot.FindString(record.Cwd); worktree != "" && !realpath.Within(worktree, dir) {
		return worktree
	}
	if record.Cwd == "" || realpath.Within(dir, record.Cwd) {
		return cmp.Or(elsewhere[record.Session], dir)
	}
	return cmp.Or(elsewhere[record.Session], record.Cwd)
}
