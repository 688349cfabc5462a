package check

import (
	"os"
	"path/filepath"
	"slices"

	"fleet/internal/claude"
	"fleet/internal/diag"
	"fleet/internal/hook"
	"fleet/internal/hookcmd"
	"fleet/internal/plan"
	"fleet/internal/policy"
	"fleet/internal/state"
	"fleet/internal/unixuser"
)

const preToolUse = "PreToolUse"

// deciding lists the events whose hooks can allow a call.
var deciding = []string{string(hook.PermissionRequest), preToolUse}

// foreignHook is somebody else's handler that can allow a call.
type foreignHook struct {
	Cause
	handler policy.Handler
}

// hookCause never quotes the command, which could hold a secret.
func hookCause(event string, pos diag.Pos) Cause {
	if event == preToolUse {
		return cause(PreToolHook, pos, "a PreToolUse hook can allow a call that no rule allows").
			hint("read it; if it never answers allow, accept %s", PreToolHook)
	}
	return cause(RivalHook, pos, "another PermissionRequest hook races fleet's, and the first answer wins").
		hint("remove it, and list what it allowed under allow in the manifest")
}

func (c *checker) foreignHooks(l *layer) []foreignHook {
	var hooks []foreignHook
	for _, event := range deciding {
		for _, r := range l.Handlers(event) {
			// Nothing waits for the answer of an async hook.
			if !isTrue(r.Node.Get("async")) && !isTrue(r.Node.Get("asyncRewake")) && !c.isFleets(r, l.scope) {
				handler := policy.Handler{Event: event, Matcher: r.Matcher.Text(), Body: r.Node.JSON()}
				hooks = append(hooks, foreignHook{hookCause(event, r.Node.Pos()), handler})
			}
		}
	}
	return hooks
}

// isFleets goes by the program's name only in the role's own file, where sync
// would put a wrong line right. Anywhere else it must be fleet's exact line.
func (c *checker) isFleets(r claude.Handler, in scope) bool {
	if in == roleScope {
		return r.IsFleets(c.options.Hook)
	}
	h, unedited := hookcmd.ParseLine(r.Command(), hook.PermissionRequest)
	return unedited && h.Program == c.options.Hook
}

func (s *subject) otherHooks() {
	for _, l := range s.layers {
		for _, h := range l.hooks {
			if i := slices.IndexFunc(s.role.Handlers, h.handler.Equal); i >= 0 && l.scope == roleScope {
				h.Pos = s.role.Origins.Handlers[i].Pos
			}
			s.add(h.Cause)
		}
	}
}

// ownHook looks at fleet's hook; tried is what came of running it.
func (s *subject) ownHook(tried error, planned *plan.Role) {
	switch program := s.options.Hook; {
	case tried != nil:
		s.add(cause(HookBroken, inFile(program), "%s", tried).hint("%s", diag.HintOf(tried)))
	case s.userErr == nil && !s.may(unixuser.Execute, program):
		s.add(cause(HookBroken, inFile(program), "the role's user cannot run the hook, so no refusal is explained or logged").
			hint("install it where every user can run it, with mode 0755"))
	}
	// The first sync makes the log's folder.
	if s.userErr != nil || planned.Action == plan.Create {
		return
	}
	if path, ok := s.logWritable(); !ok {
		s.add(cause(LogUnwritable, inFile(path), "the role's user cannot write its log here, so refusals go unrecorded").
			hint("move away what is in the log's place, let the user enter the folders above, and run fleet sync"))
	}
}

// logWritable follows the hook, which makes missing folders and follows no symlink
// to its log. It returns the path that decides.
func (s *subject) logWritable() (path string, ok bool) {
	path = state.Dir(s.options.StateDir).LogFile(s.role.Name)
	if info, err := os.Lstat(path); err == nil {
		return path, info.Mode().IsRegular() && s.may(unixuser.Write, path)
	}
	for {
		path = filepath.Dir(path)
		if info, err := os.Stat(path); err == nil || path == "/" {
			return path, err == nil && info.IsDir() && s.may(unixuser.Write|unixuser.Execute, path)
		}
	}
}
