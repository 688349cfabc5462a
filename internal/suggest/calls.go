package suggest

import (
	"cmp"

	"fleet/internal/hook"
	"fleet/internal/rule"
)

// RecordedCall is a tool call from a transcript or the log. It is comparable, and equal calls are counted together.
type RecordedCall struct {
	rule.Call
	// Project is the folder that the call's session started in, from which rules count their paths.
	Project string
}

// size is about the memory that a call takes, with its entry in a map.
func (c RecordedCall) size() int { return 256 + len(c.Input) + len(c.Dir) + len(c.Project) }

func compareCalls(a, b RecordedCall) int {
	return cmp.Or(
		cmp.Compare(a.Tool, b.Tool),
		cmp.Compare(a.Input, b.Input),
		cmp.Compare(a.Project, b.Project),
		cmp.Compare(a.Dir, b.Dir),
	)
}

// Use is what the records say of a call.
type Use struct {
	Count int
	// Refused is whether a record says that it was refused.
	Refused bool
	// Blocked is set if no rule can help, whatever the call is.
	Blocked Obstacle
}

func (u Use) plus(other Use) Use {
	return Use{
		Count:   u.Count + other.Count,
		Refused: u.Refused || other.Refused,
		Blocked: cmp.Or(u.Blocked, other.Blocked),
	}
}

// Logged returns the call that a line of the log stands for, made count times in project.
func Logged(r hook.Record, project string, count int) (RecordedCall, Use) {
	c := RecordedCall{Call: rule.Call{Tool: r.Tool, Input: r.Input, Dir: r.Cwd}, Project: project}
	use := Use{Count: count, Refused: true}
	switch r.Reason {
	case hook.Unlisted, hook.DenyRule:
		if r.Truncated {
			use.Blocked = Obstacle{
				Why:     "the log holds only part of the call",
				Instead: "read the whole call in the role's transcripts",
			}
		}
	case hook.Network:
		use.Blocked = refusedHost
	case hook.Sandbox:
		use.Blocked = sandboxObstacles[r.Tool]
	case hook.NoTool:
		use.Blocked = Obstacle{
			Why:     "the role has no such MCP tool, and no rule adds one",
			Instead: "run fleet check, which reports a server whose program is missing",
		}
	case hook.ActionRefused:
		use.Blocked = Obstacle{
			Why:     "the call was outside the limits of its action, and no rule changes those",
			Instead: "see the action in the manifest",
		}
	case hook.Declined:
		use.Blocked = Obstacle{
			Why:     "it needs a person's answer",
			Instead: "set the MCP server up so that it asks nothing",
		}
	default:
		use.Blocked = Obstacle{
			Why:     "a hook or a setting refused it, and no rule outranks those",
			Instead: "see the role's hooks and settings",
		}
	}
	return c, use
}
