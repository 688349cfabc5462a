package verify

import (
	"fmt"
	"slices"
)

// Report is what a build made of a role.
type Report struct {
	// Version is the build's.
	Version string  `json:"-"`
	Checks  []Check `json:"checks,omitempty"`
	// Extra holds the rules in force that the manifest does not give the role.
	Extra []ExtraRule `json:"extra_rules,omitempty"`
	// Caveats names what the probe left out that could change a verdict.
	Caveats []string `json:"caveats,omitempty"`
}

// Status is the worst status among the report's checks.
func (r Report) Status() Status {
	for _, status := range []Status{Unknown, Fail} {
		if slices.ContainsFunc(r.Checks, func(c Check) bool { return c.Status == status }) {
			return status
		}
	}
	return Pass
}

// Status is how a check, or a whole role, came out.
type Status string

// The statuses, best first.
const (
	Pass    Status = "pass"
	Fail    Status = "fail"
	Unknown Status = "error"
)

// Check is one question that was put to the build.
type Check struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	// Message says what happened.
	Message string `json:"message"`
	// Hint gives the likely cause of a failure, and the way out.
	Hint string `json:"hint,omitempty"`
}

func passed(name, format string, args ...any) Check {
	return Check{Name: name, Status: Pass, Message: fmt.Sprintf(format, args...)}
}

func failed(name, format string, args ...any) Check {
	return Check{Name: name, Status: Fail, Message: fmt.Sprintf(format, args...)}
}

func (c Check) hint(format string, args ...any) Check {
	c.Hint = fmt.Sprintf(format, args...)
	return c
}

// ExtraRule is a rule or a directory that a role gets from outside the manifest.
type ExtraRule struct {
	// Kind is allow, deny, ask or directory.
	Kind  string `json:"kind"`
	Value string `json:"value"`
	From  string `json:"from"`
}

// Decision is what a build does with a call.
type Decision string

// The verdicts.
const (
	Allow Decision = "allow"
	Deny  Decision = "deny"
	// Waits is a call that is put to a person, with no hook to answer first.
	Waits Decision = "waits"
	// NotProbed is a call on which no verdict can be had harmlessly.
	NotProbed Decision = "not_probed"
)

// Answer is a verdict and what lies behind it.
type Answer struct {
	Verdict Decision `json:"verdict"`
	By      string   `json:"by"`
	// Rule is the rule that decided, where one did. The other fields say where it is written, and why.
	Rule  string `json:"rule,omitempty"`
	Layer string `json:"layer,omitempty"`
	File  string `json:"file,omitempty"`
	Line  int    `json:"line,omitempty"`
	Why   string `json:"why,omitempty"`
}

func notProbed(format string, args ...any) Answer {
	return Answer{Verdict: NotProbed, By: fmt.Sprintf(format, args...)}
}
