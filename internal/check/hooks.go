package check

import (
	"os"
	"path/filepath"
	"slices"

	"fleet/internal/claude"
	"fleet/internal/diag"
	"fleet/internal/hook"
	"fleet/internal/hook/hookcmd"
	"fleet/internal/plan"
	"fleet/internal/policy"
	"fleet/internal/state"
	"fleet/internal/system/unixuser"
)

// otherHook is a handler that is not fleet's and can allow a call.
type otherHook struct {
	Cause
	handler policy.Handler
}

// hookCause returns the cause for a hook on event. It never quotes the command, which could hold a secret.
func hookCause(event string, pos diag.Pos) Cause {
	if event == claude.PreToolUse {
		return cause(PreToolHook, pos, "a PreToolUse hook can allow a call that no rule allows").
			hint("read it; if it never answers allow, accept %s", PreToolHook)
	}
	return cause(RivalHook, pos, "another PermissionRequest hook races fleet's, and the first answer wins").
		hint("remove it, and list what it allowed under allow in the manifest")
}

func otherHooksOf(l *claude.Layer, wanted hookcmd.Hook) []otherHook {
	var hooks []otherHook
	for _, event := range claude.DecidingEvents {
		for _, h := range l.Handlers(event) {
			if !h.Async() && !isFleets(h, l.Scope, wanted) {
				hooks = append(hooks, otherHook{Cause: hookCause(event, h.Node.Pos()), handler: h.Policy()})
			}
		}
	}
	return hooks
}

// isFleets reports whether a handler is fleet's. In the role's own file the program's name is enough, since a sync
// would put a wrong line right. Anywhere else it must be fleet's exact line.
func isFleets(h claude.Handler, in claude.Scope, wanted hookcmd.Hook) bool {
	if in != claude.ProjectScope {
		return h.Runs(wanted.Program)
	}
	// The line that a sync wrote needs no parsing.
	return h.Command() == wanted.Line(hook.Event(h.Event)) || h.IsFleets(wanted.Program)
}

// checkOtherHooks finds the handlers in settings files that can allow a call.
func checkOtherHooks(rc *roleChecker) {
	for _, file := range rc.files {
		for _, h := range file.otherHooks {
			// A handler that the manifest wrote is reported at its line in the manifest.
			i := slices.IndexFunc(rc.role.Handlers, h.handler.Equal)
			if i >= 0 && file.Scope == claude.ProjectScope {
				h.Pos = rc.role.Entries.Handlers[i].Origin.Pos
			}
			rc.report(h.Cause)
		}
	}
}

// reportHooks reports the hooks of an agent or a skill.
func reportHooks(rc *roleChecker, hooks []claude.DecidingHook) {
	for _, h := range hooks {
		rc.report(hookCause(h.Event, h.Pos))
	}
}

// checkOwnHook finds a hook program that does not answer, or that the role cannot run.
func checkOwnHook(rc *roleChecker) {
	program := rc.options.Hook
	if err := rc.hookError(); err != nil {
		rc.report(cause(HookBroken, inFile(program), "%s", err).hint("%s", diag.HintOf(err)))
	} else if rc.userErr == nil && !rc.may(unixuser.Execute, program) {
		const message = "the role's user cannot run the hook, so no refusal is explained or logged"
		rc.report(cause(HookBroken, inFile(program), message).
			hint("install it where every user can run it, with mode 0755"))
	}
}

// checkLog finds a log that the hook could not append to.
func checkLog(rc *roleChecker) {
	// The first sync makes the log's folder.
	if rc.userErr != nil || rc.planned.Action == plan.Create {
		return
	}
	if path, ok := logWritable(rc); !ok {
		const message = "the role's user cannot write its log here, so refusals go unrecorded"
		rc.report(cause(LogUnwritable, inFile(path), message).
			hint("move away what is in the log's place, let the user enter the folders above, and run fleet sync"))
	}
}

// logWritable reports whether the hook could write its log, and which path decides that. The hook makes missing
// folders, and follows no symlink to its log.
func logWritable(rc *roleChecker) (path string, ok bool) {
	path = state.Dir(rc.options.StateDir).LogFile(rc.role.Name)
	if info, err := os.Lstat(path); err == nil {
		return path, info.Mode().IsRegular() && rc.may(unixuser.Write, path)
	}
	for {
		path = filepath.Dir(path)
		if info, err := os.Stat(path); err == nil || path == "/" {
			return path, err == nil && info.IsDir() && rc.may(unixuser.Write|unixuser.Execute, path)
		}
	}
}
