// Package action runs the commands that an operator lets an agent call outside the sandbox.
//
// A call has two steps. [PrepareCommand] checks the agent's parameters and fills them in, and starts nothing.
// [Command.Run] runs the result on a [Host].
package action

import "fmt"

// Result is what a call that ran gives back to the agent. Its text holds no secret.
type Result struct {
	Text string
	// OK means that the action did its job.
	OK bool
}

// Refusal is the error of a call that did not run. Its reason is written for the agent, and holds no secret.
type Refusal struct {
	Reason string
}

func (r *Refusal) Error() string { return r.Reason }

// Refusef returns a [*Refusal] with a formatted reason.
func Refusef(format string, args ...any) error {
	return &Refusal{Reason: fmt.Sprintf(format, args...)}
}
