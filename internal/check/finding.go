package check

import (
	"fmt"

	"fleet/internal/diag"
	"fleet/internal/rule"
)

// Cause is one thing that is wrong, whichever roles it bears on. Its text names
// no role, so that equal causes can be folded.
type Cause struct {
	Code     Code
	Severity Severity
	Pos      diag.Pos
	Message  string
	Hint     string
	// Reason is the manifest's, if it accepts the finding.
	Reason string
}

// Finding is a cause and the roles that it bears on: none, if it is about the
// fleet as a whole.
type Finding struct {
	Cause
	Roles []string
}

// cause returns a cause with the usual severity of its code.
func cause(code Code, pos diag.Pos, format string, args ...any) Cause {
	return Cause{Code: code, Severity: codes[code].severity, Pos: pos, Message: fmt.Sprintf(format, args...)}
}

// hint adds the way out.
func (c Cause) hint(format string, args ...any) Cause {
	c.Hint = fmt.Sprintf(format, args...)
	return c
}

// in gives a cause the severity that it has for a rule or a case of that list.
func (c Cause) in(list rule.List) Cause {
	if list == rule.Deny && codes[c.Code].errorInDeny {
		c.Severity = Error
	}
	return c
}

// asError marks a cause of a code that usually warns, where the role is surely not locked down as the manifest says.
func (c Cause) asError() Cause {
	c.Severity = Error
	return c
}

// inFile returns the position of a file as a whole.
func inFile(path string) diag.Pos { return diag.Pos{File: path} }
