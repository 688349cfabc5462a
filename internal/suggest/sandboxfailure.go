package suggest

import "fleet/internal/hook"

// sandboxObstacles holds, for the tool of each [hook.Sandbox] record, the cause and the way out.
var sandboxObstacles = map[string]Obstacle{
	hook.ReadOnlyTool: {
		Why:     "the sandbox keeps this path read-only; confine.write opens any that fleet does not protect",
		Instead: "list its folder under confine.write if the role is meant to change it",
	},
	hook.HiddenTool: {
		Why:     "the sandbox hides this path; confine.read opens any that the role does not deny",
		Instead: "list it under confine.read if the role is meant to see it",
	},
	hook.UnixSocketTool: {
		Why:     "the command needs a Unix socket, which only confine.unix_sockets allows",
		Instead: "set confine.unix_sockets to true if the role may reach every socket that it can see",
	},
}
